package bundle

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/reports"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func writeInCell(g *gomega.WithT, run publish.Run, id, name, content string) {
	path := filepath.Join(run.CellDir(id), name)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(gomega.Succeed())
	g.Expect(os.WriteFile(path, []byte(content), 0o644)).To(gomega.Succeed())
}

func TestTheIssueOfOneCell(t *testing.T) {
	g := gomega.NewWithT(t)
	results, err := reports.Read("../../../reports/testdata/v1")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	results.Cells[1].Title, results.Cells[1].Upstream = "Redis is never created", []string{"https://example.invalid/issues/1"}
	run := publish.In(t.TempDir(), Only(results, "b"))
	writeInCell(g, run, "b", "plain/commands.sh", "kubectl apply --filename=01.yaml\n# It is healthy when: values.ok\n# It has the symptom stalled when: !values.ok\n")
	found := detail.Detail{Requirement: "Redis runs.", Findings: []detail.Finding{{Rule: detail.WriteLoop, Sentence: "maker keeps writing Component redis"}}}
	g.Expect(found.Write(run.CellDir("b"))).To(gomega.Succeed())

	got := issue(run, Record{PackedBy: "v1.0.0"}, "-my bug's.zip")
	if *update {
		g.Expect(os.WriteFile("testdata/ISSUE.md", []byte(got), 0o644)).To(gomega.Succeed())
	}
	g.Expect(os.ReadFile("testdata/ISSUE.md")).To(gomega.BeEquivalentTo(got), "check it after go test -update")
}

func TestACommandLineAndItsOutputAreRedactedEverywhere(t *testing.T) {
	g := gomega.NewWithT(t)
	const inTitle, inLog = "tr0ub4dor-horse", "st4ple-battery-9"
	cell := reports.Cell{
		ID: "a", Scenario: "exec", Variant: "command", Outcome: reports.Failed, Status: reports.Fail, Reason: "it printed " + inTitle,
		Title: "sh -c 'make e2e DB_PASSWORD=" + inTitle + "'", Workaround: "use " + inTitle, Upstream: []string{"https://example.invalid/" + inTitle},
	}
	run := publish.In(t.TempDir(), reports.Results{SchemaVersion: reports.SchemaVersion, Cells: []reports.Cell{cell}})
	writeInCell(g, run, "a", "logs/command.log", "early line, password="+inLog+"\n"+inTitle+"\nthe end\n")
	g.Expect(detail.Detail{Logs: []detail.Log{{Name: "command.log", Tail: "the end"}}}.Write(run.CellDir("a"))).To(gomega.Succeed())

	file, site := filepath.Join(t.TempDir(), "bundle.zip"), t.TempDir()
	g.Expect(Write(t.Context(), file, run, Options{})).Error().NotTo(gomega.HaveOccurred())
	folder, _, err := Open(file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = folder.Remove() }()
	cleaner, err := run.NewCleaner(publish.Redaction{}, false)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(run.WriteReports(site, cleaner)).To(gomega.Succeed())

	for _, dir := range []string{folder.Path, site} {
		g.Expect(os.ReadFile(filepath.Join(dir, "index.html"))).To(gomega.And(gomega.ContainSubstring("early line"), gomega.ContainSubstring("make e2e")))
		g.Expect(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), inTitle) || strings.Contains(string(content), inLog) {
				t.Errorf("%s holds a secret", path)
			}
			return err
		})).To(gomega.Succeed())
	}
}

func TestTheIssueQuotesACrash(t *testing.T) {
	const crash = "maker crashed: panic: nil map, at main.keep (main.go:12)"
	for _, outcome := range []reports.Outcome{reports.Reproduced, reports.Error} {
		cell := reports.Cell{ID: "a", Outcome: outcome, Reason: "it has no Service\n" + crash + "\nIn the timeline, nothing differs"}
		got := issue(publish.In(t.TempDir(), reports.Results{Cells: []reports.Cell{cell}}), Record{}, "bug.zip")
		gomega.NewWithT(t).Expect(got).To(gomega.ContainSubstring("```text\n" + crash + "\n```"))
	}
}
