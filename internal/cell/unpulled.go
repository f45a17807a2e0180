package cell

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
)

// checkPulls withholds a verdict that may come from a placeholder image which the user's cluster could not pull.
// The verdict stands if the control was healthy with such an image too.
func (r *run) checkPulls(ctx context.Context) error {
	if !r.existing() || r.IsControl || r.evaluation.control.Unpulled || !assume.ReadsNode(r.Script) {
		return nil
	}
	image, err := r.unpulledImage(ctx)
	if image == "" {
		return err
	}
	return outcome.Skipped(fmt.Errorf("this cluster cannot pull the placeholder %s, and the conditions depend on pods; give the scenario real images, or use another backend", image))
}

// unpulledImage returns a placeholder that is meant to run and that a pod of the cell has failed to pull, or "".
func (r *run) unpulledImage(ctx context.Context) (string, error) {
	pods, err := r.client.Typed.CoreV1().Pods(r.client.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", fmt.Errorf("looking for images that were not pulled: %w", err)
	}
	for _, pod := range pods.Items {
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if placeholder.Is(status.Image) && status.Image != placeholder.Pending && failedToPull(status.State.Waiting) {
				return status.Image, nil
			}
		}
	}
	return "", nil
}

func failedToPull(waiting *corev1.ContainerStateWaiting) bool {
	return waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "RegistryUnavailable"}, waiting.Reason)
}
