// Package judge decides between a bug and healthy behaviour from a series of observations.
// It does no input or output and has no clock of its own.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// A slow machine stretches the control, and the windows stretch with it.
const (
	holdPerPace     = 1.5
	patiencePerPace = 5
)

const (
	// AnswerTime is how long a cluster is given to come to rest after the last step.
	AnswerTime = 10 * time.Second
	// passingTime is how much longer than the control a variant may take to pass through the same state.
	passingTime = 10 * time.Second
	// askAgain is how often a cluster is checked while it has yet to react to the last step.
	askAgain = 100 * time.Millisecond
)

// Reading is one condition at one moment.
type Reading struct {
	True bool
	// Count is the value of the condition's Rising expression.
	Count int64
	// Err is why the condition could not be evaluated. Such a condition is not true.
	Err error
	// Unreadable is set when nothing can be said of the condition at all. No other condition counts meanwhile.
	Unreadable bool
	// Early is set while the controllers have not seen the last step.
	Early bool
}

// Sample holds the value of each condition at one moment.
type Sample struct {
	Time time.Time
	// Readings has healthy behaviour first, and then the symptoms in their order.
	Readings []Reading
	// Awaited, if set, says what the cluster has yet to do about the last step, or "". Healthy behaviour waits for that.
	Awaited func() string
}

// Judge follows every condition over time.
type Judge struct {
	// conditions[0] is the healthy one.
	conditions []track
	// paced is when the control would have been healthy, but no earlier than the start of judging.
	paced    time.Time
	deadline time.Time
	// answerBy is the earliest deadline once healthy behaviour has had to wait.
	answerBy time.Time
	awaited  string
	sampled  time.Time
}

// track is the state of one condition.
type track struct {
	scenario.Condition
	last Reading
	// since is when the present stretch of being true, unopposed, began.
	since time.Time
	// countAfterHold is set once the hold is over.
	countAfterHold *int64
	// notBefore is the earliest moment at which the condition can settle.
	notBefore time.Time
	transient
}

// Decision names the condition that settled a cell.
type Decision struct {
	Condition scenario.Condition
	Healthy   bool
	// Since is when the condition became true for good.
	Since time.Time
	// Passed is set for a symptom that came and went.
	Passed bool
}

// Patience stretches a time limit by the pace, which is how long the control took to become healthy.
func Patience(limit, pace time.Duration) time.Duration { return max(limit, patiencePerPace*pace) }

// New starts judging a cell that took its first step at started. That is the zero time if no condition can change.
func New(rules scenario.Judge, pace time.Duration, started, now time.Time) *Judge {
	j := &Judge{}
	stretched := time.Duration(holdPerPace * float64(pace))
	var longest time.Duration
	for _, cond := range rules.All() {
		own := cond.Hold
		if cond.Hold > 0 {
			cond.Hold = max(cond.Hold, stretched)
		}
		longest = max(longest, cond.Hold)
		j.conditions = append(j.conditions, track{Condition: cond, transient: transient{ownHold: own}})
	}
	// Until the control would have been healthy, a symptom may yet come, or be a state that every run passes through.
	j.conditions[0].notBefore = started.Add(pace)
	for i := range j.conditions[1:] {
		j.conditions[i+1].notBefore = started.Add(stretched)
	}
	j.paced = latest(now, started.Add(pace))
	j.deadline = now.Add(Patience(rules.Within, pace) + longest)
	j.answerBy = now.Add(AnswerTime + time.Second + longest)
	return j
}

// Decide takes the next sample, and returns a decision as soon as there is one.
// While healthy behaviour and a symptom are both seen, neither settles.
func (j *Judge) Decide(sample Sample) (Decision, bool) {
	now := sample.Time
	j.sampled, j.awaited = now, ""
	for i, reading := range sample.Readings {
		j.conditions[i].last = reading
		j.conditions[i].record(now, reading)
	}
	unreadable := slices.ContainsFunc(j.conditions, func(t track) bool { return t.last.Unreadable })
	healthy := j.conditions[0].advance(now, unreadable || j.contradiction())
	for i := range j.conditions[1:] {
		if cond := &j.conditions[i+1]; cond.advance(now, unreadable || j.contradiction()) {
			return Decision{Condition: cond.Condition, Since: cond.since}, true
		}
	}
	if passed, did := j.passed(); did && !unreadable && (healthy || j.Expired(now)) {
		return passed, true
	}
	if healthy && sample.Awaited != nil {
		j.awaited = sample.Awaited()
	}
	if j.awaited != "" {
		j.deadline = latest(j.deadline, j.answerBy)
	}
	return Decision{Condition: j.conditions[0].Condition, Healthy: true, Since: j.conditions[0].since}, healthy && j.awaited == ""
}

func (j *Judge) contradiction() bool {
	return j.conditions[0].last.True && slices.ContainsFunc(j.conditions[1:], func(t track) bool { return t.last.True })
}

// advance reports whether the condition has now been true for its hold, with no opposite condition true.
func (t *track) advance(now time.Time, opposed bool) (settled bool) {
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

func (t *track) holdEnd() time.Time { return latest(t.since.Add(t.Hold), t.notBefore) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Expired reports whether it is time to give up.
func (j *Judge) Expired(now time.Time) bool { return !now.Before(j.deadline) }

// NextSample is the next moment at which time alone can change the answer.
func (j *Judge) NextSample() time.Time {
	moments := []time.Time{j.deadline}
	if j.awaited != "" {
		moments = append(moments, j.sampled.Add(askAgain))
	}
	for _, cond := range j.conditions {
		if !cond.since.IsZero() && cond.countAfterHold == nil {
			moments = append(moments, cond.holdEnd())
		}
		if cond.countsIfGone && !cond.began.IsZero() && !cond.met() {
			moments = append(moments, cond.began.Add(cond.needed()))
		}
	}
	return slices.MinFunc(moments, time.Time.Compare)
}

// Undecided says where each condition stands.
func (j *Judge) Undecided() string {
	if j.contradiction() {
		return "healthy behaviour and a symptom were both seen; make the scenario's conditions exclude each other"
	}
	for _, cond := range j.conditions {
		if cond.last.Unreadable {
			return fmt.Sprintf("the condition for %s cannot be evaluated: %v", cond.Name, cond.last.Err)
		}
	}
	if j.awaited != "" {
		return "the healthy behaviour may be from before the last step, since " + j.awaited
	}
	states := make([]string, len(j.conditions))
	for i, cond := range j.conditions {
		state := "never true"
		switch {
		case cond.countAfterHold != nil:
			state = "true, but its count stopped rising"
		case cond.last.True:
			state = fmt.Sprintf("true for less than %s", cond.Hold.Round(time.Second))
		case cond.last.Err != nil:
			state = cond.last.Err.Error()
		case cond.ever:
			state = "true only for a while"
		}
		states[i] = cond.Name + ": " + state
	}
	return "neither healthy behaviour nor a symptom was seen in time (" + strings.Join(states, "; ") + ")"
}
