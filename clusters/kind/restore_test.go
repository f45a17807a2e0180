package kind_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
)

func TestTwoClustersFromOneCopyAreCleanAndApart(t *testing.T) {
	if *engine == "" {
		t.Skip("it needs -engine")
	}
	g, ctx := gomega.NewWithT(t), context.WithoutCancel(t.Context())
	p, err := plan.New(ctx, plan.Selection{Scenarios: []string{"redis-loadbalancer-stall"}, Profile: "packages", Backend: "kind"})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	spec, err := run.Prepare(ctx, p.Environment, p.Cells[0], func(run.Event) {})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	// Anything from before a cluster was restored is the original's.
	var restored [2]time.Time
	var clients [2]*kube.Client
	var handles [2]*cell.Cluster
	for i := range handles {
		spec.Report = func(phase string) {
			if strings.Contains(phase, "from the copy") {
				restored[i] = time.Now().Truncate(time.Second)
			}
		}
		handles[i] = cell.Start(ctx, spec)
		t.Cleanup(func() { g.Expect(handles[i].Close()).To(gomega.Succeed()) })
	}
	for i, handle := range handles {
		g.Expect(handle.Await()).To(gomega.Succeed())
		g.Expect(handle.StandIns()).To(gomega.ContainElement(gomega.HavePrefix("a cluster from the copy ")))
		clients[i] = handle.Stack().Client
		expectClean(ctx, g, clients[i].Typed, restored[i])
	}
	kept, err := spec.Copies.List(ctx, spec.Backend.(copies.Backend))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	used := slices.IndexFunc(kept, func(c copies.Copy) bool {
		return slices.Contains(handles[0].StandIns(), "a cluster from the copy "+c.ID)
	})
	g.Expect(kept[used].Megabytes).To(gomega.BeNumerically("<", 550), "the copy holds its images twice, as layers and as archives")

	own := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "own"}}
	for _, client := range clients {
		g.Expect(client.Typed.CoreV1().ConfigMaps("default").Create(ctx, own, metav1.CreateOptions{})).Error().NotTo(gomega.HaveOccurred())
	}
	intruder := rest.CopyConfig(clients[1].Config)
	intruder.CertData, intruder.KeyData = clients[0].Config.CertData, clients[0].Config.KeyData
	_, err = kubernetes.NewForConfigOrDie(intruder).CoreV1().Pods("default").List(ctx, metav1.ListOptions{})
	g.Expect(apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err)).To(gomega.BeTrue(), "the other's credentials gave %v", err)
}

func expectClean(ctx context.Context, g gomega.Gomega, client kubernetes.Interface, restored time.Time) {
	core, all := client.CoreV1(), metav1.ListOptions{}
	pods, err := core.Pods("").List(ctx, all)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(pods.Items).To(gomega.ContainElement(gomega.HaveField("ObjectMeta.Namespace", "kb-system")))
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			g.Expect(status.RestartCount).To(gomega.BeZero(), pod.Name)
			g.Expect(status.LastTerminationState).To(gomega.BeZero(), pod.Name)
		}
	}
	events, err := core.Events("").List(ctx, all)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(events.Items).NotTo(gomega.BeEmpty())
	for _, event := range events.Items {
		g.Expect(event.CreationTimestamp.Time).To(gomega.BeTemporally(">=", restored), event.Message)
	}
	nodes, err := core.Nodes().List(ctx, all)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	servers, err := client.DiscoveryV1().EndpointSlices("default").Get(ctx, "kubernetes", metav1.GetOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(servers.Endpoints).To(gomega.ConsistOf(gomega.HaveField("Addresses", []string{nodes.Items[0].Status.Addresses[0].Address})))
}
