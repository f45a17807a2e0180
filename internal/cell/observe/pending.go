package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// QuietTime is how long nothing must have changed for a cluster to be at rest.
const QuietTime = 500 * time.Millisecond

// Awaited says what the cluster has yet to do about the steps, or "". Some clusters never come to rest,
// so that is waited for only while patient is set.
func (o *Observer) Awaited(ctx context.Context, patient bool) string {
	if why := o.stillChanging(); patient && why != "" {
		return why
	}
	for collection, names := range o.changedSinceFirstStep() {
		ref, err := o.client.Ref(collection.Resource, collection.Namespace+"/")
		if err != nil {
			continue // Its CRD has been deleted.
		}
		reading, cancel := context.WithTimeout(ctx, ReadLimit)
		list, err := o.client.At(ref).List(reading, metav1.ListOptions{})
		cancel()
		if err != nil {
			continue // What cannot be listed has no controller to wait for, and the last check finds a broken cluster.
		}
		for _, object := range list.Items {
			if stepped, changed := names[object.GetName()]; changed {
				if why := waitsFor(&object, stepped, patient); why != "" {
					return fmt.Sprintf("%s %s %s", object.GetKind(), object.GetName(), why)
				}
			}
		}
	}
	if patient {
		return o.stillChanging() // The conditions were read before all this.
	}
	return ""
}

func isChange(event *timeline.Event) bool {
	switch {
	case event.Namespace == metav1.NamespaceSystem || timeline.IsNoise(event.Resource) || event.Resource == "nodes" && event.Subresource != "":
		return false
	case event.Source == timeline.FromWatch:
		return true
	}
	return event.HasEffect()
}

func (o *Observer) stillChanging() string {
	_ = o.CatchUp() // The next sample reports a failure.
	for _, event := range slices.Backward(o.Events()) {
		if time.Since(event.Time) > QuietTime {
			break
		}
		if isChange(event) {
			return fmt.Sprintf("%s %s has just changed", event.Resource, event.Name)
		}
	}
	return ""
}

// changedSinceFirstStep gives the names in each collection, with true for those that changed during the last step that acts.
func (o *Observer) changedSinceFirstStep() map[timeline.Key]map[string]bool {
	changed := map[timeline.Key]map[string]bool{}
	for _, event := range o.Events() {
		if event.Time.Before(o.FirstStep) || !isChange(event) || !timeline.Follows(event.Resource) {
			continue
		}
		collection := timeline.Key{Resource: event.Resource, Namespace: event.Namespace}
		if changed[collection] == nil {
			changed[collection] = map[string]bool{}
		}
		own := event.Manager == kube.FieldManager || slices.Contains(o.Managers, event.Manager) || strings.Contains(strings.ToLower(event.Manager), "terraform") ||
			slices.ContainsFunc(o.Made, func(ref kube.Ref) bool {
				return ref.Name == event.Name && ref.Resource.GroupResource().String() == event.Resource
			})
		changed[collection][event.Name] = changed[collection][event.Name] || own && event.Time.After(o.LastAction)
	}
	return changed
}

// waitsFor says what an object is waiting for, or "".
func waitsFor(object *unstructured.Unstructured, stepped, patient bool) string {
	status, _ := object.Object["status"].(map[string]any)
	switch kind := object.GroupVersionKind(); {
	case !stepped && !patient:
	case kind.Group == "" && kind.Kind == "Pod":
		if patient {
			return podWaitsFor(object)
		}
	case object.GetDeletionTimestamp() != nil:
	case kind.Group == "batch" && kind.Kind == "Job":
		if patient && len(status) == 0 {
			return "has not been seen by its controller"
		}
	case reportsGeneration(kind) || fields.BuiltIn(kind) == nil:
		seen, reported := ObservedGeneration(status)
		if (reported || fields.BuiltIn(kind) != nil) && seen < object.GetGeneration() {
			return fmt.Sprintf("is at generation %d, and its controller has seen only %d", object.GetGeneration(), seen)
		}
	}
	return ""
}

// reportsGeneration is true of the built-in kinds whose controllers say which generation they have seen.
func reportsGeneration(kind schema.GroupVersionKind) bool {
	return kind.Group == "apps" && kind.Kind != "ControllerRevision" || kind.Kind == "ReplicationController" || kind.Kind == "PodDisruptionBudget"
}

// ObservedGeneration falls back on the conditions, where many operators keep it.
func ObservedGeneration(status map[string]any) (generation int64, reported bool) {
	conditions, _ := status["conditions"].([]any)
	for _, holder := range append([]any{status}, conditions...) {
		entries, _ := holder.(map[string]any)
		if seen, is := entries["observedGeneration"].(int64); is {
			generation, reported = max(generation, seen), true
		}
	}
	return generation, reported
}

// idlesInInit reports whether an init container that never ends is running, so that the pod stays as it is.
func idlesInInit(pod corev1.Pod) bool {
	for i, status := range pod.Status.InitContainerStatuses[:min(len(pod.Status.InitContainerStatuses), len(pod.Spec.InitContainers))] {
		c := pod.Spec.InitContainers[i]
		if status.State.Running != nil && c.RestartPolicy == nil && placeholder.Is(c.Image) && !placeholder.Ends(c.Image) {
			return true
		}
	}
	return false
}

func podWaitsFor(object *unstructured.Unstructured) string {
	var pod corev1.Pod
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil {
		return ""
	}
	neverStarts := slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool { return c.Image == placeholder.Pending })
	switch {
	case pod.DeletionTimestamp != nil && len(pod.Finalizers) == 0:
		return "is being deleted"
	case pod.Status.Phase != corev1.PodPending || pod.DeletionTimestamp != nil:
	case pod.Spec.NodeName == "" && len(pod.Status.Conditions) == 0:
		return "has not been seen by the scheduler"
	case pod.Spec.NodeName != "" && !neverStarts && !idlesInInit(pod):
		return "is starting"
	}
	return ""
}
