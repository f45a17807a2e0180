// Package judge decides between a bug and healthy behaviour from a series of observations.
// It does no input or output and has no clock of its own.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/harness/internal/scenario"
)

// A slow machine stretches the control, and the windows stretch with it.
const (
	holdPerPace     = 1.5
	patiencePerPace = 5
)

// Reading is one sign at one moment.
type Reading struct {
	True bool
	// Count is the value of the sign's Rising expression.
	Count int64
	// Err is why the sign could not be evaluated. Such a sign is not true.
	Err error
	// Unreadable is set when nothing can be said of the sign at all. No other sign counts meanwhile.
	Unreadable bool
}

// Judge follows every sign over time.
type Judge struct {
	// signs[0] is the healthy one.
	signs    []track
	deadline time.Time
}

type track struct {
	scenario.Sign
	last Reading
	// since is when the present stretch of being true, unopposed, began.
	since time.Time
	// countAfterHold is set once the hold is over.
	countAfterHold *int64
	everTrue       bool
	// notBefore is the earliest moment at which the sign can settle.
	notBefore time.Time
}

// Decision names the sign that settled a cell.
type Decision struct {
	Sign    scenario.Sign
	Healthy bool
	// Since is when the sign became true for good.
	Since time.Time
}

// Patience stretches a time limit by the pace, which is how long the control took to become healthy.
func Patience(limit, pace time.Duration) time.Duration { return max(limit, patiencePerPace*pace) }

// New starts judging a cell that took its first step at started.
func New(rules scenario.Judge, pace time.Duration, started, now time.Time) *Judge {
	j := &Judge{}
	stretched := time.Duration(holdPerPace * float64(pace))
	var longest time.Duration
	for _, sign := range append([]scenario.Sign{rules.Healthy}, rules.Symptoms...) {
		if sign.Hold > 0 {
			sign.Hold = max(sign.Hold, stretched)
		}
		longest = max(longest, sign.Hold)
		j.signs = append(j.signs, track{Sign: sign})
	}
	// Until the control would have been healthy, a symptom may be a state that every run passes through.
	for i := range j.signs[1:] {
		j.signs[i+1].notBefore = started.Add(stretched)
	}
	j.deadline = now.Add(Patience(rules.Within, pace) + longest)
	return j
}

// Observe reads every sign, and returns a decision as soon as there is one.
// While healthy behaviour and a symptom are both seen, neither counts.
func (j *Judge) Observe(now time.Time, read func(scenario.Sign) Reading) (Decision, bool) {
	for i := range j.signs {
		j.signs[i].last = read(j.signs[i].Sign)
	}
	opposed := j.contradiction() || slices.ContainsFunc(j.signs, func(t track) bool { return t.last.Unreadable })
	for i := range j.signs {
		sign := &j.signs[i]
		if sign.advance(now, opposed) {
			return Decision{Sign: sign.Sign, Healthy: i == 0, Since: sign.since}, true
		}
	}
	return Decision{}, false
}

func (j *Judge) contradiction() bool {
	return j.signs[0].last.True && slices.ContainsFunc(j.signs[1:], func(t track) bool { return t.last.True })
}

func (t *track) advance(now time.Time, opposed bool) (settled bool) {
	t.everTrue = t.everTrue || t.last.True
	if !t.last.True || opposed {
		t.since, t.countAfterHold = time.Time{}, nil
		return false
	}
	if t.since.IsZero() {
		t.since = now
	}
	if now.Before(t.holdEnd()) {
		return false
	}
	if t.countAfterHold == nil {
		t.countAfterHold = new(t.last.Count)
	}
	return t.Rising == "" || t.last.Count > *t.countAfterHold
}

func (t *track) holdEnd() time.Time {
	if end := t.since.Add(t.Hold); end.After(t.notBefore) {
		return end
	}
	return t.notBefore
}

// Expired reports whether it is time to give up.
func (j *Judge) Expired(now time.Time) bool { return !now.Before(j.deadline) }

// NextLook is the next moment at which time alone can change the answer.
func (j *Judge) NextLook() time.Time {
	next := j.deadline
	for _, sign := range j.signs {
		if end := sign.holdEnd(); !sign.since.IsZero() && sign.countAfterHold == nil && end.Before(next) {
			next = end
		}
	}
	return next
}

// Undecided says where each sign stands.
func (j *Judge) Undecided() string {
	if j.contradiction() {
		return "healthy behaviour and a symptom were both seen; make the scenario's conditions exclude each other"
	}
	for _, sign := range j.signs {
		if sign.last.Unreadable {
			return fmt.Sprintf("the condition for %s cannot be evaluated: %v", sign.Name, sign.last.Err)
		}
	}
	states := make([]string, len(j.signs))
	for i, sign := range j.signs {
		state := "never true"
		switch {
		case sign.countAfterHold != nil:
			state = "true, but its count stopped rising"
		case sign.last.True:
			state = fmt.Sprintf("true for less than %s", sign.Hold.Round(time.Second))
		case sign.last.Err != nil:
			state = sign.last.Err.Error()
		case sign.everTrue:
			state = "true only for a while"
		}
		states[i] = sign.Name + ": " + state
	}
	return "neither healthy behaviour nor a symptom was seen in time (" + strings.Join(states, "; ") + ")"
}
