package mutation

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
	"github.com/kuberepro/kuberepro/scenarios"
)

var update = flag.Bool("update", false, "rewrite testdata/tally.txt")

const (
	refused      = "refused"
	needsCluster = "left to a real cluster"
	equivalent   = "no change to the recorded variant"
)

// fates counts mutants by what became of them, and lists those that would let a healthy cluster pass.
type fates struct {
	sync.Mutex
	counts    map[string]int
	unnoticed []string
}

func TestNoMutantIsAbsent(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.json.gz")
	all := &fates{counts: map[string]int{}}
	t.Run("on", func(t *testing.T) {
		for _, file := range files {
			t.Run(filepath.Base(file), func(t *testing.T) {
				t.Parallel()
				judgeMutants(t, file, all)
			})
		}
	})
	judged := all.counts[refused] + all.counts[string(reports.Inconclusive)] + all.counts[string(reports.Reproduced)]
	if judged < 300 {
		t.Errorf("only %d mutants were judged", judged)
	}
	slices.Sort(all.unnoticed)
	tally := fmt.Sprintf("judged: %d\n", judged)
	for _, fate := range []string{refused, string(reports.Inconclusive), string(reports.Reproduced), string(reports.Absent), needsCluster, equivalent} {
		tally += fmt.Sprintf("%s: %d\n", fate, all.counts[fate])
	}
	tally += fmt.Sprintf("\nOf %d mistakes in a sign that load, these would go unnoticed on a healthy cluster:\n%s\n", all.counts["signs"], strings.Join(all.unnoticed, "\n"))
	if *update {
		must(t, os.WriteFile("testdata/tally.txt", []byte(tally), 0o644))
	}
	if recorded, _ := os.ReadFile("testdata/tally.txt"); string(recorded) != tally {
		t.Errorf("the tally has changed; if that is right, run this test with -update, and correct docs/measurements.md:\n%s", tally)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func judgeMutants(t *testing.T, file string, all *fates) {
	recording, err := Read(file)
	must(t, err)
	folder, err := fs.Sub(scenarios.Files(), recording.Scenario)
	must(t, err)
	original, err := scenario.Load(scenario.Source{Files: folder, Label: recording.Scenario}, step.Verbs())
	must(t, err)
	script, control, err := recording.Scripts(original)
	must(t, err)
	if outcome, err := recording.Bug.Judge(script, recording.Control); outcome != reports.Reproduced {
		t.Fatalf("the scenario itself is %s (%v); record it again with make mutants-record", outcome, err)
	}
	healthy, err := recording.Control.Judge(control, nil)
	must(t, err)
	versions, err := recording.Parsed()
	must(t, err)
	mutants, err := Mutants(original.Files(), original.Subfolder(recording.Variant, versions))
	must(t, err)
	for _, mutant := range mutants {
		fate, ownControl := fateOf(t, recording, mutant, script)
		if fate == string(reports.Absent) {
			t.Errorf("%s is absent", mutant)
		}
		all.Lock()
		all.counts[fate]++
		if ownControl != nil && healthy == reports.Absent && conditions(ownControl) != conditions(control) {
			all.counts["signs"]++
			if outcome, _ := recording.Control.Judge(ownControl, nil); outcome == reports.Absent {
				all.unnoticed = append(all.unnoticed, recording.Scenario+": "+mutant.String())
			}
		}
		all.Unlock()
	}
}

// conditions is equal for scripts that are judged by the same conditions.
func conditions(script *scenario.Script) string {
	conditions := []string{script.Judge.Healthy.CEL}
	for _, symptom := range script.Judge.Symptoms {
		conditions = append(conditions, symptom.CEL)
	}
	return strings.Join(conditions, "\n")
}

// preconditions is equal for scripts that require the same.
func preconditions(script *scenario.Script) string {
	var conditions []string
	for _, step := range script.Steps {
		if step.Require != nil {
			conditions = append(conditions, step.Require.CEL)
		}
	}
	return strings.Join(conditions, "\n")
}

func fateOf(t *testing.T, recording Recording, mutant Mutant, original *scenario.Script) (fate string, control *scenario.Script) {
	loaded, err := Load(mutant.Files)
	if err != nil {
		return refused, nil
	}
	script, control, err := recording.Scripts(loaded)
	if err != nil {
		return refused, nil
	}
	if len(lint.TriggerProblems(loaded, recording.Variant, script, control)) > 0 {
		return string(reports.Inconclusive), nil
	}
	if sent(script) != sent(original) {
		return needsCluster, nil
	}
	if conditions(script) == conditions(original) && preconditions(script) == preconditions(original) {
		return equivalent, nil
	}
	outcome, err := recording.Bug.Judge(script, recording.Control)
	must(t, err)
	return string(outcome), control
}

// sent leaves out the preconditions. Whether they hold or not, the recording shows the most that can follow.
func sent(script *scenario.Script) string {
	copied := *script
	copied.Steps = slices.DeleteFunc(slices.Clone(script.Steps), func(step scenario.Step) bool { return step.Require != nil })
	return copied.Actions()
}
