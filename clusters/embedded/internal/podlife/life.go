// Package podlife works out the status that a kubelet would give a pod whose containers do what their placeholder images say.
// A container with any other image starts and stays up, or ends at once if it is an init container.
package podlife

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/podref"
)

const (
	// retryDelay is how often a missing ConfigMap or Secret is looked for.
	retryDelay = time.Second
	// stopDelay is how long a deleted pod, which a finalizer holds, takes to stop.
	stopDelay = 2 * time.Second
)

// Node is what the pods of a cluster have in common.
type Node struct {
	// StartDelay is how long a new pod is left untouched.
	StartDelay time.Duration
	// SkipStart, SkipInitFailure and SkipFinish leave those parts of a pod's life to the scenario's own Stages.
	SkipStart, SkipInitFailure, SkipFinish bool
	// ReportsSandbox is set if the release's kubelet has the condition PodReadyToStartContainers.
	ReportsSandbox bool
	// NewAddress returns an address for a pod.
	NewAddress func() string
	// Resolve returns the error of podref's Get.
	Resolve func(namespace string, ref *podref.Ref) error
	// Event records an Event about a pod.
	Event func(pod *corev1.Pod, eventType, reason, message string)
}

// Life is the simulated kubelet's state for one pod.
type Life struct {
	// Status has only the fields and conditions that a kubelet owns.
	Status corev1.PodStatus

	node *Node
	// adopted is set if something else started the pod.
	adopted bool
	// backOff holds the wait before the next restart, for each container and image.
	backOff              map[[2]string]time.Duration
	deletedAt, firstPull time.Time
	mountFailure, hostIP string

	// These belong to one call of Advance.
	pod       *corev1.Pod
	now, wake time.Time
}

// Accept begins the life of a pod on the node that has the address hostIP.
func (n *Node) Accept(hostIP string, now time.Time) *Life {
	return &Life{
		node: n, hostIP: hostIP, backOff: map[[2]string]time.Duration{},
		Status: corev1.PodStatus{StartTime: new(metav1.NewTime(now))},
	}
}

// Begun reports whether the pod has a status to write.
func (l *Life) Begun() bool { return l.Status.Phase != "" }

// Adopt takes on a pod that a Stage or a client has started, if a container of it has yet to exit. Nothing else is played for it.
func (l *Life) Adopt(pod *corev1.Pod, now time.Time) bool {
	mustExit := func(c corev1.ContainerStatus) bool { return c.State.Running != nil && placeholder.Ends(c.Image) }
	if l.node.SkipFinish || !slices.ContainsFunc(pod.Status.ContainerStatuses, mustExit) {
		return false
	}
	started := pod.Status.DeepCopy()
	l.adopted, l.pod, l.now = true, pod, now
	l.Status = corev1.PodStatus{
		Phase: started.Phase, StartTime: started.StartTime,
		InitContainerStatuses: started.InitContainerStatuses, ContainerStatuses: started.ContainerStatuses,
	}
	l.setConditions()
	return true
}

// Advance brings Status up to now. It returns when to call it again if the pod does not change, or zero.
func (l *Life) Advance(pod *corev1.Pod, now time.Time) (wake time.Time) {
	l.pod, l.now, l.wake = pod, now, time.Time{}
	if pod.DeletionTimestamp != nil && l.deletedAt.IsZero() {
		l.deletedAt = now
	}
	switch deadline := pod.Spec.ActiveDeadlineSeconds; {
	case l.ended() || !l.Begun() && l.leftToStages():
		return time.Time{}
	case pod.DeletionTimestamp != nil:
		if !l.due(l.deletedAt.Add(stopDelay)) {
			return l.wake
		}
		l.begin()
		l.stopContainers()
		l.Status.Phase = l.finalPhase()
	case deadline != nil && !l.adopted && l.due(l.Status.StartTime.Add(time.Duration(*deadline)*time.Second)):
		l.begin()
		l.Status.Phase, l.Status.Reason = corev1.PodFailed, "DeadlineExceeded"
		l.Status.Message = "Pod was active on the node longer than the specified deadline"
		l.node.Event(pod, corev1.EventTypeNormal, l.Status.Reason, l.Status.Message)
	case !l.Begun() && !l.due(l.Status.StartTime.Add(l.node.StartDelay)):
		return l.wake
	default:
		l.begin()
		if l.adopted || l.makeSandbox() {
			l.runContainers()
		}
		l.Status.Phase = l.phase()
	}
	if l.ended() {
		l.stopContainers()
	}
	l.Status.ObservedGeneration = pod.Generation
	l.setConditions()
	return l.wake
}

// due reports whether a moment has come, and otherwise asks to be woken then.
func (l *Life) due(moment time.Time) bool {
	if moment.After(l.now) && (l.wake.IsZero() || moment.Before(l.wake)) {
		l.wake = moment
	}
	return !moment.After(l.now)
}

func (l *Life) ended() bool {
	return l.Status.Phase == corev1.PodSucceeded || l.Status.Phase == corev1.PodFailed
}

func (l *Life) leftToStages() bool {
	initFails := slices.ContainsFunc(l.pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Image == placeholder.Fail || isSidecar(c) && placeholder.Ends(c.Image)
	})
	if initFails {
		return l.node.SkipInitFailure
	}
	return l.node.SkipStart
}

// begin gives the pod its first status, in which every container waits.
func (l *Life) begin() {
	if l.Begun() {
		return
	}
	reason := "ContainerCreating"
	if len(l.pod.Spec.InitContainers) > 0 {
		reason = "PodInitializing"
	}
	waiting := func(containers []corev1.Container) (statuses []corev1.ContainerStatus) {
		for _, c := range containers {
			statuses = append(statuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image, Started: new(false), State: waitingState(reason, "")})
		}
		return statuses
	}
	l.Status.Phase, l.Status.HostIP, l.Status.HostIPs = corev1.PodPending, l.hostIP, []corev1.HostIP{{IP: l.hostIP}}
	l.Status.InitContainerStatuses, l.Status.ContainerStatuses = waiting(l.pod.Spec.InitContainers), waiting(l.pod.Spec.Containers)
	slices.SortFunc(l.Status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
}

// makeSandbox gives the pod its address once its volumes can be mounted, and reports whether it has one.
func (l *Life) makeSandbox() bool {
	if l.Status.PodIP != "" {
		return true
	}
	if failure := l.missingForVolumes(); failure != "" {
		if failure != l.mountFailure {
			l.node.Event(l.pod, corev1.EventTypeWarning, "FailedMount", failure)
		}
		l.mountFailure = failure
		return l.due(l.now.Add(retryDelay))
	}
	l.Status.PodIP = l.hostIP
	if !l.pod.Spec.HostNetwork {
		l.Status.PodIP = l.node.NewAddress()
	}
	l.Status.PodIPs = []corev1.PodIP{{IP: l.Status.PodIP}}
	return true
}

// phase works out the pod's phase. Sidecars do not count, since they neither keep a pod running nor fail it.
func (l *Life) phase() corev1.PodPhase {
	policy := l.pod.Spec.RestartPolicy
	for _, c := range l.pod.Spec.InitContainers {
		if exit := l.statusOf(c).State.Terminated; exit != nil && exit.ExitCode != 0 && !isSidecar(c) && policy == corev1.RestartPolicyNever {
			return corev1.PodFailed
		}
	}
	switch statuses := l.Status.ContainerStatuses; {
	case slices.ContainsFunc(statuses, neverStarted):
		return corev1.PodPending
	case slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool {
		return c.State.Terminated == nil || restarts(policy, c.State.Terminated)
	}):
		return corev1.PodRunning
	}
	return l.finalPhase()
}

func (l *Life) finalPhase() corev1.PodPhase {
	if slices.ContainsFunc(l.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !succeeded(c) }) {
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}
