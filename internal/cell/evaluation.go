package cell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// evaluation is the state of a cell while its conditions are sampled and judged.
type evaluation struct {
	script   *scenario.Script
	observer *observe.Observer
	began    time.Time
	// control and pace are set once the control has ended.
	control summary
	pace    time.Duration
	// falseBefore names the symptoms that were false just before the last step.
	falseBefore  []string
	readsCluster bool
	// early is set until the controllers are known to have seen the last step.
	early bool
	// statements holds the sentence of each condition from when it was last true.
	statements map[conditionKey]statement
	// backlog holds the samples from while the control ran that next has yet to give.
	backlog []sample
	// sampled is the time of the last sample that next gave.
	sampled time.Time

	// failures holds why each condition could not be evaluated at the deciding sample.
	failures map[string]error
	matches  []judge.Match
}

// sample holds the value of each condition at one moment, and the text that results show for it.
type sample struct {
	judge.Sample
	// statements holds the sentences of those conditions that may have gone by the time that they decide.
	statements map[conditionKey]statement
	// unaudited is set when a condition was left open for lack of an audit log.
	unaudited error
	// state holds what was read, for the checks that follow a decision. It is nil where healthy behaviour cannot settle.
	state condition.Environment
}

func (e *evaluation) noteFalseSymptoms(ctx context.Context) error {
	if err := e.observer.Refresh(ctx); err != nil {
		return err
	}
	for _, cond := range e.script.Judge.Symptoms {
		if holds, _ := e.observer.Evaluator.Bool(ctx, cond.CEL); !holds {
			e.falseBefore = append(e.falseBefore, cond.Name)
		}
	}
	return nil
}

// judge samples the conditions until the judge decides or its time is up, and records the decision in the result.
func (r *run) judge(ctx context.Context) error {
	r.announce("judging")
	// Counts from the audit log must cover the steps before they are first read.
	if err := r.observer.Sync(ctx); err != nil {
		return err
	}
	e := &r.evaluation
	e.began = time.Now()
	e.readsCluster = lint.ReadsCluster(e.script)
	e.early = len(e.falseBefore) > 0
	e.statements = map[conditionKey]statement{}
	if err := e.sampleUntilControlEnds(ctx, r.Control); err != nil {
		return err
	}
	if err := r.steps.CheckWaits(e.pace); err != nil {
		return err
	}
	judging := e.newJudge(r.IsControl)
	defer func() { e.matches = judging.Matches() }()
	for by := e.began; ; by = judging.NextSample() {
		now, err := e.next(ctx, by)
		if err != nil {
			return err
		}
		if done, err := r.decide(ctx, judging, now); done || err != nil {
			return err
		}
	}
}

// next gives the oldest sample of the backlog, or else a new one after a change, and at the latest at a time.
// Whatever decides an outcome reads the samples through it, so it sees the same whether or not the control ran meanwhile.
func (e *evaluation) next(ctx context.Context, by time.Time) (now sample, err error) {
	if len(e.backlog) > 0 {
		now, e.backlog = e.backlog[0], e.backlog[1:]
	} else if err = e.observer.AwaitChange(ctx, by); err == nil {
		now, err = e.sample(ctx, false)
	}
	e.sampled = now.Time
	return now, err
}

// sampleUntilControlEnds fills the backlog while the control runs, since nothing can be decided before its pace is known.
func (e *evaluation) sampleUntilControlEnds(ctx context.Context, control *Control) (err error) {
	healthySince, events := time.Now(), 0
	pace, known := control.pace()
	for by := e.began; !known; by = time.Now().Add(observe.PollTime) {
		if err := e.observer.AwaitChange(ctx, by); err != nil {
			return err
		}
		now, err := e.sample(ctx, true)
		if err != nil {
			return err
		}
		if !now.Readings[0].True {
			healthySince = now.Time
		}
		// The judge will ask about this moment when it is past, and only if healthy behaviour has met its hold.
		held := now.Readings[0].True && now.Time.Sub(healthySince) >= e.script.Judge.Healthy.Hold
		awaited := ""
		if held && now.Awaited != nil {
			awaited = now.Awaited()
		}
		now.Awaited = func() string { return awaited }
		before := events
		events = len(e.observer.Events())
		if !held || awaited != "" {
			now.state = nil
		} else if last := len(e.backlog) - 1; last >= 0 && events == before && e.backlog[last].state != nil {
			now.state = e.backlog[last].state // Nothing has changed, and one copy saves memory.
		}
		e.backlog = append(e.backlog, now)
		pace, known = control.pace()
	}
	e.pace = pace
	e.control, err = control.summary()
	return err
}

// newJudge returns a judge that knows which symptoms the control shows. One that it never showed counts even if it goes again,
// provided that it was false before the last step and that the control took the last steps too.
func (e *evaluation) newJudge(isControl bool) *judge.Judge {
	var started time.Time
	if e.readsCluster {
		started = e.observer.FirstStep
	}
	judging := judge.New(e.script.Judge, e.pace, started, e.began)
	lastSteps := e.script.Steps[max(0, e.script.LastAction()):]
	sameSteps := !slices.ContainsFunc(lastSteps, func(step scenario.Step) bool { return !slices.Contains(e.control.Steps, step.Index) })
	for _, symptom := range e.script.Judge.Symptoms {
		switch {
		case e.readsCluster && isControl || slices.Contains(e.control.Symptoms, symptom.Name):
			judging.AllowForControl(symptom.Name)
		case sameSteps && slices.Contains(e.falseBefore, symptom.Name):
			judging.CountTransient(symptom.Name)
		}
	}
	return judging
}

// sample evaluates every condition now. For a sample that is kept in the backlog, it also describes each that is true.
func (e *evaluation) sample(ctx context.Context, kept bool) (sample, error) {
	e.early = e.early && e.observer.Awaited(ctx, false) != ""
	// The time is taken first, so that a hold is over only if the condition was read after its end.
	now := sample{Sample: judge.Sample{Time: time.Now()}, statements: map[conditionKey]statement{}}
	if e.readsCluster {
		now.Awaited = func() string { return e.observer.Awaited(ctx, time.Since(e.began) < judge.AnswerTime) }
	}
	now.state = e.observer.Environment(ctx)
	e.observer.Evaluator.Observe(now.state)
	if err := e.observer.CatchUp(); err != nil {
		return now, err
	}
	for i, cond := range e.script.Judge.All() {
		reading := e.read(ctx, cond)
		switch {
		case errors.Is(reading.Err, condition.ErrTooCostly):
			return now, outcome.Undecided(cond.Place.Errorf("%w", reading.Err))
		case errors.Is(reading.Err, timeline.ErrNoAuditLog):
			now.unaudited = fmt.Errorf("nothing that was seen rules out %s, but it cannot be confirmed: %w", cond.Name, reading.Err)
			reading.Unreadable = true
		case reading.True && (kept || i > 0 && slices.Contains(e.falseBefore, cond.Name)):
			now.statements[keyOf(cond)] = e.describe(ctx, cond)
		}
		now.Readings = append(now.Readings, reading)
	}
	return now, nil
}

func (e *evaluation) read(ctx context.Context, cond scenario.Condition) judge.Reading {
	e.observer.Misnamed = nil
	reading := judge.Reading{Early: e.early}
	reading.True, reading.Err = e.observer.Evaluator.Bool(ctx, cond.CEL)
	if reading.True && cond.Rising != "" {
		reading.Count, reading.Err = e.observer.Evaluator.Int(ctx, cond.Rising)
		reading.True = reading.Err == nil
	}
	if e.observer.Misnamed != nil {
		return judge.Reading{Err: e.observer.Misnamed, Unreadable: true}
	}
	return reading
}

// decide gives one sample to the judge, and records a decision in the result. It returns an error if the time is up without one.
func (r *run) decide(ctx context.Context, judging *judge.Judge, now sample) (done bool, _ error) {
	e := &r.evaluation
	maps.Copy(e.statements, now.statements)
	e.failures = map[string]error{}
	for i, cond := range e.script.Judge.All() {
		e.failures[cond.Name] = now.Readings[i].Err
	}
	decision, decided := judging.Decide(now.Sample)
	switch {
	case decided:
		if now.state != nil {
			e.observer.Evaluator.Observe(now.state)
		}
		r.observer.Step(now.Time, "saw "+decision.Condition.Name, timeline.Decided)
		r.result.Pace = decision.Since.Sub(r.observer.FirstStep)
		r.result.Healthy = decision.Healthy
		r.result.Evidence = r.evidenceOf(ctx, judging, decision, now)
		if !decision.Healthy {
			r.result.Symptom = decision.Condition.Name
		}
	case judging.Expired(now.Time) && now.unaudited != nil:
		return false, outcome.Skipped(now.unaudited)
	case judging.Expired(now.Time):
		return false, outcome.Undecided(errors.New(judging.Undecided() + e.explainAll(ctx)))
	}
	return decided, nil
}

// conditionKey identifies a condition. It leaves out the hold, which the judge stretches.
type conditionKey struct{ name, source string }

func keyOf(cond scenario.Condition) conditionKey { return conditionKey{cond.Name, cond.CEL} }

func brief(duration time.Duration) time.Duration { return duration.Round(10 * time.Millisecond) }
