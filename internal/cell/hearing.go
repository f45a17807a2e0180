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

// hearing is one judging of a script.
type hearing struct {
	script   *scenario.Script
	observer *observe.Observer
	began    time.Time
	// control and pace are set once the control has ended.
	control trace
	pace    time.Duration
	// fresh names the symptoms that were false when the cell was left to itself.
	fresh        []string
	readsCluster bool
	// early is set until the controllers are known to have seen the last step.
	early bool
	// said holds the sentence of each sign from when it was last true.
	said      map[signKey]statement
	explainer *condition.Explainer
	// backlog holds the looks from while the control ran that next has yet to give.
	backlog []look
	// looked is the time of the last look that next gave.
	looked time.Time

	// failures holds why each sign could not be evaluated at the deciding look.
	failures  map[string]error
	sightings []judge.Sighting
}

// look is one look with what the judge does not need.
type look struct {
	judge.Look
	// said holds the sentences of those signs that may have gone by the time that they decide.
	said map[signKey]statement
	// unaudited is set when a sign was left open for lack of an audit log.
	unaudited error
	// state holds what was read, for the checks that follow a decision. It is nil where healthy behaviour cannot settle.
	state condition.Environment
}

func (h *hearing) signs() []scenario.Sign {
	return append([]scenario.Sign{h.script.Judge.Healthy}, h.script.Judge.Symptoms...)
}

func (h *hearing) noteFresh(ctx context.Context) error {
	if err := h.observer.Look(ctx); err != nil {
		return err
	}
	for _, sign := range h.script.Judge.Symptoms {
		if !h.observer.Holds(ctx, sign.CEL) {
			h.fresh = append(h.fresh, sign.Name)
		}
	}
	return nil
}

func (r *run) judge(ctx context.Context) error {
	r.announce("judging")
	// Counts from the audit log must cover the steps before they are first read.
	if err := r.observer.Sync(ctx); err != nil {
		return err
	}
	h := &r.hearing
	h.began = time.Now()
	h.readsCluster = lint.ReadsCluster(h.script)
	h.early = len(h.fresh) > 0
	h.explainer = condition.NewExplainer(h.observer.Evaluator)
	h.said = map[signKey]statement{}
	if err := h.watchBeside(ctx, r.Control); err != nil {
		return err
	}
	if err := r.steps.CheckWaits(h.pace); err != nil {
		return err
	}
	judging := h.newJudge(r.IsControl)
	defer func() { h.sightings = judging.Sightings() }()
	for by := h.began; ; by = judging.NextLook() {
		now, err := h.next(ctx, by)
		if err != nil {
			return err
		}
		if done, err := r.weigh(ctx, judging, now); done || err != nil {
			return err
		}
	}
}

// next gives the oldest look of the backlog, or else a new one after a change, and at the latest at a time.
// Whatever decides an outcome reads the looks through it, so it sees the same whether or not the control ran meanwhile.
func (h *hearing) next(ctx context.Context, by time.Time) (now look, err error) {
	if len(h.backlog) > 0 {
		now, h.backlog = h.backlog[0], h.backlog[1:]
	} else if err = h.observer.AwaitChange(ctx, by); err == nil {
		now, err = h.look(ctx, false)
	}
	h.looked = now.Time
	return now, err
}

// watchBeside fills the backlog until the control has ended, since nothing can be decided before.
func (h *hearing) watchBeside(ctx context.Context, control *Control) (err error) {
	healthySince, events := time.Now(), 0
	pace, known := control.pace()
	for by := h.began; !known; by = time.Now().Add(observe.PollTime) {
		if err := h.observer.AwaitChange(ctx, by); err != nil {
			return err
		}
		now, err := h.look(ctx, true)
		if err != nil {
			return err
		}
		if !now.Readings[0].True {
			healthySince = now.Time
		}
		// The judge will ask about this moment when it is past, and only if healthy behaviour has met its hold.
		held := now.Readings[0].True && now.Time.Sub(healthySince) >= h.script.Judge.Healthy.Hold
		awaited := ""
		if held && now.Awaited != nil {
			awaited = now.Awaited()
		}
		now.Awaited = func() string { return awaited }
		before := events
		events = len(h.observer.Events())
		if !held || awaited != "" {
			now.state = nil
		} else if last := len(h.backlog) - 1; last >= 0 && events == before && h.backlog[last].state != nil {
			now.state = h.backlog[last].state // Nothing has changed, and one copy saves memory.
		}
		h.backlog = append(h.backlog, now)
		pace, known = control.pace()
	}
	h.pace = pace
	h.control, err = control.trace()
	return err
}

// newJudge tells the judge which symptoms the control shows. One that it never showed counts even if it goes again,
// provided that it is fresh and that the control took the last steps too.
func (h *hearing) newJudge(isControl bool) *judge.Judge {
	var started time.Time
	if h.readsCluster {
		started = h.observer.FirstStep
	}
	judging := judge.New(h.script.Judge, h.pace, started, h.began)
	lastSteps := h.script.Steps[max(0, h.script.LastAction()):]
	sameSteps := !slices.ContainsFunc(lastSteps, func(step scenario.Step) bool { return !slices.Contains(h.control.Steps, step.Index) })
	for _, symptom := range h.script.Judge.Symptoms {
		switch {
		case h.readsCluster && isControl || slices.Contains(h.control.Symptoms, symptom.Name):
			judging.Share(symptom.Name)
		case sameSteps && slices.Contains(h.fresh, symptom.Name):
			judging.Tell(symptom.Name)
		}
	}
	return judging
}

// look reads every sign. For a look that is kept, it also words each that is true.
func (h *hearing) look(ctx context.Context, kept bool) (look, error) {
	h.early = h.early && h.observer.Awaited(ctx, false) != ""
	// The time is taken first, so that a hold is over only if the sign was read after its end.
	now := look{Look: judge.Look{Time: time.Now()}, said: map[signKey]statement{}}
	if h.readsCluster {
		now.Awaited = func() string { return h.observer.Awaited(ctx, time.Since(h.began) < judge.AnswerTime) }
	}
	now.state = h.observer.Environment(ctx)
	h.observer.Evaluator.Observe(now.state)
	if err := h.observer.CatchUp(); err != nil {
		return now, err
	}
	for i, sign := range h.signs() {
		reading := h.read(ctx, sign)
		switch {
		case errors.Is(reading.Err, condition.ErrTooCostly):
			return now, outcome.Undecided(sign.Place.Errorf("%w", reading.Err))
		case errors.Is(reading.Err, timeline.ErrNoAuditLog):
			now.unaudited = fmt.Errorf("nothing that was seen rules out %s, but it cannot be confirmed: %w", sign.Name, reading.Err)
			reading.Unreadable = true
		case reading.True && (kept || i > 0 && slices.Contains(h.fresh, sign.Name)):
			now.said[keyOf(sign)] = h.say(ctx, sign)
		}
		now.Readings = append(now.Readings, reading)
	}
	return now, nil
}

func (h *hearing) read(ctx context.Context, sign scenario.Sign) judge.Reading {
	h.observer.Misnamed = nil
	reading := judge.Reading{Early: h.early}
	reading.True, reading.Err = h.observer.Evaluator.Bool(ctx, sign.CEL)
	if reading.True && sign.Rising != "" {
		reading.Count, reading.Err = h.observer.Evaluator.Int(ctx, sign.Rising)
		reading.True = reading.Err == nil
	}
	if h.observer.Misnamed != nil {
		return judge.Reading{Err: h.observer.Misnamed, Unreadable: true}
	}
	return reading
}

func (r *run) weigh(ctx context.Context, judging *judge.Judge, now look) (done bool, _ error) {
	h := &r.hearing
	maps.Copy(h.said, now.said)
	h.failures = map[string]error{}
	for i, sign := range h.signs() {
		h.failures[sign.Name] = now.Readings[i].Err
	}
	decision, decided := judging.Weigh(now.Look)
	switch {
	case decided:
		if now.state != nil {
			h.observer.Evaluator.Observe(now.state)
		}
		r.observer.Step(now.Time, "saw "+decision.Sign.Name, timeline.Decided)
		r.result.Pace = decision.Since.Sub(r.observer.FirstStep)
		r.result.Healthy = decision.Healthy
		r.result.Evidence = r.evidenceOf(ctx, judging, decision, now)
		if !decision.Healthy {
			r.result.Symptom = decision.Sign.Name
		}
	case judging.Expired(now.Time) && now.unaudited != nil:
		return false, outcome.Skipped(now.unaudited)
	case judging.Expired(now.Time):
		return false, outcome.Undecided(errors.New(judging.Undecided() + h.complaints(ctx) + r.observer.LastRefusal()))
	}
	return decided, nil
}

// signKey leaves out the hold, which the judge stretches.
type signKey struct{ name, source string }

func keyOf(sign scenario.Sign) signKey { return signKey{sign.Name, sign.CEL} }

func brief(duration time.Duration) time.Duration { return duration.Round(10 * time.Millisecond) }
