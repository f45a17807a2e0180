// Package cases_test runs small scenarios that once gave a wrong verdict, on real clusters. Each folder of testdata
// has an expected.txt, with a line for each variant: its name, its outcome, and a pattern for its reason.
// A line that starts with "lint" has a pattern for a warning.
package cases_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

type expectation struct {
	folder, variant, outcome string
	reason                   *regexp.Regexp
}

func expectations(t *testing.T) (all []expectation) {
	files, _ := filepath.Glob("testdata/*/expected.txt")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			next := expectation{folder: filepath.Dir(file)}
			next.variant, line, _ = strings.Cut(strings.TrimSpace(line), " ")
			if next.variant != "lint" {
				next.outcome, line, _ = strings.Cut(line, " ")
			}
			next.reason = regexp.MustCompile(line)
			all = append(all, next)
		}
	}
	if len(all) == 0 {
		t.Fatal("there are no cases")
	}
	return all
}

func TestLintNamesWhatNeedsNoCluster(t *testing.T) {
	wanted := map[string][]*regexp.Regexp{}
	for _, e := range expectations(t) {
		if e.variant == "lint" {
			wanted[e.folder] = append(wanted[e.folder], e.reason)
		} else if wanted[e.folder] == nil {
			wanted[e.folder] = nil
		}
	}
	for folder, patterns := range wanted {
		problems := slices.DeleteFunc(harness.Lint("./"+folder), func(p harness.Problem) bool { return strings.Contains(p.Message, "there is no control") })
		if len(patterns) == 0 && len(problems) > 0 {
			t.Errorf("%s: %v", folder, problems)
		}
		for _, pattern := range patterns {
			if !slices.ContainsFunc(problems, func(p harness.Problem) bool { return p.Warning && pattern.MatchString(p.Message) }) {
				t.Errorf("%s: no warning matches %s: %v", folder, pattern, problems)
			}
		}
	}
}

func run(t *testing.T, selection harness.Selection) []reports.Cell {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	plan, err := harness.NewPlan(t.Context(), selection)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := harness.NewRunner(plan, harness.Options{Out: t.ArtifactDir()})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(runner.Run(t.Context()), runner.Close()); err != nil {
		t.Fatal(err)
	}
	return runner.Results().Cells
}

func TestABugThatBreaksTheSavingOfEvidenceKeepsItsVerdict(t *testing.T) {
	cells := run(t, harness.Selection{Scenarios: []string{"./testdata/evidence-cannot-be-saved"}, Profile: "packages", With: []string{"kubernetes=1.30.3"}})
	if cell := cells[len(cells)-1]; cell.Outcome != reports.Reproduced || !strings.Contains(cell.Reason, "some objects could not be saved: trays") {
		t.Errorf("it is %s: %s", cell.Outcome, cell.Reason)
	}
}

func TestOutcomes(t *testing.T) {
	wanted := slices.DeleteFunc(expectations(t), func(e expectation) bool { return e.variant == "lint" })
	selection := harness.Selection{Profile: "packages", With: []string{"provider-kubernetes=3.0.1"}}
	for _, e := range wanted {
		selection.Scenarios = append(selection.Scenarios, "./"+e.folder)
	}
	selection.Scenarios = slices.Compact(selection.Scenarios)
	cells := run(t, selection)
	for _, e := range wanted {
		at := slices.IndexFunc(cells, func(c reports.Cell) bool { return c.Scenario == filepath.Base(e.folder) && c.Variant == e.variant })
		if at < 0 {
			t.Errorf("%s has no variant %s, or another name", e.folder, e.variant)
		} else if cell := cells[at]; string(cell.Outcome) != e.outcome || !e.reason.MatchString(cell.Reason) {
			t.Errorf("%s %s is %s: %s\nwant %s: %s", e.folder, e.variant, cell.Outcome, cell.Reason, e.outcome, e.reason)
		}
	}
}
