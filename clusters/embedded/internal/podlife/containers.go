package podlife

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
)

const (
	// noticeDelay is how long a kubelet takes to act on an exit, since it lists its containers once a second.
	noticeDelay = time.Second
	// The first restart comes at once. The wait before each later one doubles between these bounds.
	firstBackOff, longestBackOff = 10 * time.Second, 5 * time.Minute
)

func isSidecar(c corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func neverStarted(c corev1.ContainerStatus) bool {
	return c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
}

func succeeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func restarts(policy corev1.RestartPolicy, exit *corev1.ContainerStateTerminated) bool {
	return policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && exit.ExitCode != 0
}

func waitingState(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// statusOf returns the status of a container. It is empty for one that an adopted pod's status leaves out.
func (l *Life) statusOf(c corev1.Container) *corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{l.Status.InitContainerStatuses, l.Status.ContainerStatuses} {
		if at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == c.Name }); at >= 0 {
			return &statuses[at]
		}
	}
	return &corev1.ContainerStatus{}
}

// initialized reports whether a regular container has ever started, so it stays true while a sidecar restarts.
func (l *Life) initialized() bool {
	return slices.ContainsFunc(l.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !neverStarted(c) })
}

// runContainers starts each init container once the one before is ready, and the others after the last.
func (l *Life) runContainers() {
	policy := l.pod.Spec.RestartPolicy
	for _, c := range l.pod.Spec.InitContainers {
		status := l.statusOf(c)
		switch {
		case l.adopted:
		case isSidecar(c):
			l.run(c, corev1.RestartPolicyAlways, placeholder.Ends(c.Image))
		case !succeeded(*status):
			// What a real image or a command would do is unknown, and is taken to succeed.
			idles := placeholder.Is(c.Image) && !placeholder.Ends(c.Image) && len(c.Command)+len(c.Args) == 0
			l.run(c, policy, !idles)
			status.Ready = succeeded(*status)
		}
		if !status.Ready && !l.initialized() {
			return
		}
	}
	for _, c := range l.pod.Spec.Containers {
		if !l.adopted || placeholder.Ends(c.Image) {
			l.run(c, policy, placeholder.Ends(c.Image) && !l.node.SkipFinish)
		}
	}
}

// run moves one container to its next state. One that exits does so before a kubelet would see it running.
func (l *Life) run(c corev1.Container, policy corev1.RestartPolicy, exits bool) {
	status := l.statusOf(c)
	if status.State.Running != nil && status.Image != c.Image {
		l.exit(status, 0) // A new image restarts the container under any policy.
		status.LastTerminationState, status.State = status.State, waitingState("", "")
	}
	if exit := status.State.Terminated; exit != nil && restarts(policy, exit) && l.due(exit.FinishedAt.Add(noticeDelay)) {
		status.LastTerminationState, status.State = status.State, waitingState("", "")
	}
	if status.State.Waiting != nil && l.mayStart(c, status) {
		l.start(c, status)
	}
	if status.State.Running != nil && exits {
		l.exit(status, map[string]int32{placeholder.Fail: 1}[c.Image])
		l.due(l.now.Add(noticeDelay))
	}
}

// mayStart reports whether a container can start now. If not, it sets the reason for which it waits.
func (l *Life) mayStart(c corev1.Container, status *corev1.ContainerStatus) bool {
	wait := func(reason, message, eventReason, eventMessage string) bool {
		if state := waitingState(reason, message); *state.Waiting != *status.State.Waiting {
			status.State = state
			l.node.Event(l.pod, corev1.EventTypeWarning, eventReason, eventMessage)
		}
		return false
	}
	if last, backOff := status.LastTerminationState.Terminated, l.backOff[[2]string{c.Name, c.Image}]; last != nil && !l.due(last.FinishedAt.Add(backOff)) {
		return wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", backOff, c.Name, l.podName()),
			"BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.Name, l.podName()))
	}
	if c.Image == placeholder.Pending {
		reason, message := l.pullFailure(c)
		return wait(reason, message, "Failed", "Error: "+reason)
	}
	if failure := cmp.Or(l.missingForVariables(c), l.rootRefusal(c)); failure != "" {
		l.due(l.now.Add(retryDelay))
		return wait("CreateContainerConfigError", failure, "Failed", "Error: "+failure)
	}
	return true
}

// podName is how a kubelet's messages name the pod.
func (l *Life) podName() string {
	return fmt.Sprintf("%s_%s(%s)", l.pod.Name, l.pod.Namespace, l.pod.UID)
}

// rootRefusal gives the kubelet's message for a container that is told both to run as root and not to, or "".
func (l *Life) rootRefusal(c corev1.Container) string {
	own, shared := cmp.Or(c.SecurityContext, &corev1.SecurityContext{}), cmp.Or(l.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	nonRoot, user := cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), cmp.Or(own.RunAsUser, shared.RunAsUser)
	if nonRoot == nil || !*nonRoot || user == nil || *user != 0 {
		return ""
	}
	return fmt.Sprintf("container's runAsUser breaks non-root policy (pod: %q, container: %s)", l.podName(), c.Name)
}

func (l *Life) pullFailure(c corev1.Container) (reason, message string) {
	l.firstPull = cmp.Or(l.firstPull, l.now)
	switch {
	case c.ImagePullPolicy == corev1.PullNever:
		return "ErrImageNeverPull", fmt.Sprintf("Container image %q is not present with pull policy of Never", c.Image)
	case l.due(l.firstPull.Add(firstBackOff)):
		return "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", c.Image)
	}
	return "ErrImagePull", fmt.Sprintf("failed to pull and unpack image %q", c.Image)
}

func (l *Life) start(c corev1.Container, status *corev1.ContainerStatus) {
	if status.LastTerminationState.Terminated != nil {
		key := [2]string{c.Name, c.Image}
		l.backOff[key] = min(max(2*l.backOff[key], firstBackOff), longestBackOff)
		status.RestartCount++
	}
	status.Image, status.Ready, status.Started = c.Image, true, new(true)
	status.ContainerID = fmt.Sprintf("simulated://%s-%s-%d", l.pod.UID, c.Name, status.RestartCount)
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(l.now)}}
}

func (l *Life) exit(status *corev1.ContainerStatus, code int32) {
	status.Ready, status.Started = false, new(false)
	status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: map[int32]string{0: "Completed", 1: "Error"}[code],
		StartedAt: status.State.Running.StartedAt, FinishedAt: metav1.NewTime(l.now), ContainerID: status.ContainerID,
	}}
}

// stopContainers ends whatever still runs. A placeholder exits with 0 when it is told to stop.
func (l *Life) stopContainers() {
	for _, c := range slices.Concat(l.pod.Spec.InitContainers, l.pod.Spec.Containers) {
		switch status := l.statusOf(c); {
		case status.State.Running != nil:
			l.exit(status, 0)
		case status.State.Waiting != nil && !neverStarted(*status):
			status.State, status.LastTerminationState = status.LastTerminationState, corev1.ContainerState{}
		}
	}
	if len(l.pod.Spec.InitContainers) > 0 && !l.initialized() {
		return
	}
	for i, status := range l.Status.ContainerStatuses {
		if neverStarted(status) {
			l.Status.ContainerStatuses[i].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
				ExitCode: 137, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
			}}
		}
	}
}
