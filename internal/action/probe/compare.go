package probe

import (
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file holds the checks on the state in which a sequence ends.

// strictness says what two sequences must agree on.
type strictness int

const (
	// outline is which objects there are, and how the custom ones are doing.
	outline strictness = iota
	// fields is also what the operator has written, apart from what holds data or has run once.
	fields
	// everything is for two sequences with the same input.
	everything
)

var badNews = regexp.MustCompile(`(?i)degraded|fail|error|stalled`)

// isUnmetAnyway is true of a condition that the expected state does not meet either, as when it takes a running application.
func (d difference) isUnmetAnyway() bool {
	if d.distance() != 2 || d.path[1] != ".conditions" {
		return false
	}
	if badNews.MatchString(d.path[2]) {
		return d.got != "True"
	}
	return d.want != "True"
}

// causeOf takes all the changes of input that leave one kind of object untouched for one bug.
func (seq *sequence) causeOf(d difference, answer []*timeline.Event, level strictness, check string) string {
	wrote := func(event *timeline.Event) bool {
		return byOperator(event) && targetOf(event) == d.target && event.Subresource == "" && event.HasEffect()
	}
	if seq.checksComplaints && check == dependsOnIt && d.distance() == 1 && !slices.ContainsFunc(answer, wrote) {
		return "a change does not reach " + d.Kind
	}
	// What follows from an input must not hide what follows from a fault.
	return map[bool]string{true: "after a fault: "}[level == everything && d.distance() == 1] + d.place()
}

func (seq *sequence) differences(want *checkpoint, level strictness, cause func(difference) string) []difference {
	return slices.DeleteFunc(seq.settled.state.differences(want.state), func(d difference) bool {
		_, isCount := d.got.(int)
		lasting := d.Kind == claims || d.Kind == jobs || d.path == nil && (d.Kind == secrets && d.got != nil || isCount)
		return d.isUnmetAnyway() || seq.baseline.varies[d.place()] || seq.isClaimed(cause(d)) || level < everything && lasting || level == outline && d.distance() == 1
	})
}

// expect raises a candidate only for what a touch and a longer wait do not mend, since quiet is not converged.
func (seq *sequence) expect(want *checkpoint, level strictness, check string) *sequence {
	if seq.err != nil {
		return seq
	}
	answer := seq.settled.events
	cause := func(d difference) string { return seq.causeOf(d, answer, level, check) }
	if len(seq.differences(want, level, cause)) == 0 {
		return seq
	}
	if seq.take(touching(seq.subject)).settleFor(2*seq.baseline.quiet).err != nil {
		return seq
	}
	found := seq.differences(want, level, cause)
	if len(found) == 0 {
		return seq
	}
	if said := seq.furtherCondition(want); said != "" {
		seq.err = skipReason("the status answers the change with " + said)
		return seq
	}
	first := found[0]
	a := &candidate{
		check: check, exact: first.distance() == 1, kind: first.Kind, sentence: first.String(), symptom: first.condition(first.got), healthy: first.condition(first.want),
		steps: slices.Clone(seq.steps), control: slices.Concat(want.steps, seq.steps[len(seq.steps)-2:]),
	}
	if first.want != nil {
		a.check = dependsOnIt
	}
	for _, d := range found {
		if d.distance() == first.distance() && !slices.Contains(a.causes, cause(d)) {
			a.causes = append(a.causes, cause(d))
		}
	}
	seq.err = a
	return seq
}

// furtherCondition finds one with which the operator may say that it has not carried out a change of input.
func (seq *sequence) furtherCondition(want *checkpoint) string {
	for _, d := range seq.settled.state.differences(want.state) {
		if seq.checksComplaints && d.target == seq.subject && d.distance() == 2 && d.path[1] == ".conditions" && d.got == "True" && d.want != "True" {
			return d.path[2][1:]
		}
	}
	return ""
}
