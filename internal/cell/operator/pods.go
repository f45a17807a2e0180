package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// killedBySignal is where the exit codes begin that a runtime gives for a signal.
const killedBySignal = 128

// checkDeployments returns an error unless the operator's Deployments are among the objects.
func (o *operator) checkDeployments(objects []*unstructured.Unstructured) error {
	for _, w := range o.Workloads {
		if _, _, err := w.FindPod(objects); err != nil {
			return err
		}
	}
	return nil
}

func (o *operator) allPodsReady(ctx context.Context) (err error) {
	for _, w := range o.Workloads {
		err = cmp.Or(err, o.podsReady(ctx, w))
	}
	return err
}

func (o *operator) podsOf(ctx context.Context, w *install.Workload) (*appsv1.Deployment, []corev1.Pod, error) {
	deployment, err := o.Client.Typed.AppsV1().Deployments(w.Namespace).Get(ctx, w.Deployment, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	list, err := o.Client.Typed.CoreV1().Pods(w.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if err != nil {
		return nil, nil, err
	}
	return deployment, list.Items, nil
}

func (o *operator) podsReady(ctx context.Context, w *install.Workload) error {
	deployment, pods, err := o.podsOf(ctx, w)
	if err != nil {
		return err
	}
	state := "it has no pod"
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			state = condition.Message
		}
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			return errors.New("an earlier pod of it is still there")
		}
		if err := o.checkRestarts(ctx, w, pod); err != nil {
			return err
		}
		state = whyNotReady(pod)
	}
	if status := deployment.Status; status.ReadyReplicas == 0 || status.UpdatedReplicas < status.Replicas || status.ObservedGeneration < deployment.Generation {
		return errors.New(state)
	}
	return nil
}

// conditionOf returns a pod's condition, which is zero if it has none of the type.
func conditionOf(pod corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func whyNotReady(pod corev1.Pod) string {
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil {
			return waiting.Reason + " " + waiting.Message
		}
	}
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return "its pod cannot be scheduled: " + scheduled.Message
	}
	return "its pod is " + string(pod.Status.Phase) + ", and not ready"
}

// checkRestarts finds a crash on real nodes. A restart counts as a death, since the operator then missed part of the scenario.
func (o *operator) checkRestarts(ctx context.Context, w *install.Workload, pod corev1.Pod) error {
	for _, status := range pod.Status.ContainerStatuses {
		if status.RestartCount > 0 && o.in.Containers != nil {
			log := o.in.previousLog(ctx, pod, status.Name)
			if end := status.LastTerminationState.Terminated; end != nil && end.ExitCode < killedBySignal {
				o.allowCrash(log)
			}
			return fmt.Errorf("%s %w; the end of its log:\n%s", w.Name, errDied, process.LastLines(string(log)))
		}
	}
	return nil
}

// livePods lists the operator's pods that are not being deleted.
func (o *operator) livePods(ctx context.Context) (live []corev1.Pod, _ error) {
	if o.in.Servers.Has(o.name()) {
		return nil, nil
	}
	for _, w := range o.Workloads {
		_, pods, err := o.podsOf(ctx, w)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		live = append(live, slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })...)
	}
	return live, nil
}

func holds(pods []corev1.Pod, pod corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(other corev1.Pod) bool { return other.UID == pod.UID })
}

// NoteReplaced lists the operators' pods again. It names as a stand-in each operator that has lost one since
// the last time, so that no step removes one without the result saying so, and returns their axes.
func (in *Installation) NoteReplaced(ctx context.Context, cause string) (axes []string, _ error) {
	for _, o := range in.sorted() {
		live, err := o.livePods(ctx)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(o.pods, func(known corev1.Pod) bool { return !holds(live, known) }) {
			axes = append(axes, o.Definition.Name)
			o.Differs("lost its pod to " + cause)
			o.retireLog()
		}
		o.pods = live
	}
	return axes, nil
}

// Owner names the operator that runs in a pod, or returns "".
func (in *Installation) Owner(pod corev1.Pod) string {
	return in.first(func(o *operator) bool { return holds(o.pods, pod) })
}

// Runs reports whether a pod, which may have gone, is of one of the operators' Deployments.
func (in *Installation) Runs(namespace, pod string) bool {
	owns := func(w *install.Workload) bool {
		return w.Namespace == namespace && strings.HasPrefix(pod, w.Deployment+"-")
	}
	return in.first(func(o *operator) bool { return slices.ContainsFunc(o.Workloads, owns) }) != ""
}

// On lists the operators with a pod on a node.
func (in *Installation) On(node string) (axes []string) {
	for _, o := range in.sorted() {
		if slices.ContainsFunc(o.pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node }) {
			axes = append(axes, o.Definition.Name)
		}
	}
	return axes
}

// IsWanted is false for an operator that a step has removed, or scaled to zero.
func (in *Installation) IsWanted(ctx context.Context, axis string) bool {
	o := in.operators[axis]
	return !slices.ContainsFunc(o.Workloads, func(w *install.Workload) bool {
		deployment, _, err := o.podsOf(ctx, w)
		return apierrors.IsNotFound(err) || err == nil && *deployment.Spec.Replicas == 0
	})
}
