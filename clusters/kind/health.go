package kind

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const logLimit = 10 * time.Second

func (c *cluster) Check(ctx context.Context) error {
	core := c.admin.CoreV1()
	if err := c.admin.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		return fmt.Errorf("the API server is not ready: %w", err)
	}
	if _, err := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		for _, taint := range node.Spec.Taints {
			if taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable {
				return fmt.Errorf("the node %s has the taint %s", node.Name, taint.Key)
			}
		}
	}
	pods, err := core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			// On a busy machine the controller manager gives up on the starting API server, and its next try works.
			if death := container.LastTerminationState.Terminated; death != nil && !c.usableSince.IsZero() && death.FinishedAt.After(c.usableSince) {
				return fmt.Errorf("%s died and was restarted", container.Name)
			}
		}
	}
	return nil
}

// savePodLogs keeps what it can: the cluster may be what went wrong.
func (c *cluster) savePodLogs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, logLimit)
	defer cancel()
	pods, err := c.admin.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			log, err := c.admin.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container.Name}).DoRaw(ctx)
			if err == nil && len(log) > 0 {
				_ = os.WriteFile(filepath.Join(c.spec.LogDir, pod.Namespace+"_"+pod.Name+"_"+container.Name+".log"), log, 0o644)
			}
		}
	}
}
