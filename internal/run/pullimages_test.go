package run

import (
	"os"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
	"github.com/kuberepro/kuberepro/reports"
)

// engine is a backend that is asked only for its architecture.
type engine struct{ clusters.EngineBackend }

func (engine) Architecture() string { return runtime.GOARCH }

func TestACellsImagesAreThoseOfItsStepsAndOfItsLastRun(t *testing.T) {
	g := gomega.NewWithT(t)
	services := upstreamtest.Today(t)
	for _, image := range []string{"redis:7", "busybox:1", "quay.io/chosen/by-operator:2"} {
		services.PushImage(image, upstreamtest.Files{"name": []byte(image)})
	}
	dir := t.TempDir()
	g.Expect(os.CopyFS(dir, fstest.MapFS{"scenario.yaml": {Data: []byte(`
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: images
title: Images
steps:
- apply: pod.yaml
- kubectl: {args: [create, deployment, web, "--image=busybox:1"]}
- judge: {healthy: "exists('Pod', 'a')", symptoms: {gone: "!exists('Pod', 'a')"}}
`)}, "pod.yaml": {Data: []byte(`
apiVersion: v1
kind: Pod
metadata: {name: a, annotations: {image: not-one}}
spec: {initContainers: [{name: a, image: "redis:7"}], containers: [{name: b, image: "example.invalid/app:1"}, {name: c, image: "lacking:1"}]}
`)}})).To(gomega.Succeed())
	p := newPlan(t, plan.Selection{Backend: "embedded", Scenarios: []string{dir}})
	from := &supplier{Environment: plan.Environment{Backend: engine{}, Store: p.Store}, progress: func(Event) {}}

	entries, err := from.fetchImages(t.Context(), p.Cells[0])
	g.Expect(entries).To(gomega.HaveLen(2))
	g.Expect(err).To(gomega.MatchError(gomega.HavePrefix("the image lacking:1 is unavailable")))

	ran := []reports.Artifact{{Name: "quay.io/chosen/by-operator", Version: "2"}}
	from.rememberImages(p.Cells[0], cell.Result{Images: ran})
	entries, _ = from.fetchImages(t.Context(), p.Cells[0])
	g.Expect(entries).To(gomega.HaveLen(3))
	g.Expect(from.imagesReplaced(ran)).To(gomega.BeTrue())
	g.Expect(from.imagesReplaced([]reports.Artifact{entries[2].Artifact()})).To(gomega.BeFalse())

	from.Confined = true
	g.Expect(from.images()(t.Context(), "redis:7")).Error().To(gomega.MatchError(gomega.ContainSubstring("--yes")))
}
