package probe

import (
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file compares the state in which a sequence has settled with the one that was expected.

// strictness says what two states must agree on.
type strictness int

const (
	// sameObjects compares which objects exist, and the phase and conditions of custom resources.
	sameObjects strictness = iota
	// sameFields also compares what the operator has written, apart from claims, Jobs and further Secrets.
	sameFields
	// identical compares those too. It is for two sequences with the same input.
	identical
)

// negativeCondition matches the types of condition for which True is the bad state.
var negativeCondition = regexp.MustCompile(`(?i)degraded|fail|error|stalled`)

func (d difference) isCondition() bool { return d.part() == inStatus && d.path[1] == ".conditions" }

// isNoWorse is true of a condition that is no worse than expected, such as one that needs a running application in both states.
func (d difference) isNoWorse() bool {
	if d.isCondition() && negativeCondition.MatchString(d.path[2]) {
		return d.got != "True"
	}
	return d.isCondition() && d.want != "True"
}

// counts reports whether a difference matters at a level of strictness.
func (d difference) counts(level strictness) bool {
	_, isCount := d.got.(int)
	mayOutlast := d.Kind == claims || d.Kind == jobs || d.path == nil && (d.Kind == secrets && d.got != nil || isCount)
	return !d.isNoWorse() && (level == identical || !mayOutlast) && (level > sameObjects || d.part() != inContent)
}

// causeOf names the bug behind a difference, so that it is reported once. writes are those since the trigger.
func (seq *sequence) causeOf(d difference, writes []*timeline.Event, level strictness, check string) string {
	touched := slices.ContainsFunc(writes, func(event *timeline.Event) bool {
		return byOperator(event) && targetOf(event.Key) == d.target && event.Subresource == "" && event.HasEffect()
	})
	switch {
	case d.part() == inContent && seq.mayBeInvalid && check == differs && !touched:
		// Whichever field of the input was changed, it is one bug that the operator does not update this kind.
		return "a change does not reach " + d.Kind
	case d.part() == inContent && level == identical:
		return "after a fault: " + d.place()
	}
	return d.place()
}

// expect sets a candidate if the state differs from want, and still does after the resource has been touched and has settled again.
func (seq *sequence) expect(want *checkpoint, level strictness, check string) *sequence {
	if seq.err != nil {
		return seq
	}
	writes := seq.settled.events
	cause := func(d difference) string { return seq.causeOf(d, writes, level, check) }
	differences := func() []difference {
		return filter(seq.settled.state.differences(want.state), func(d difference) bool {
			return d.counts(level) && !seq.baseline.varies[d.place()] && !seq.isReported(cause(d))
		})
	}
	if len(differences()) == 0 || seq.take(touching(seq.subject)).settleFor(2*seq.baseline.quiet).err != nil {
		return seq
	}
	found := differences()
	if len(found) == 0 {
		return seq
	}
	// With a further condition, the operator may be saying that it has not carried out a change of input.
	for _, d := range seq.settled.state.differences(want.state) {
		if seq.mayBeInvalid && d.target == seq.subject && d.isCondition() && d.got == "True" {
			seq.err = skipReason("the status answers the change with " + d.path[2][1:])
			return seq
		}
	}
	first := found[0]
	c := &candidate{
		check: check, exact: first.part() == inContent, kind: first.Kind, sentence: first.String(), symptom: first.condition(first.got), healthy: first.condition(first.want),
		steps: slices.Clone(seq.steps), control: slices.Concat(want.steps, seq.steps[len(seq.steps)-2:]),
	}
	if first.want != nil {
		c.check = differs
	}
	for _, d := range found {
		if d.part() == first.part() && !slices.Contains(c.causes, cause(d)) {
			c.causes = append(c.causes, cause(d))
		}
	}
	seq.err = c
	return seq
}
