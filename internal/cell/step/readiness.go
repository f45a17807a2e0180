package step

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func buildFailReadiness(b *scenario.Builder, format podFormat) scenario.Step {
	pick := readPod(b, format)
	return scenario.Step{Summary: "fail the readiness of " + pick.String(), OnlyDeletes: true, Reach: scenario.Simulated, Action: action{pick, pick.failReadiness}}
}

var patchOptions = metav1.PatchOptions{FieldManager: kube.FieldManager}

// failReadiness writes the status that a failing probe would cause.
func (p podPick) failReadiness(ctx context.Context, c *Cell, step scenario.Step) error {
	pod, ref, err := c.findPod(ctx, p, true)
	if err != nil {
		return failed(step, err)
	}
	if axis := c.Stack.Operators.Owner(pod); axis != "" {
		return failed(step, fmt.Errorf("%s really runs in that pod, and answers its own probes; use restart", axis))
	}
	c.Plain.Comment("Make the readiness probes of the pod " + pod.Name + " fail, and wait until it is not ready.")
	status := corev1.PodStatus{ContainerStatuses: pod.Status.ContainerStatuses}
	for i := range status.ContainerStatuses {
		status.ContainerStatuses[i].Ready = false
	}
	overridden := []string{"containerStatuses"}
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: "ContainersNotReady", LastTransitionTime: metav1.Now()})
		overridden = append(overridden, override.Condition(string(kind)))
	}
	c.Observer.Watch(ref)
	c.override(ref, pod.UID, overridden)
	patch, _ := json.Marshal(map[string]corev1.PodStatus{"status": status}) // It is an API type.
	_, err = c.Client.Typed.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, patchOptions, "status")
	return failed(step, err)
}
