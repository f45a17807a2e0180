package bundle

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/reports"
)

// runWith makes the results of one cell whose scenario has these files, and names a bundle in an empty folder.
func runWith(t *testing.T, version string, files map[string]string) (publish.Run, string) {
	t.Helper()
	g := gomega.NewWithT(t)
	cell := reports.Cell{ID: "a", Scenario: "bug", Versions: map[string]string{"operator": version}}
	run := publish.In(t.TempDir(), reports.Results{SchemaVersion: reports.SchemaVersion, Cells: []reports.Cell{cell}})
	dir := filepath.Join(run.CellDir("a"), scenarioFolder)
	g.Expect(os.MkdirAll(dir, 0o755)).To(gomega.Succeed())
	for name, content := range files {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)).To(gomega.Succeed())
	}
	return run, filepath.Join(t.TempDir(), "bundle.zip")
}

func TestABundleThatStillHoldsASecretIsNotWritten(t *testing.T) {
	g := gomega.NewWithT(t)
	run, file := runWith(t, "1.0.0-Zq01fakeW7x", map[string]string{"a.yaml": "password: Zq01fakeW7x"})
	_, err := Write(t.Context(), file, run, Options{})
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("no bundle was written, because a secret (password) would still be in its ")))
	g.Expect(os.ReadDir(filepath.Dir(file))).To(gomega.BeEmpty())
}

func TestCautionsAreReturnedAndNotPacked(t *testing.T) {
	g := gomega.NewWithT(t)
	run, file := runWith(t, "1.0.0-swordfish", map[string]string{"a.yaml": "password: swordfish\npwd: monkey"})
	for _, name := range []string{"notes.txt", "control.json", "scenario/terraform.tfstate.backup"} {
		g.Expect(os.WriteFile(filepath.Join(run.CellDir("a"), name), nil, 0o644)).To(gomega.Succeed())
	}
	record, err := Write(t.Context(), file, run, Options{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(record.Cautions).To(gomega.HaveExactElements(
		gomega.HaveSuffix("notes.txt, so it was left out"), gomega.HaveSuffix("terraform.tfstate.backup, so it was left out"),
		gomega.ContainSubstring("is also part of a name"), gomega.ContainSubstring("also a name (1)")))
	folder, _, err := Open(file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = folder.Remove() }()
	g.Expect(os.ReadFile(filepath.Join(folder.Path, recordName))).NotTo(gomega.ContainSubstring("a name"))
	g.Expect(filepath.Glob(filepath.Join(folder.Path, "cells/a/*"))).To(gomega.ConsistOf(gomega.HaveSuffix(scenarioFolder)))
	g.Expect(os.ReadDir(filepath.Join(folder.Path, "cells/a", scenarioFolder))).To(gomega.HaveLen(1))
}

func TestABundleSaysThatItsScenarioNoLongerLoads(t *testing.T) {
	g := gomega.NewWithT(t)
	run, file := runWith(t, "1", map[string]string{"a.yaml": "password: Zq01fakeW7x"})
	record, err := Write(t.Context(), file, run, Options{Lint: func(dir string) []string {
		if content, _ := os.ReadFile(filepath.Join(dir, "a.yaml")); strings.Contains(string(content), "redacted") {
			return []string{filepath.Join(dir, "a.yaml") + ":1: wrong"}
		}
		return nil
	}})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(record.Lines()).To(gomega.ContainElement("MAY NOT REPLAY: bug: the redacted scenario does not load: a.yaml:1: wrong"))
}

func TestAnInterruptedBundleLeavesTheOldFile(t *testing.T) {
	g := gomega.NewWithT(t)
	run, file := runWith(t, "1", map[string]string{"a.yaml": "password: Zq01fakeW7x"})
	g.Expect(os.WriteFile(file, []byte("old"), 0o644)).To(gomega.Succeed())
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := Write(ctx, file, run, Options{Lint: func(string) []string {
		interrupt()
		return nil
	}})
	g.Expect(err).To(gomega.MatchError(context.Canceled))
	g.Expect(os.ReadFile(file)).To(gomega.BeEquivalentTo("old"))
	g.Expect(os.ReadDir(filepath.Dir(file))).To(gomega.HaveLen(1))
}
