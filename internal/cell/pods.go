package cell

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// simulated reports whether the cell's pods go to a simulated node.
func (r *run) simulated() bool { return r.stack.Containers == nil && !r.existing() }

// podsOfSteps returns each pod since the first step, as it was created and as it is now.
// It leaves out the operators' own, which really run, and those that no node will take.
func (r *run) podsOfSteps(ctx context.Context) (pods []assume.Pod, _ error) {
	list, err := r.client.At(kube.Ref{Resource: corev1.SchemeGroupVersion.WithResource("pods")}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	live := map[string]map[string]any{}
	for _, item := range list.Items {
		live[string(item.GetUID())] = item.Object
	}
	// A preStop hook cannot start the deletions that run it, so it plays no part in a loop that goes on.
	loops := slices.ContainsFunc(r.Script.Judge.Symptoms, func(cond scenario.Condition) bool { return cond.Name == r.result.Symptom && cond.Rising != "" })
	done := map[timeline.Key]bool{}
	for _, event := range r.observer.Events() {
		if event.Resource != "pods" || !event.Creation() || done[event.Key] || event.Time.Before(r.observer.FirstStep) || r.stack.Operators.Runs(event.Namespace, event.Name) {
			continue
		}
		done[event.Key] = true
		history := r.observer.History(event.Key)
		for i, body := range history.Creations {
			var created struct {
				Metadata struct{ UID string }
				Spec     map[string]any
			}
			if err := json.Unmarshal(body, &created); err != nil {
				return nil, err
			}
			pod := assume.Pod{Name: event.Name, Namespace: event.Namespace, Spec: created.Spec, Deleted: i < len(history.Deleters) && !loops}
			pods = append(pods, withPresent(pod, live[created.Metadata.UID])...)
		}
	}
	return pods, nil
}

// withPresent adds to a pod as it was created its present state, if it is still there.
func withPresent(created assume.Pod, present map[string]any) []assume.Pod {
	var now struct {
		Spec   map[string]any
		Status corev1.PodStatus
	}
	if encoded, _ := json.Marshal(present); present == nil || json.Unmarshal(encoded, &now) != nil {
		return []assume.Pod{created}
	}
	if slices.ContainsFunc(now.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	}) {
		return nil
	}
	created.Ended = now.Status.Phase == corev1.PodSucceeded || now.Status.Phase == corev1.PodFailed && now.Status.Reason != "DeadlineExceeded"
	later := created
	later.Spec, later.Bound = now.Spec, true
	later.Resized = !reflect.DeepEqual(resourcesOf(created.Spec), resourcesOf(now.Spec))
	return []assume.Pod{created, later}
}

func resourcesOf(spec map[string]any) (all []any) {
	containers, _ := spec["containers"].([]any)
	for _, container := range containers {
		fields, _ := container.(map[string]any)
		all = append(all, fields["resources"])
	}
	return all
}

// assumedContainers lists the containers of which the node has not played everything.
// On kind those are the placeholders with a command, which their image does not hold.
func (r *run) assumedContainers(ctx context.Context) (_ []assume.Container, hasPods bool, _ error) {
	if r.existing() {
		return nil, false, nil
	}
	pods, err := r.podsOfSteps(ctx)
	if err != nil {
		return nil, false, err
	}
	uids, fromSteps := map[string]bool{}, map[timeline.Key]bool{}
	for _, event := range r.observer.Events() {
		if event.Creation() && event.UID != "" && event.Resource != "pods" {
			uids[event.UID] = true
		}
		if (event.Creation() || event.Change()) && !strings.HasPrefix(event.Actor, "system:") {
			fromSteps[event.Key] = true
		}
	}
	// An object that cannot be read counts as one that is not there.
	read := map[kube.Ref]map[string]any{}
	get := func(resource, namespace, name string) map[string]any {
		ref := kube.Ref{Resource: corev1.SchemeGroupVersion.WithResource(resource), Namespace: namespace, Name: name}
		if _, asked := read[ref]; !asked {
			read[ref] = nil
			if object, err := r.client.At(ref).Get(ctx, name, metav1.GetOptions{}); err == nil {
				read[ref] = object.Object
			}
		}
		return read[ref]
	}
	cluster := assume.Cluster{
		UIDs: slices.Collect(maps.Keys(uids)),
		Data: func(resource, namespace, name string) any {
			// What a controller writes often holds a password or a certificate that is new in each cell.
			if !fromSteps[timeline.Key{Resource: resource, Namespace: namespace, Name: name}] {
				return nil
			}
			object := get(resource, namespace, name)
			return []any{object["data"], object["binaryData"]}
		},
		Volume: func(namespace, claim string) map[string]any {
			name, _, _ := unstructured.NestedString(get("persistentvolumeclaims", namespace, claim), "spec", "volumeName")
			if !fromSteps[timeline.Key{Resource: "persistentvolumes", Name: name}] || strings.HasPrefix(name, "simulated-") {
				return nil
			}
			spec, _ := get("persistentvolumes", "", name)["spec"].(map[string]any)
			return spec
		},
	}
	return slices.DeleteFunc(cluster.Containers(pods), func(c assume.Container) bool { return !r.simulated() && !c.LacksProgram() }), len(pods) > 0, nil
}
