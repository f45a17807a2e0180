package publish

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/publish/history"
	"github.com/kuberepro/kuberepro/reports"
)

func results(text string) reports.Results {
	return reports.Results{SchemaVersion: reports.SchemaVersion, Planned: 1, Cells: []reports.Cell{{
		ID: "a", Scenario: "sample", Variant: "default", Backend: "embedded", Attempt: 1, Outcome: reports.Reproduced, Status: reports.New,
		Reason: "saw " + text, StandIns: []string{text}, Artifacts: []reports.Artifact{{Origin: text, Checked: text}},
	}}}
}

func TestReportsAreRedactedUnlessThatIsTurnedOff(t *testing.T) {
	const secret = "acme-4711"
	for _, off := range []bool{false, true} {
		run, out := In(t.TempDir(), results(secret)), t.TempDir()
		if err := errors.Join(os.MkdirAll(run.CellDir("a"), 0o755), detail.Detail{Title: "about " + secret}.Write(run.CellDir("a"))); err != nil {
			t.Fatal(err)
		}
		cleaner, err := run.NewCleaner(Redaction{Patterns: []string{`acme-\d+`}, Off: off}, false)
		if err != nil {
			t.Fatal(err)
		}
		if err := run.WriteReports(out, cleaner); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"results.json", "junit.xml", "index.html", "cells/a/" + detail.FileName} {
			content, err := os.ReadFile(filepath.Join(out, name))
			if err != nil || strings.Contains(string(content), secret) != off {
				t.Errorf("off is %v, and %s is %.300s, %v", off, name, content, err)
			}
		}
		if cell := run.Results.Cells[0]; cell.Reason != "saw "+secret || cell.StandIns[0] != secret || cell.Artifacts[0].Origin != secret {
			t.Errorf("the run's own cell became %+v", cell)
		}
	}
}

func TestThePageShowsOnlyTheLatestRuns(t *testing.T) {
	var runs []history.Run
	for day := range pastLimit + 1 {
		night := results("")
		night.Started = time.Date(2025, 1, 1+day, 3, 0, 0, 0, time.UTC)
		runs = append(runs, history.Of(night))
	}
	run := Run{Results: results("")}
	run.ShowPast(runs)
	if past := run.Past["a"]; len(past) != pastLimit || past[0].Date != "2025-01-02 03:00" {
		t.Error(past)
	}
}

func TestOnlyAPlanLosesItsState(t *testing.T) {
	const plan = `{"changes":[1],"prior_state":{"a":"b"}}`
	for _, row := range []struct{ name, content, want string }{
		{"logs/terraform-plan-1.json", plan, `{"changes":[1]}`},
		{"scenario/plan.json", plan, plan},
		{"logs/terraform-plan-1.json", "no JSON", "no JSON"},
	} {
		if got := string(WithoutState(row.name, []byte(row.content))); got != row.want {
			t.Errorf("%s: got %s, want %s", row.name, got, row.want)
		}
	}
}

func TestATextOfAnyShapeIsRedactedInACopy(t *testing.T) {
	type inner struct{ Sentence string }
	type result struct {
		List    []inner
		Map     map[string][]string
		Pointer *inner
		Empty   []string
	}
	with := func(text string) result {
		return result{[]inner{{text}}, map[string][]string{"a": {text}}, &inner{text}, []string{}}
	}
	original := with("wombat77")
	cleaned := original
	ScenarioCleaner(map[string][]byte{"a.yaml": []byte("password: wombat77")}).redactValue(reflect.ValueOf(&cleaned).Elem())
	if !reflect.DeepEqual(cleaned, with("redacted-password-1")) || !reflect.DeepEqual(original, with("wombat77")) {
		t.Errorf("%+v became %+v", original, cleaned)
	}
}
