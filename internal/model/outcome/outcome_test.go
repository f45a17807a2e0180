package outcome

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/kuberepro/kuberepro/reports"
)

func summary(o Observation) string {
	outcome, symptom, reason := o.Outcome()
	return Describe(reports.Cell{Outcome: outcome, Symptom: symptom}) + ": " + reason
}

func TestWhatACellSawBecomesItsOutcome(t *testing.T) {
	why := errors.New("why")
	loop := Observation{Symptom: "loop", Evidence: "seen"}
	healthy := Observation{Healthy: true, Evidence: "seen"}
	for _, row := range []struct {
		seen Observation
		want string
	}{
		{Observation{}, "error: the cell ended before it was judged"},
		{healthy, "absent: seen"},
		{loop, "reproduced (loop): seen"},
		{Observation{Healthy: true, Symptom: "loop", Evidence: "seen"}, "reproduced (loop): seen"},
		{Observation{Symptom: "loop", Err: why}, "error: why"},
		{Observation{Healthy: true, Err: Undecided(why)}, "inconclusive: why"},
		{Observation{Err: fmt.Errorf("step 1: %w", Unavailable(why))}, "unavailable: step 1: why"},
		{Observation{Err: Undecided(Unavailable(why))}, "inconclusive: why"},
		{Observation{Err: Undecided(Skipped(why))}, "skipped: why"},
		{healthy.OfControl(), "absent: seen"},
		{loop.OfControl(), "inconclusive: the control shows the symptom loop without the trigger: seen"},
	} {
		if got := summary(row.seen); got != row.want {
			t.Errorf("got %q, want %q", got, row.want)
		}
		if IsUndecided(row.seen.Err) != row.seen.Is(reports.Inconclusive) {
			t.Errorf("IsUndecided disagrees with %q", row.want)
		}
	}
}

func TestALateFailureIsAnErrorThatKeepsTheVerdictInItsReason(t *testing.T) {
	seen := Observation{Symptom: "loop", Evidence: "seen"}
	seen.MarkError("stopping", nil)
	seen.MarkError("saving", Skipped(io.EOF))
	if got := summary(seen); got != "error: saving failed: EOF (before that the cell was reproduced: seen)" {
		t.Error(got)
	}
}

func TestOnlyAHealthyControlLetsItsVariantsBeJudged(t *testing.T) {
	for control, want := range map[reports.Outcome]string{
		reports.Absent:       "reproduced (loop): seen",
		reports.Skipped:      "skipped: its control was skipped: one\ntwo",
		reports.Error:        "inconclusive: not judged, because its control ended as error: one",
		reports.Inconclusive: "inconclusive: not judged, because its control ended as inconclusive: one",
	} {
		seen := Observation{Symptom: "loop", Evidence: "seen", Err: ControlObstacle(reports.Cell{Outcome: control, Reason: "one\ntwo"})}
		if got := summary(seen); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUnsavedEvidenceIsNotedAndChangesNoOutcome(t *testing.T) {
	for _, seen := range []Observation{{Symptom: "loop", Evidence: "seen"}, {Healthy: true, Evidence: "seen"}, {Err: Undecided(io.ErrNoProgress)}, {Err: Skipped(io.ErrNoProgress)}} {
		want, _, before := seen.Outcome()
		seen.NoteUnsaved("the timeline", nil)
		seen.NoteUnsaved("some objects", io.EOF)
		if got, _, reason := seen.Outcome(); got != want || reason != before+" (some objects could not be saved: EOF)" {
			t.Errorf("%s became %s: %s", want, got, reason)
		}
	}
}
