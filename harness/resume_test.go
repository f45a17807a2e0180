package harness_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

// With an empty cache, a control that runs again is unavailable.
func TestResumeRepeatsAControlWhoseRecordCannotBeRead(t *testing.T) {
	g := gomega.NewWithT(t)
	useOnlyCache(t, t.TempDir())
	plan, err := harness.NewPlan(t.Context(), harness.Selection{Scenarios: []string{"terraform-restart-policy"}, Profile: "packages"})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for record, want := range map[string]reports.Outcome{
		`{"formatVersion": 1, "steps": [0]}`: reports.Absent, `{"formatVersion": 1, "st`: reports.Unavailable, "": reports.Unavailable,
	} {
		out := t.TempDir()
		earlier := reports.Results{SchemaVersion: reports.SchemaVersion, Cells: plan.Cells()[:1]}
		earlier.Cells[0].Outcome = reports.Absent
		g.Expect(earlier.Write(out)).To(gomega.Succeed())
		if record != "" {
			folder := filepath.Join(out, "cells", earlier.Cells[0].ID)
			g.Expect(os.MkdirAll(folder, 0o700)).To(gomega.Succeed())
			g.Expect(os.WriteFile(filepath.Join(folder, "control.json"), []byte(record), 0o600)).To(gomega.Succeed())
		}
		runner, err := harness.NewRunner(plan, harness.Options{Out: out, Resume: true})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(runner.Run(t.Context())).To(gomega.Succeed())
		g.Expect(runner.Results().Cells[0].Outcome).To(gomega.Equal(want), record)
		g.Expect(runner.Close()).To(gomega.Succeed())
	}
}
