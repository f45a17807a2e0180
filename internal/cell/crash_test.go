package cell

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

// fragileBackend has an API server that ends like a panic, once, when an object named poison has been written.
type fragileBackend struct{ clusters.Backend }

func (b fragileBackend) Start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	audit := filepath.Join(spec.LogDir, "audit.log")
	script := "#!/bin/sh\nreal='" + spec.Binaries["kube-apiserver"] + "'\n" + `[ -e crashed ] && exec "$real" "$@"
"$real" "$@" &
until grep -qs poison '` + audit + `'; do sleep 0.5; done
: >crashed; kill -9 $!; wait; echo; echo 'panic: poisoned'; exit 2
`
	spec.Binaries["kube-apiserver"] = filepath.Join(spec.Dir, "fragile")
	if err := os.WriteFile(spec.Binaries["kube-apiserver"], []byte(script), 0o700); err != nil {
		return nil, err
	}
	return b.Backend.Start(ctx, spec)
}

func TestACrashOfTheAPIServerIsASymptomThoughAStepFailsWithIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a real cluster")
	}
	g := gomega.NewWithT(t)
	loaded, err := scenario.Load(scenario.Source{Label: "dir", Files: fstest.MapFS{
		"poison.yaml": {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: poison}}")},
		"scenario.yaml": {Data: []byte(`{apiVersion: kuberepro/v1alpha1, kind: Scenario, name: crash, title: A crash, steps: [
  {apply: poison.yaml},
  {require: {that: it has crashed, cel: "crashed('kube-apiserver')"}},
  {delete: {kind: ConfigMap, name: missing}},
  {judge: {healthy: "!crashed('kube-apiserver')", symptoms: {crash: "crashed('kube-apiserver') && !crashed('kube-scheduler')"}}}]}`)},
	}}, step.Verbs())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	spec := Spec{Script: loaded.Expansions[0].Script, Backend: fragileBackend{embedded.New()}, Programs: map[string]artifacts.Entry{}, EvidenceDir: t.TempDir(), Report: func(string) {}}
	store, err := artifacts.Open(os.Getenv)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for name, release := range map[string]string{"kubernetes": "1.32.3", "etcd": spec.Backend.Info().Programs["etcd"][0]} {
		spec.Programs[name], err = store.Get(t.Context(), artifacts.Request{Program: name, Version: version.MustParse(release), Report: spec.Report})
		g.Expect(err).NotTo(gomega.HaveOccurred())
	}
	outcome, symptom, reason := Run(t.Context(), spec).Outcome()
	g.Expect(outcome).To(gomega.Equal(reports.Reproduced), reason)
	g.Expect(symptom).To(gomega.Equal("crash"))
}
