package replay

import (
	"os"
	"path/filepath"
	"strings"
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
		{reports.Cell{Outcome: reports.Error, ScenarioDigest: "a"}, "cannot tell", reports.ExitUndecided},
	} {
		test.is.ID = "is"
		lines, code := Compare(reports.Results{Cells: []reports.Cell{was}}, reports.Results{Cells: []reports.Cell{test.is}}, map[string][]string{"was": {"is"}})
		if len(lines) != 1 || !strings.Contains(lines[0], test.says) || code != test.code {
			t.Errorf("%+v gave %q and %d", test.is, lines, code)
		}
	}
}
