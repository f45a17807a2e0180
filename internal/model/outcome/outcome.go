// Package outcome is the one place where what a cell saw becomes its outcome.
package outcome

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kuberepro/kuberepro/reports"
)

// Observation is what a cell saw. The zero value, in which it saw nothing, is an error.
type Observation struct {
	// Healthy or Symptom is set once the judge has decided, and Evidence then says what it saw.
	Healthy           bool
	Symptom, Evidence string
	// Command is set in their place once a command of the user's has ended.
	Command *Command
	// Err is why there is no verdict, whatever the judge decided.
	Err error
}

// Command is the end of a command that was run in place of a scenario.
type Command struct {
	Passed bool
	// How is a sentence.
	How string
}

// obstacle is an error that is no failure of the harness.
type obstacle struct {
	error
	outcome reports.Outcome
}

func (o obstacle) Unwrap() error { return o.error }

// Undecided marks an error after which the cell cannot tell.
func Undecided(err error) error { return obstacle{err, reports.Inconclusive} }

// Skipped marks an error that says why the scenario does not apply.
func Skipped(err error) error { return obstacle{err, reports.Skipped} }

// Unavailable marks an error that says why a program cannot be had.
func Unavailable(err error) error { return obstacle{err, reports.Unavailable} }

// IsUndecided reports whether an error was marked by Undecided, and by nothing stronger.
func IsUndecided(err error) bool { return err != nil && cause(err).outcome == reports.Inconclusive }

// cause returns the outermost mark, unless an inner one says that the cell is skipped.
func cause(err error) obstacle {
	outer, marked := errors.AsType[obstacle](err)
	if !marked {
		return obstacle{err, reports.Error}
	}
	if inner := cause(outer.error); inner.outcome == reports.Skipped {
		return inner
	}
	return obstacle{err, outer.outcome}
}

// Outcome gives the outcome, the symptom if it was reproduced, and the reason.
func (o Observation) Outcome() (outcome reports.Outcome, symptom, reason string) {
	switch {
	case o.Err != nil:
		found := cause(o.Err)
		return found.outcome, "", found.Error()
	case o.Command != nil && o.Command.Passed:
		return reports.Passed, "", o.Evidence
	case o.Command != nil:
		return reports.Failed, "", o.Evidence
	case o.Symptom != "":
		return reports.Reproduced, o.Symptom, o.Evidence
	case o.Healthy:
		return reports.Absent, "", o.Evidence
	}
	return reports.Error, "", "the cell ended before it was judged"
}

// Is reports whether the observation has an outcome.
func (o Observation) Is(wanted reports.Outcome) bool {
	outcome, _, _ := o.Outcome()
	return outcome == wanted
}

// MarkError makes the outcome an error if err is set, and keeps what had been found in the reason.
func (o *Observation) MarkError(activity string, err error) {
	if err != nil {
		outcome, _, reason := o.Outcome()
		o.Err = fmt.Errorf("%s failed: %s (before that the cell was %s: %s)", activity, err.Error(), outcome, reason)
	}
}

// NoteUnsaved adds to the reason that a part of the evidence is missing, if err is set. The outcome stays as it is.
func (o *Observation) NoteUnsaved(part string, err error) {
	if err != nil {
		o.Note(fmt.Sprintf(" (%s could not be saved: %s)", part, strings.ReplaceAll(err.Error(), "\n", "; ")))
	}
}

// Note adds a text to the reason. The outcome stays as it is.
func (o *Observation) Note(note string) {
	o.Evidence += note
	if o.Err != nil {
		o.Err = fmt.Errorf("%w%s", o.Err, note)
	}
}

// OfControl is the observation of a control, whose symptom is no verdict.
func (o Observation) OfControl() Observation {
	if o.Is(reports.Reproduced) {
		o.Err = Undecided(fmt.Errorf("the control shows the symptom %s without the trigger: %s", o.Symptom, o.Evidence))
	}
	return o
}

// ControlObstacle says why the variants of a control that has ended cannot be judged, or returns nil.
func ControlObstacle(control reports.Cell) error {
	switch control.Outcome {
	case reports.Absent:
		return nil
	case reports.Skipped:
		return Skipped(errors.New("its control was skipped: " + control.Reason))
	}
	firstLine, _, _ := strings.Cut(control.Reason, "\n")
	return Undecided(fmt.Errorf("not judged, because its control ended as %s: %s", control.Outcome, firstLine))
}

// Describe gives a cell's outcome with its symptom.
func Describe(cell reports.Cell) string {
	if cell.Symptom == "" {
		return string(cell.Outcome)
	}
	return fmt.Sprintf("%s (%s)", cell.Outcome, cell.Symptom)
}
