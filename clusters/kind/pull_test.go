package kind_test

import (
	"context"
	"flag"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/reports"
)

var engine = flag.String("engine", "", "docker or podman: also run the test that needs kind")

// The proxy's image is a fixture with no program in it, so the scenario ends when the kubelet has it.
const injection = `
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: proxy-image
title: An injected pod gets the image that the webhook chose
needs: {kubernetes: ">=1.29", istio: ">=1.19"}
values: {image: "example.invalid/app:1"}
variants:
  injected: {}
  lacking: {values: {image: "docker.io/library/lacking:1"}}
steps:
- apply: pod.yaml
- require: {that: the other pod runs, within: 2m, cel: "object('Pod', 'other').status.phase == 'Running'"}
- judge:
    within: 2m
    healthy: {hold: 1s, cel: "object('Pod', 'app').status.initContainerStatuses.exists(c, c.imageID.endsWith('DIGEST'))"}
    symptoms:
      another: {hold: 1s, cel: "object('Pod', 'app').status.initContainerStatuses.exists(c, c.imageID != '' && !c.imageID.endsWith('DIGEST'))"}
`

const injectedPod = `
apiVersion: v1
kind: Pod
metadata: {name: app, labels: {sidecar.istio.io/inject: "true"}}
spec: {containers: [{name: app, image: "example.invalid/app:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: other}
spec: {containers: [{name: app, image: "${{ values.image }}"}]}
`

func TestIstiosProxyImageReachesThePodAndAMissingImageIsUnavailable(t *testing.T) {
	if *engine == "" {
		t.Skip("it needs -engine")
	}
	g := gomega.NewWithT(t)
	selection := harness.Selection{Scenarios: []string{t.TempDir()}, Profile: "packages", Backend: "kind"}
	useOwnImages(t)
	hub := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer hub.Close()
	mirror := strings.TrimPrefix(hub.URL, "http://")
	t.Setenv("KUBEREPRO_SOURCES", "upstream")
	t.Setenv("KUBEREPRO_MIRROR_DOCKER_HUB", mirror)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	// Podman fails without this file.
	g.Expect(os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte("{}"), 0o600)).To(gomega.Succeed())

	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	layer, err := random.Layer(20<<20, "application/vnd.docker.image.rootfs.diff.tar.gzip")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	proxy, err := mutate.AppendLayers(base, layer)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	digest, err := proxy.Digest()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(os.CopyFS(selection.Scenarios[0], fstest.MapFS{
		"scenario.yaml": {Data: []byte(strings.ReplaceAll(injection, "DIGEST", digest.String()))}, "pod.yaml": {Data: []byte(injectedPod)},
	})).To(gomega.Succeed())
	plan, err := harness.NewPlan(t.Context(), selection)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	tag, err := name.NewTag(mirror + "/istio/proxyv2:" + plan.Cells()[0].Versions["istio"])
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(remote.Write(tag, proxy)).To(gomega.Succeed())

	runner, err := harness.NewRunner(plan, harness.Options{Out: t.TempDir(), Parallel: 1})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { g.Expect(runner.Close()).To(gomega.Succeed()) }()
	g.Expect(runner.Run(t.Context())).To(gomega.Succeed())
	cells := map[string]reports.Cell{}
	for _, cell := range runner.Results().Cells {
		cells[cell.Variant] = cell
	}
	g.Expect(cells["injected"].Outcome).To(gomega.Equal(reports.Absent), cells["injected"].Reason)
	g.Expect(cells["injected"].Artifacts).To(gomega.ContainElement(gomega.And(
		gomega.HaveField("Name", "docker.io/istio/proxyv2"), gomega.HaveField("Digest", digest.String()), gomega.HaveField("Source", "upstream"))))
	g.Expect(cells["injected"].StandIns).NotTo(gomega.ContainElement(gomega.ContainSubstring("Envoy")))
	g.Expect(cells["lacking"].Outcome).To(gomega.Equal(reports.Unavailable), cells["lacking"].Reason)
	g.Expect(cells["lacking"].Reason).To(gomega.ContainSubstring("library/lacking:1"))
}

// useOwnImages gives the test a cache with the user's programs and no image, so that the fixture never passes for Istio's proxy.
func useOwnImages(t *testing.T) {
	g := gomega.NewWithT(t)
	store, err := artifacts.Open(os.Getenv)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	own := t.TempDir()
	for _, folder := range files.Glob(store.Dir(), "fetched/*/*") {
		if !strings.Contains(folder, "+") {
			g.Expect(os.MkdirAll(filepath.Join(own, filepath.Dir(folder)), 0o755)).To(gomega.Succeed())
			g.Expect(os.Symlink(filepath.Join(store.Dir(), folder), filepath.Join(own, folder))).To(gomega.Succeed())
		}
	}
	t.Setenv("KUBEREPRO_CACHE", own)
	t.Cleanup(func() {
		records := copies.Records{Dir: filepath.Join(own, "copies")}
		g.Expect(records.Prune(context.WithoutCancel(t.Context()), kind.New().(copies.Backend), time.Now())).Error().NotTo(gomega.HaveOccurred())
	})
}
