package outdir_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/publish/conformance"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	id   = "bug.default.0123456789"
	cell = "cells/" + id + "/"
)

// evidence is shaped like that of a real cell.
var evidence = map[string]string{
	"detail.json":                         `{"formatVersion":1}`,
	"secrets.json":                        `{"formatVersion":1}`,
	"timeline.jsonl":                      `{"formatVersion":1}` + "\n" + `{"resource":"deployments.apps"}`,
	"logs/etcd.log":                       "text",
	"logs/my-operator.log":                "text",
	"objects/other_deployments.apps.yaml": "metadata:\n  uid: a\n",
	"scenario/scenario.yaml":              "steps",
	"scenario/tf/main.tf":                 "resource",
	"plain/commands.sh":                   "# Run these one at a time\nkubectl apply --filename=01-pod.yaml\n",
	"plain/01-pod.yaml":                   "---",
	"plain/terraform/main.tf":             "resource",
}

func resultsOf(conform bool) reports.Results {
	listing := fmt.Sprintf("%x  scenario.yaml\n%x  tf/main.tf\n", sha256.Sum256([]byte("steps")), sha256.Sum256([]byte("resource")))
	results := reports.Results{SchemaVersion: 1, Started: time.Now(), Cells: []reports.Cell{{
		ID: id, Scenario: "bug", Variant: "default", Outcome: reports.Absent, Versions: map[string]string{"my-operator": "1.0.0"},
		ScenarioDigest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(listing))),
	}}}
	if conform {
		results.Requirements = []reports.Requirement{{Group: "g", Scenario: "bug", Variant: "default"}}
	}
	return results
}

func put(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	g := gomega.NewWithT(t)
	for name, content := range files {
		file := filepath.Join(dir, name)
		g.Expect(os.MkdirAll(filepath.Dir(file), 0o755)).To(gomega.Succeed())
		g.Expect(os.WriteFile(file, []byte(content), 0o644)).To(gomega.Succeed())
	}
}

func writeReports(dir string, results reports.Results) error {
	if len(results.Requirements) > 0 {
		if err := conformance.Of(results).Write(dir); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "index.html"), []byte(`<meta name="generator" content="kuberepro">`), 0o644); err != nil {
		return err
	}
	return results.Write(dir)
}

// run treats the folder as a run does.
func run(t *testing.T, dir string, conform bool) error {
	t.Helper()
	g := gomega.NewWithT(t)
	results := resultsOf(conform)
	folder, err := outdir.Open(dir)
	if err != nil {
		return err
	}
	defer func() { g.Expect(folder.Close()).To(gomega.Succeed()) }()
	if err := folder.Check(outdir.Reports(results)...); err != nil {
		return err
	}
	if earlier, _ := folder.Results(); earlier != nil {
		if err := folder.SetAside(); err != nil {
			return err
		}
	}
	g.Expect(results.Write(dir)).To(gomega.Succeed())
	g.Expect(folder.ClearCell(id)).To(gomega.Succeed())
	put(t, folder.CellDir(id), evidence)
	g.Expect(folder.RecordCell(id)).To(gomega.Succeed())
	return folder.Update(outdir.Reports(results), func() error { return writeReports(dir, results) })
}

// eachStart gives a folder with a run in it and in previous/, as this code leaves it and as a release with no record did.
func eachStart(t *testing.T, conform bool, test func(t *testing.T, g *gomega.WithT, dir string)) {
	t.Run("recorded", func(t *testing.T) {
		g := gomega.NewWithT(t)
		dir := t.TempDir()
		g.Expect(run(t, dir, conform)).To(gomega.Succeed())
		g.Expect(run(t, dir, conform)).To(gomega.Succeed())
		test(t, g, dir)
	})
	t.Run("unrecorded", func(t *testing.T) {
		g := gomega.NewWithT(t)
		dir := t.TempDir()
		for _, folder := range []string{dir, filepath.Join(dir, "previous")} {
			put(t, filepath.Join(folder, cell), evidence)
			g.Expect(writeReports(folder, resultsOf(conform))).To(gomega.Succeed())
			for name := range evidence {
				g.Expect(os.Chtimes(filepath.Join(folder, cell, name), time.Time{}, time.Now().Add(-time.Hour))).To(gomega.Succeed())
			}
		}
		test(t, g, dir)
	})
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		if err == nil && item.Type().IsRegular() {
			content, err := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(content)
			return err
		}
		return err
	})
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return files
}

func TestTheOldestRunIsDeletedWhole(t *testing.T) {
	eachStart(t, true, func(t *testing.T, g *gomega.WithT, dir string) {
		g.Expect(run(t, dir, false)).To(gomega.Succeed())
		g.Expect(contents(t, dir)).To(gomega.HaveKey("previous/badge.svg"))
		g.Expect(contents(t, filepath.Join(dir, "previous", cell))).To(gomega.Equal(evidence))
		g.Expect(run(t, dir, false)).To(gomega.Succeed())
		// Each of two runs has its evidence, four reports and a record.
		g.Expect(contents(t, dir)).To(gomega.HaveLen(2 * (len(evidence) + 5)))
	})
}

func TestTheUsersFilesStayWhereTheyAre(t *testing.T) {
	mine := map[string]string{}
	for _, name := range []string{"badge.svg", "conformance.json", "changes.md", "notes.txt", "cells/notes.txt", "cells/mine/logs/etcd.log", cell + "notes.txt", cell + "more/detail.json"} {
		mine[name] = "mine"
		mine["previous/"+name] = "mine too"
	}
	eachStart(t, false, func(t *testing.T, g *gomega.WithT, dir string) {
		put(t, dir, mine)
		for range 3 {
			g.Expect(run(t, dir, false)).To(gomega.Succeed())
		}
		after := contents(t, dir)
		for name, content := range mine {
			g.Expect(after).To(gomega.HaveKeyWithValue(name, content))
		}
	})
}

func TestWhatWouldPassForEvidenceIsKeptAside(t *testing.T) {
	mine := map[string]string{}
	for _, name := range []string{"logs/mine.log", "objects/mine.yaml", "scenario/tf/extra.tf", "plain/terraform/terraform.tfstate", "plain/02-mine.yaml", "bundle.zip", "mesh.yaml"} {
		mine[cell+name] = "mine: " + name
		mine["previous/"+cell+name] = "mine too: " + name
	}
	eachStart(t, false, func(t *testing.T, g *gomega.WithT, dir string) {
		put(t, dir, mine)
		for range 3 {
			g.Expect(run(t, dir, false)).To(gomega.Succeed())
			g.Expect(contents(t, filepath.Join(dir, cell))).To(gomega.Equal(evidence))
		}
		kept := contents(t, dir)
		maps.DeleteFunc(kept, func(name, _ string) bool { return !strings.Contains(name, "kept/") })
		g.Expect(kept).To(gomega.HaveLen(len(mine)))
		for _, content := range mine {
			g.Expect(kept).To(gomega.ContainElement(content))
		}
	})
}

func TestAnEditedScenarioIsKept(t *testing.T) {
	eachStart(t, false, func(t *testing.T, g *gomega.WithT, dir string) {
		put(t, dir, map[string]string{cell + "scenario/scenario.yaml": "my steps"})
		for range 3 {
			g.Expect(run(t, dir, false)).To(gomega.Succeed())
		}
		g.Expect(contents(t, filepath.Join(dir, "kept"))).To(gomega.ContainElement("my steps"))
	})
}

func TestAFileInTheWayOfAReportStopsTheRunAndChangesNothing(t *testing.T) {
	for _, name := range []string{"badge.svg", "conformance.json", "junit.xml", "matrix.md", "index.html", "previous/matrix.md", "previous/badge.svg"} {
		eachStart(t, true, func(t *testing.T, g *gomega.WithT, dir string) {
			put(t, dir, map[string]string{name: "mine"})
			before := contents(t, dir)
			g.Expect(run(t, dir, true)).To(gomega.MatchError(gomega.ContainSubstring(filepath.Join(dir, name) + " would be overwritten")))
			g.Expect(contents(t, dir)).To(gomega.Equal(before))
		})
	}
}

func TestLinksAreNeitherFollowedNorDeleted(t *testing.T) {
	for name, refusal := range map[string]string{
		"cells": "is not a plain folder", "previous": "is not a plain folder", "previous/cells": "is not a plain folder", "results.json": "would be overwritten",
		"cells/" + id: "", cell + "logs": "", cell + "detail.json": "", "previous/" + cell + "scenario": "",
	} {
		eachStart(t, false, func(t *testing.T, g *gomega.WithT, dir string) {
			outside := t.TempDir()
			target := filepath.Join(outside, "moved")
			g.Expect(os.Rename(filepath.Join(dir, name), target)).To(gomega.Succeed())
			g.Expect(os.Symlink(target, filepath.Join(dir, name))).To(gomega.Succeed())
			before := contents(t, outside)
			for range 2 {
				if err := run(t, dir, false); refusal == "" {
					g.Expect(err).NotTo(gomega.HaveOccurred())
				} else {
					g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(refusal)))
				}
			}
			g.Expect(contents(t, outside)).To(gomega.Equal(before), name)
			var links []string
			g.Expect(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
				if to, _ := os.Readlink(path); to != "" {
					links = append(links, to)
				}
				return err
			})).To(gomega.Succeed())
			g.Expect(links).To(gomega.ConsistOf(target), name)
		})
	}
}

func TestTheRecordIsReadWithCare(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	const record = ".kuberepro-files.jsonl"
	g.Expect(run(t, dir, false)).To(gomega.Succeed())
	whole := contents(t, dir)[record]

	put(t, dir, map[string]string{record: `{"formatVersion":2}`})
	g.Expect(run(t, dir, false)).To(gomega.MatchError(gomega.ContainSubstring("has format 2")))

	// A line names no file outside its cell, and one that is cut off does no harm.
	stray := fmt.Sprintf(`{"of":"%s","files":{"../../notes.txt":"%x"}}`, id, sha256.Sum256([]byte("mine")))
	put(t, dir, map[string]string{record: whole + stray + "\n" + `{"of":"b`, "notes.txt": "mine"})
	g.Expect(run(t, dir, false)).To(gomega.Succeed())
	g.Expect(contents(t, dir)).To(gomega.HaveKeyWithValue("notes.txt", "mine"))
	g.Expect(contents(t, filepath.Join(dir, "previous", cell))).To(gomega.Equal(evidence))
}

func TestALockNamesItsHolder(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	g.Expect(run(t, dir, false)).To(gomega.Succeed())
	for _, held := range []string{dir, filepath.Join(dir, "previous")} {
		folder, err := outdir.Open(held)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(run(t, dir, false)).To(gomega.MatchError(gomega.ContainSubstring("another run is writing to %s: `outdir.test`, process %d on ", held, os.Getpid())))
		g.Expect(folder.Close()).To(gomega.Succeed())
	}

	// An earlier release takes the same lock, and a killed run has left its name.
	host, _ := os.Hostname()
	put(t, dir, map[string]string{".kuberepro-lock.json": fmt.Sprintf(`{"formatVersion":1,"pid":2000000000,"host":%q}`, host)})
	released := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	g.Expect(released.Lock()).To(gomega.Succeed())
	g.Expect(run(t, dir, false)).To(gomega.MatchError(gomega.ContainSubstring("another run is writing to %s; wait", dir)))
	g.Expect(released.Close()).To(gomega.Succeed())
	g.Expect(run(t, dir, false)).To(gomega.Succeed())
}

func TestWhatAKilledRunHalfWroteIsRemoved(t *testing.T) {
	g, dir := gomega.NewWithT(t), t.TempDir()
	g.Expect(run(t, dir, false)).To(gomega.Succeed())
	put(t, dir, map[string]string{".notes.md-1": "the user's", ".junit.xml-old": "the user's"})
	before := contents(t, dir)
	put(t, dir, map[string]string{".junit.xml-123": "<", cell + ".detail.json-45": "{", ".kuberepro-new-6/index.html": "<"})
	folder, err := outdir.Open(dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(folder.Close()).To(gomega.Succeed())
	g.Expect(contents(t, dir)).To(gomega.Equal(before))
}
