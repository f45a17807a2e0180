package reports

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func cell(variant string, outcome, expected Outcome) Cell {
	c := Cell{Scenario: "demo", Variant: variant, Outcome: outcome}
	c.Expect(expected)
	return c
}

func TestExitCodes(t *testing.T) {
	pass, fail, control := cell("a", Absent, Absent), cell("a", Absent, Reproduced), cell(ControlVariant, Absent, "")
	optional := cell("a", Unavailable, Absent)
	optional.Optional = true
	for name, test := range map[string]struct {
		results Results
		want    int
	}{
		"a pass":                 {Results{Cells: []Cell{pass, control, cell("a", Skipped, "")}}, 0},
		"a new verdict":          {Results{Cells: []Cell{cell("a", Reproduced, "")}}, 0},
		"an optional version":    {Results{Cells: []Cell{pass, optional}}, 0},
		"an empty shard":         {Results{Shard: "9/9"}, 0},
		"failure before error":   {Results{Cells: []Cell{cell("a", Error, ""), fail}}, 1},
		"inconclusive":           {Results{Cells: []Cell{pass, cell("a", Inconclusive, Absent)}}, 3},
		"unavailable":            {Results{Cells: []Cell{pass, cell("a", Unavailable, Absent)}}, 3},
		"a control is no answer": {Results{Cells: []Cell{control, optional}}, 3},
		"missing cells":          {Results{Planned: 2, Cells: []Cell{pass}}, 3},
		"interruption first":     {Results{Interrupted: true, Cells: []Cell{fail}}, 130},
	} {
		if got := test.results.ExitCode(); got != test.want {
			t.Errorf("%s: got %d; want %d", name, got, test.want)
		}
	}
}

// testdata/v1/results.json is a released format: it must keep opening as it is.
func TestReportsFromVersion1(t *testing.T) {
	results, err := Read("testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := results.Write(dir); err != nil {
		t.Fatal(err)
	}
	if again, err := Read(dir); err != nil || !reflect.DeepEqual(again, results) {
		t.Errorf("the results changed on the way: %v", err)
	}
	got := map[string]string{"terminal.txt": results.Terminal(72)}
	for _, name := range []string{"matrix.md", "junit.xml"} {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(content)
	}
	for name, content := range got {
		golden := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(golden, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(golden); content != string(want) {
			t.Errorf("%s differs; check it after go test -update:\n%s", name, content)
		}
		if strings.Contains(content, "\x1b") {
			t.Errorf("%s passes on an escape character", name)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for content, want := range map[string]string{`{"schemaVersion":2,"cells":7}`: "upgrade", `{"mine":1}`: "not a kuberepro result", `{"schemaV`: "not a kuberepro result"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, resultsFile), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", content, err)
		}
	}
}

func TestASkippedCellStaysInTheColumnOfItsImport(t *testing.T) {
	ran, skipped := cell("a", Absent, Absent), cell("b", Skipped, "")
	ran.Versions, skipped.Versions = map[string]string{"kubeblocks": "0.9.2"}, map[string]string{"kubeblocks": "0.9.2"}
	ran.Artifacts = []Artifact{{Name: "kubeblocks", Version: "0.9.2", Source: "imported"}}
	if text := (Results{Cells: []Cell{ran, skipped}}).Terminal(200); strings.Count(text, "kubeblocks 0.9.2") != strings.Count(text, "kubeblocks 0.9.2 (imported)") {
		t.Error(text)
	}
}

func TestOnlyARunOfOneScenarioPrintsTheEvidenceThatWasExpected(t *testing.T) {
	expected, control, surprise := cell("a", Reproduced, Reproduced), cell(ControlVariant, Absent, ""), cell("b", Reproduced, Absent)
	expected.Reason, expected.NotRun = "as  ever", []string{"No container ran."}
	surprise.Scenario, surprise.Reason = "other", "it is back"
	one, several := Results{Cells: []Cell{expected, control}}.Terminal(80), Results{Cells: []Cell{expected, control, surprise}}.Terminal(80)
	for text, want := range map[string][2]bool{"as  ever": {true, false}, "demo/control": {true, false}, "No container ran.": {true, true}, "it is back": {false, true}} {
		if got := [2]bool{strings.Contains(one, text), strings.Contains(several, text)}; got != want {
			t.Errorf("%q: got %v; want %v, in\n%s\n%s", text, got, want, one, several)
		}
	}
}
