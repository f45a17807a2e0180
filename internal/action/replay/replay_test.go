package replay

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/reports"
)

// stored writes results in which every cell of the scenarios has run.
func stored(t *testing.T, scenarios ...string) string {
	t.Helper()
	g := gomega.NewWithT(t)
	p, err := plan.New(t.Context(), plan.Selection{Scenarios: scenarios, Profile: "packages", With: []string{"provider-kubernetes=2.27.0"}})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	dir := t.TempDir()
	results := reports.Results{SchemaVersion: reports.SchemaVersion}
	for _, cell := range p.Cells {
		files := fstest.MapFS{}
		for name, content := range cell.Source.Files() {
			files[name] = &fstest.MapFile{Data: content}
		}
		g.Expect(os.CopyFS(filepath.Join(dir, "cells", cell.ID, "scenario"), files)).To(gomega.Succeed())
		cell.Outcome = reports.Absent
		cell.Seconds = 1
		results.Cells = append(results.Cells, cell.Cell)
	}
	g.Expect(results.Write(dir)).To(gomega.Succeed())
	return dir
}

func TestEachCellKeepsTheProgramsThatItsScenarioDefines(t *testing.T) {
	g := gomega.NewWithT(t)
	again, err := New(t.Context(), stored(t, "terraform-restart-policy", "kuberay-sidecar", "helm-provider-chart-version"), plan.Selection{}, &trust.Gate{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	sources := map[string]string{}
	for _, cell := range again.Cells {
		for _, need := range cell.Needs {
			sources[need.Program.Name] = need.Program.Module.Path + need.Program.Conda
		}
	}
	g.Expect(sources).To(gomega.HaveKeyWithValue("kuberay", gomega.ContainSubstring("ray-project/kuberay")))
	g.Expect(sources).To(gomega.HaveKeyWithValue("provider-local", "terraform-provider-local"))
	g.Expect(again.Confined).To(gomega.BeFalse())
}

func TestAVersionCanBeSwappedForWhatFillsItsPlace(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := stored(t, "terraform-restart-policy")
	again, err := New(t.Context(), dir, plan.Selection{With: []string{"opentofu=1.9.1"}}, &trust.Gate{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(again.Cells[1].Versions).To(gomega.Equal(map[string]string{"kubernetes": "1.32.3", "opentofu": "1.9.1", "provider-kubernetes": "2.27.0"}))

	_, err = New(t.Context(), dir, plan.Selection{With: []string{"istio=1.25.2"}}, &trust.Gate{})
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("no cell of these results uses it")))
}

func TestOnlyResultsThatAreAllFromKindReplayThere(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := stored(t, "terraform-restart-policy", "headless-warning")
	results, err := reports.Read(dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	usual, err := plan.OpenEnvironment(plan.Selection{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for last, want := range map[string]string{"kind": "kind", "embedded": usual.BackendFlag(), "existing": usual.BackendFlag()} {
		for i := range results.Cells {
			results.Cells[i].Backend = "kind"
		}
		results.Cells[len(results.Cells)-1].Backend = last
		g.Expect(results.Write(dir)).To(gomega.Succeed())
		again, err := New(t.Context(), dir, plan.Selection{}, &trust.Gate{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(again.BackendFlag()).To(gomega.Equal(want))
	}
}

// A definition's site must not be asked, not even which releases it has.
func TestABundlesOwnProgramIsLookedUpOnlyWithConsent(t *testing.T) {
	g := gomega.NewWithT(t)
	var asked atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	defer site.Close()
	t.Setenv("KUBEREPRO_SOURCES", "upstream")
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	dir := t.TempDir()
	g.Expect(os.CopyFS(filepath.Join(dir, "cells", "c", "scenario"), fstest.MapFS{"scenario.yaml": {Data: []byte(`
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: foreign
title: From someone else
axes: {mine: {default: 1.0.0, chart: {repository: "` + site.URL + `", name: mine}, image: {name: "example.invalid/mine:{version}", executable: /manager}}}
steps: [{judge: {healthy: "!exists('ConfigMap', 'a')", symptoms: {made: "exists('ConfigMap', 'a')"}}}]`)}})).To(gomega.Succeed())
	results := reports.Results{SchemaVersion: reports.SchemaVersion, Cells: []reports.Cell{{
		ID: "c", Scenario: "foreign", Variant: "default", Outcome: reports.Absent, Seconds: 1, Versions: map[string]string{"kubernetes": "1.32.3", "mine": "1.0"},
	}}}
	g.Expect(results.Write(dir)).To(gomega.Succeed())

	_, err := New(t.Context(), dir, plan.Selection{}, &trust.Gate{})
	g.Expect(err).To(gomega.MatchError(trust.ErrNoConsent))
	g.Expect(asked.Load()).To(gomega.BeFalse())
	_, err = New(t.Context(), dir, plan.Selection{}, &trust.Gate{Yes: true})
	g.Expect(asked.Load()).To(gomega.BeTrue(), "with consent: %v", err)
}

func TestOnlyAFaithfulReplayCanDiffer(t *testing.T) {
	was := reports.Cell{ID: "was", Outcome: reports.Reproduced, Symptom: "loop", ScenarioDigest: "a"}
	for _, test := range []struct {
		is   reports.Cell
		says string
		code int
	}{
		{reports.Cell{Outcome: reports.Reproduced, Symptom: "loop", ScenarioDigest: "b"}, "matches", reports.ExitOK},
		{reports.Cell{Outcome: reports.Reproduced, Symptom: "stuck", ScenarioDigest: "a"}, "DIFFERS", reports.ExitFailed},
		{reports.Cell{Outcome: reports.Absent, ScenarioDigest: "b"}, "redaction has changed", reports.ExitUndecided},
		{reports.Cell{Outcome: reports.Absent, ScenarioDigest: "a"}, "DIFFERS", reports.ExitFailed},
		{reports.Cell{Outcome: reports.Absent, ScenarioDigest: "a", Versions: map[string]string{"mine": "1.0.0-dirty"}}, "is FIXED", reports.ExitFailed},
		{reports.Cell{Outcome: reports.Error, ScenarioDigest: "a"}, "cannot tell", reports.ExitUndecided},
	} {
		test.is.ID = "is"
		lines, code := Compare(reports.Results{Cells: []reports.Cell{was}}, reports.Results{Cells: []reports.Cell{test.is}}, map[string][]string{"was": {"is"}})
		if len(lines) != 1 || !strings.Contains(lines[0], test.says) || code != test.code {
			t.Errorf("%+v gave %q and %d", test.is, lines, code)
		}
	}
}
