package page

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	markup = `</script><img src="http://127.0.0.1:1/" onerror="console.error(1)"><!--`
	secret = "acme-4711"
)

// details stands for the folders of cells, by their IDs. It hides one secret.
type details func(id string) *detail.Detail

func (d details) Detail(dir string) (*detail.Detail, error) { return d(filepath.Base(dir)), nil }
func (details) Log(_, _, text string) string                { return strings.ReplaceAll(text, secret, "hidden") }

func pageOf(t *testing.T, cells []reports.Cell, found details) Page {
	dir := t.TempDir()
	return Page{Results: reports.Results{Cells: cells, Planned: len(cells)}, Cleaner: found, CellDir: func(id string) string { return filepath.Join(dir, id) }}
}

func writeLog(t *testing.T, p Page, id, name, text string) {
	dir := filepath.Join(p.CellDir(id), "logs")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func sampleCells() []reports.Cell {
	var cells []reports.Cell
	add := func(id, variant, release, control string, outcome, expected reports.Outcome) *reports.Cell {
		cell := reports.Cell{
			ID: id, Scenario: "loop", Variant: variant, Backend: "embedded", Attempt: 1, Control: control, Outcome: outcome, Seconds: 9, Reason: "the pod was " + id,
			Title: "An operator fights a sidecar", Upstream: []string{"https://github.com/example/widgets/issues/7", "javascript:alert(1)"},
			Versions:  map[string]string{"kubernetes": "1.32.3", "widget-operator": release},
			Artifacts: []reports.Artifact{{Name: "kubernetes", Version: "1.32.3", Source: "conda", Digest: "sha256:" + strings.Repeat("0", 64)}},
		}
		cell.Expect(expected)
		cells = append(cells, cell)
		return &cells[len(cells)-1]
	}
	add("calm", "control", "1.0.0", "", reports.Absent, "")
	add("calm-too", "control", "1.0.0", "", reports.Absent, "")
	add("looping", "classic", "1.0.0", "calm", reports.Reproduced, reports.Reproduced)
	add("spared", "opt-out", "1.0.0", "calm-too", reports.Absent, "").Workaround = "Label the pod."
	add("fixed", "classic", "1.2.0", "calm", reports.Absent, reports.Reproduced)
	add("reverted", "fix-reverted", "1.2.0", "calm", reports.Reproduced, reports.Reproduced).Patched = true
	add("broken", "classic", "1.3.0", "calm", reports.Error, "")
	add("left-out", "opt-out", "1.3.0", "", reports.Skipped, "")
	command := add("tests", "command", "1.0.0", "", reports.Failed, "")
	command.Scenario, command.Title, command.Upstream = "exec", "sh -c 'make e2e'", nil
	command.Reason = "the command failed (exit status 2); the end of its output:\nFAIL TestOne"
	return cells
}

func laneOf(object string, times int) detail.Lane {
	return detail.Lane{Object: object, Marks: []detail.Mark{{At: 1, What: "create", Actor: "maker"}}, Counts: []detail.Count{{What: "create", Actor: "maker", Times: times}}}
}

// sampleDetail gives a variant and its control the same 20 objects in opposite orders, and the variant one more.
func sampleDetail(id string) *detail.Detail {
	found := &detail.Detail{Steps: []detail.Mark{{What: "apply widget.yaml"}, {At: 2, What: "judging"}, {At: 5, What: "saw healthy"}}}
	for i := range 20 {
		found.Lanes = append(found.Lanes, laneOf(fmt.Sprint("configmaps/aConfigMapWhoseNameHasNoPlaceToBreakAndGoesOn", map[bool]int{true: i, false: 19 - i}[id == "looping"]), 1))
	}
	if id == "looping" {
		pod := laneOf("pods/db-0", 24)
		pod.Examined = true
		found.Lanes = append(found.Lanes, pod)
		found.Steps[2].What = "saw recreated"
		found.Logs = []detail.Log{{Name: "etcd.log", Tail: "last of etcd", Lines: 260}, {Name: "widget.log", Tail: "line 600", Lines: 600, AfterVerdict: 9}}
		loop := detail.Finding{Rule: detail.RecreationLoop, Sentence: "maker deleted Pod db-0 24 times, since the webhook mesh sets spec.containers[name=proxy]"}
		for i := range 20 {
			loop.Differences = append(loop.Differences, detail.Difference{Path: fmt.Sprint("spec.routine", i), After: "1", By: "the API server"})
		}
		long := `{"args":["` + strings.Repeat(`flag","`, 900) + `"]}`
		loop.Differences = append(loop.Differences, detail.Difference{Path: "spec.containers[name=proxy]", After: long, By: "the webhook mesh"})
		found.Findings = []detail.Finding{loop}
	}
	if id == "reverted" {
		sentence := "it has only routine defaults, such as spec.a"
		found.Findings = []detail.Finding{{Rule: detail.WriteLoop, Sentence: sentence, Differences: []detail.Difference{{Path: "spec.a", After: "1"}}}}
	}
	found.Objects = len(found.Lanes)
	return found
}

func samplePage(t *testing.T) Page {
	p := pageOf(t, sampleCells(), sampleDetail)
	var log strings.Builder
	for i := range 600 {
		fmt.Fprintln(&log, "line", i+1, map[int]string{2: "a needle (early) with " + secret}[i])
	}
	writeLog(t, p, "looping", "widget.log", log.String())
	return p
}

// largePage has markup in every text of 2,000 cells.
func largePage(t *testing.T) Page {
	var cells []reports.Cell
	for i := range 2000 {
		cell := reports.Cell{
			ID: fmt.Sprint("cell.", i), Scenario: fmt.Sprint("scenario-", i%10), Variant: "default", Backend: "embedded", Attempt: 1, Control: "cell.1",
			Versions: map[string]string{"kubernetes": fmt.Sprint("1.32.", i/10)}, Outcome: reports.Absent, Reason: markup, StandIns: []string{markup}, Seconds: 1,
			Title: markup, Upstream: []string{markup},
		}
		if i == 1234 {
			cell.Outcome, cell.Variant, cell.Workaround = reports.Reproduced, markup, markup
		}
		cell.Expect(reports.Absent)
		cells = append(cells, cell)
	}
	p := pageOf(t, cells, func(string) *detail.Detail {
		return &detail.Detail{
			Findings: []detail.Finding{{Rule: "rule", Sentence: markup, Differences: []detail.Difference{{Path: "onerror", After: markup}}}},
			Lanes:    []detail.Lane{{Object: markup, Marks: []detail.Mark{{At: 1, What: "delete", Actor: markup}}}},
			Steps:    []detail.Mark{{What: markup}},
			Logs:     []detail.Log{{Name: markup, Tail: strings.Repeat(markup, 100)}},
		}
	})
	p.Past = map[string][]Night{"cell.1234": {{"2026-01-01", "absent"}, {"2026-01-02", "reproduced"}}}
	return p
}
