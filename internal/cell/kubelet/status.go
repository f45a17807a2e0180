package kubelet

import (
	"cmp"
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// updateStatus writes the pod's status. Every container is given the state of the one that really runs.
func (p *pod) updateStatus(ctx context.Context) {
	object := p.current()
	now := metav1.Now()
	ready := p.ready.Load()
	status := corev1.PodStatus{
		Phase: corev1.PodPending, StartTime: cmp.Or(object.Status.StartTime, &now),
		HostIP: object.Status.HostIP, PodIP: object.Status.PodIP, PodIPs: []corev1.PodIP{{IP: object.Status.PodIP}},
	}
	switch end := p.status.State.Terminated; {
	case end != nil && end.ExitCode == 0:
		status.Phase = corev1.PodSucceeded
	case end != nil:
		status.Phase = corev1.PodFailed
	case p.status.State.Running != nil || p.status.RestartCount > 0:
		status.Phase = corev1.PodRunning
	}
	condition := func(name corev1.PodConditionType, holds bool) corev1.PodCondition {
		return corev1.PodCondition{Type: name, Status: map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[holds], LastTransitionTime: now}
	}
	status.Conditions = []corev1.PodCondition{
		condition(corev1.PodInitialized, status.Phase != corev1.PodPending), condition(corev1.ContainersReady, ready), condition(corev1.PodReady, ready),
	}
	for _, container := range object.Spec.Containers {
		own := p.status
		own.Name = container.Name
		own.Image = container.Image
		own.Ready = ready
		own.Started = new(p.status.State.Running != nil)
		status.ContainerStatuses = append(status.ContainerStatuses, own)
	}
	patch, _ := json.Marshal(map[string]corev1.PodStatus{"status": status}) // It is an API type.
	// A pod that has gone takes no status, and one that lacks its status is never seen to be ready.
	_, _ = p.kubelet.client.CoreV1().Pods(object.Namespace).Patch(ctx, object.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
}
