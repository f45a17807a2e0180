package existing

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

const (
	namespacePath   = "/api/v1/namespaces/cell"
	deploymentsPath = "/apis/apps/v1/deployments"
	podsPath        = "/api/v1/namespaces/system/pods"
	volumesPath     = "/api/v1/persistentvolumes"
)

// apiServer answers each path with a fixed text. A deletion removes the path.
type apiServer struct{ sync.Map }

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, found := s.Load(r.URL.Path)
	if !found {
		http.NotFound(w, r)
		return
	}
	if r.Method == http.MethodDelete {
		s.Delete(r.URL.Path)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprint(w, answer)
}

func (s *apiServer) run(images ...string) {
	var items []string
	for _, image := range images {
		items = append(items, fmt.Sprintf(`{"metadata": {"namespace": "system"}, "status": {"readyReplicas": 1},
			"spec": {"selector": {"matchLabels": {"app": "shop"}}, "template": {"spec": {"containers": [{"image": %q}]}}}}`, image))
	}
	s.Store(deploymentsPath, `{"items": [`+strings.Join(items, ",")+`]}`)
}

// newBackend returns a backend whose cluster runs the operator shop 1.2.3, and its kubeconfig.
func newBackend(t *testing.T) (*backend, *apiServer, string) {
	api := &apiServer{}
	for path, answer := range map[string]string{
		"/version":           `{"gitVersion": "v1.32.3-eks-4096722"}`,
		"/api/v1/namespaces": `{"metadata": {"uid": "ours"}}`,
		namespacePath:        `{"metadata": {"uid": "ours"}}`,
		podsPath:             `{"items": [{"status": {"containerStatuses": [{"restartCount": 0}]}}]}`,
		volumesPath:          `{}`,

		namespacePath + "/serviceaccounts/default": `{}`,
	} {
		api.Store(path, answer)
	}
	api.run("shop:v1.2.3")
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf(`{current-context: other, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: mine, context: {cluster: c}}, {name: other, context: {cluster: c}}]}`, server.URL)
	if err := os.WriteFile(file, []byte("---\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	b := New(file, "mine").(*backend)
	shop := &program.Definition{}
	shop.Name, shop.Detect = "shop", "app=shop"
	b.LookFor(program.Catalog{"shop": shop})
	return b, api, file
}

func start(t *testing.T, b *backend) (clusters.Cluster, error) {
	return b.Start(t.Context(), clusters.Spec{Dir: t.TempDir(), Namespace: "cell", Versions: map[string]string{"shop": "1.2.3"}})
}

func TestOnlyANamedKubeconfigAndContextAreUsed(t *testing.T) {
	g := gomega.NewWithT(t)
	_, _, file := newBackend(t)
	t.Setenv("KUBECONFIG", file)
	g.Expect(start(t, New("", "").(*backend))).Error().To(gomega.MatchError(gomega.ContainSubstring("needs --kubeconfig")))
	g.Expect(start(t, New(file, "min").(*backend))).Error().To(gomega.MatchError(gomega.ContainSubstring(`the nearest is "mine"`)))
}

func TestVersionsComeFromTheCluster(t *testing.T) {
	g := gomega.NewWithT(t)
	b, api, _ := newBackend(t)
	for images, want := range map[string]string{"shop:v1.2.3": "1.2.3", "shop:1.2.3 shop:1.3.0": "", "shop:latest": "", "": ""} {
		api.run(strings.Fields(images)...)
		inventory, err := b.Inventory(t.Context())
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(inventory.Programs["kubernetes"].Version).To(gomega.Equal("1.32.3"))
		g.Expect(inventory.Programs["shop"].Version).To(gomega.Equal(want), images)
		g.Expect(inventory.Programs["shop"].NotRunning).To(gomega.Equal(images == ""), images)
	}
}

func TestACellGetsANamespaceAndNoticesARestart(t *testing.T) {
	g := gomega.NewWithT(t)
	b, api, _ := newBackend(t)
	cell, err := start(t, b)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	given, err := clientcmd.LoadFromFile(cell.Access().Kubeconfig)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(given.Contexts).To(gomega.ConsistOf(gomega.HaveField("Namespace", "cell")))

	g.Expect(cell.Check(t.Context())).To(gomega.Succeed())
	api.Store(podsPath, `{"items": [{"status": {"containerStatuses": [{"restartCount": 1}]}}]}`)
	g.Expect(cell.Check(t.Context())).To(gomega.MatchError(gomega.ContainSubstring("a pod of shop was restarted")))

	api.Store(volumesPath, `{"items": [{"metadata": {"name": "data"}, "spec": {"claimRef": {"namespace": "cell"}, "persistentVolumeReclaimPolicy": "Retain"}}]}`)
	g.Expect(cell.Stop(t.Context())).To(gomega.MatchError(gomega.ContainSubstring("the PersistentVolume data")))
	_, left := api.Load(namespacePath)
	g.Expect(left).To(gomega.BeFalse())
}

func TestAFailedStartSparesSomeoneElsesNamespace(t *testing.T) {
	g := gomega.NewWithT(t)
	b, api, _ := newBackend(t)
	api.run("shop:1.3.0")
	api.Store(namespacePath, `{"metadata": {"uid": "theirs"}}`)
	g.Expect(start(t, b)).Error().To(gomega.MatchError(gomega.ContainSubstring("shop is no longer 1.2.3")))
	_, left := api.Load(namespacePath)
	g.Expect(left).To(gomega.BeTrue())
}
