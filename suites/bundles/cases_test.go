package bundles_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/reports"
)

// Each planted value in testdata holds this, in either case, plain or in base64.
const mark = "fakew7x"

// bundleOf packs a run and opens it again.
func bundleOf(t *testing.T, run publish.Run) (string, bundle.Record) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "bundle.zip")
	record, err := bundle.Write(t.Context(), file, run, bundle.Options{})
	must(t, err)
	folder, _, err := bundle.Open(file)
	must(t, err)
	t.Cleanup(func() { _ = folder.Remove() })
	return folder.Path, record
}

func expectNoMark(t *testing.T, dir string) {
	t.Helper()
	for line := range strings.Lines(allText(t, os.DirFS(dir))) {
		if at := strings.Index(strings.ToLower(line), mark); at >= 0 || strings.Contains(line, "k9Qz") || strings.Contains(line, `"48151623"`) {
			t.Errorf("published: %.200s", line[max(0, min(at-100, len(line))):])
		}
	}
}

func TestAScenarioLosesItsSecretsAndStillLoads(t *testing.T) {
	for name, kept := range map[string]string{
		"leak-passwords":                     "credentials: {username: bot, key: redacted-",
		"leak-secret-values/last-applied":    `"metadata":{"name":"from-get"}`,
		"leak-secret-values/not-base64":      "signing: redacted-secret-data-1",
		"leak-terraform":                     "data = { a = var.signing, b = var.licence, c = var.db_password, d = var.settings.inner }",
		"redaction-breaks-replay/kubeconfig": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: marker}\n---\napiVersion: v1\nkind: Secret",
		"redaction-breaks-replay/word":       "metadata: {name: c}\ndata: {a: b}",
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			run := publish.In(t.TempDir(), reports.Results{SchemaVersion: reports.SchemaVersion, Cells: []reports.Cell{{ID: "a"}}})
			must(t, os.CopyFS(filepath.Join(run.CellDir("a"), "scenario"), os.DirFS(filepath.Join("testdata", name))))
			dir, record := bundleOf(t, run)
			expectNoMark(t, dir)
			g.Expect(record.MayNotReplay).To(gomega.BeEmpty())
			g.Expect(allText(t, os.DirFS(dir))).To(gomega.ContainSubstring(kept))
			g.Expect(harness.Lint(filepath.Join(dir, "cells", "a", "scenario"))).NotTo(gomega.ContainElement(gomega.HaveField("Warning", false)))
		})
	}
}

func TestAFolderOfTheFirstReleaseStillBundles(t *testing.T) {
	out := t.TempDir()
	must(t, os.CopyFS(out, os.DirFS("../compat/testdata/7a132d9/run")))
	results, err := reports.Read(out)
	must(t, err)
	// Only the cell's secrets.json says that this is a secret.
	log := filepath.Join("cells", results.Cells[0].ID, "logs", "operator.log")
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(out, log)), 0o755))
	must(t, os.WriteFile(filepath.Join(out, log), []byte("read made-up-for-this-sample"), 0o644))
	dir, _ := bundleOf(t, publish.In(out, results))
	gomega.NewWithT(t).Expect(os.ReadFile(filepath.Join(dir, log))).To(gomega.BeEquivalentTo("read redacted-secret-data-1"))
}
