package embedded

import (
	"context"
	"errors"
	"flag"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// 1.22 is the last release whose scheduler has a plain port.
var portReleases = flag.String("releases", "1.22.4", "the releases of Kubernetes whose ports are checked, with commas")

func TestTheControlPlaneListensOnlyOnLoopback(t *testing.T) {
	for release := range strings.SplitSeq(*portReleases, ",") {
		t.Run(release, func(t *testing.T) {
			c := startRelease(t, t.TempDir(), release)
			// A scheduler that has placed a pod has opened its ports.
			pods := c.admin.CoreV1().Pods(metav1.NamespaceDefault)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "example.invalid/a:1"}}}}
			if _, err := pods.Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
			unplaced := await.Success(t.Context(), await.StartLimit, "the scheduler", func(ctx context.Context) error {
				placed, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
				if err == nil && placed.Spec.NodeName == "" {
					return errors.New("the pod has no node")
				}
				return err
			})
			if err := errors.Join(unplaced, c.AwaitControllers(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
}
