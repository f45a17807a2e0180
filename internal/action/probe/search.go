package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kuberepro/kuberepro/internal/cell"
)

// faultShare is the part of the time that goes to faults, while there are other trials too.
const faultShare = 0.25

// search runs trials in rounds, and narrows each candidate down to what it needs.
type search struct {
	spec     cell.Spec
	lab      *lab
	sample   sample
	baseline *baseline
	// raise is given each candidate that has been narrowed down.
	raise func(trial, *candidate)

	namespaces atomic.Int64
	// claimed holds the causes of the candidates so far, shapes the writes and series of writes that have got their faults,
	// and references the undisturbed sequence of each change.
	claimed, shapes, references sync.Map

	queue []trial
	tried []outcome
	// chased holds the candidate of each trial that has been split, until a part has it too.
	chased map[string]*attempt
	// spent is the time that went to faults, and to the rest.
	spent map[bool]time.Duration
}

func (s *search) isClaimed(cause string) bool {
	_, claimed := s.claimed.Load(cause)
	return claimed
}

// prepare gives a new lab what all trials share.
func (s *search) prepare() error {
	began := time.Now()
	for _, next := range s.setUp() {
		if err := next.take(s.lab.ctx, s.lab, "default"); err != nil {
			return fmt.Errorf("the samples are not accepted: %w", err)
		}
	}
	for last := began; len(s.sample.shared) > 0 && time.Since(last) < leastQuiet && time.Since(began) < leastLimit; time.Sleep(lookSpacing) {
		for _, event := range s.lab.Events() {
			if byOperator(event) && event.HasEffect() && event.Time.After(last) {
				last = event.Time
			}
		}
	}
	return nil
}

func (s *search) setUp() []step {
	return []step{growingVolumes, {Apply: "shared.yaml", objects: s.sample.shared}}
}

// width is how many trials run at once. They mostly wait.
func width() int { return min(4*runtime.GOMAXPROCS(0), 16) }

// next takes a round from the queue. Faults go by themselves, since each disturbs the whole operator.
func (s *search) next() (round []trial) {
	slices.SortStableFunc(s.queue, func(a, b trial) int { return cmp.Compare(a.Rank, b.Rank) })
	has := func(faults bool) bool {
		return slices.ContainsFunc(s.queue, func(t trial) bool { return (t.Family == faulty) == faults && (!faults || t.Rank < repeatRank) })
	}
	faults := !has(false) || has(true) && s.spent[true].Seconds() < faultShare*(s.spent[true]+s.spent[false]).Seconds()
	room := map[bool]int{true: width(), false: 2 * width()}[faults]
	if first := s.queue[0]; first.Rank < 0 {
		faults, room = first.Family == faulty, width()
	}
	s.queue = slices.DeleteFunc(s.queue, func(t trial) bool {
		if len(round) == room || (t.Family == faulty) != faults {
			return false
		}
		if t = s.unexplained(t); t.Family != "" {
			round = append(round, t)
		}
		return true
	})
	return round
}

// unexplained takes out the edits under a field that makes the operator loop or panic. It gives the zero value if none is left.
func (s *search) unexplained(t trial) trial {
	if t.Family != input {
		return t
	}
	t.Edits = slices.DeleteFunc(slices.Clone(t.Edits), func(e edit) bool {
		for end := range e.Field {
			if field := e.Field[:end+1].field(); s.isClaimed("field " + field) {
				s.tried = append(s.tried, outcome{Family: input, Trial: e.String(), SkipReason: "an alarm about " + field + " would hide it"})
				return true
			}
		}
		return false
	})
	if len(t.Edits) == 0 {
		return trial{}
	}
	return t
}

// round runs trials. After a breakdown, it halves those that were running until one is left.
func (s *search) round(ctx, life context.Context, trials []trial) error {
	if ctx.Err() != nil || len(trials) == 0 {
		s.queue = append(trials, s.queue...)
		return nil //nolint:nilerr // The end of the budget is no failure.
	}
	if err := s.mend(life); err != nil {
		return err
	}
	s.lab.Forget()
	began := time.Now()
	attempts := s.runAll(ctx, trials)
	s.spent[trials[0].Family == faulty] += time.Since(began)
	var suspects []trial
	for i, a := range attempts {
		switch {
		case a.ended:
			s.conclude(a.attempt)
		case a.attempt == nil || ctx.Err() != nil:
			s.queue = append([]trial{trials[i]}, s.queue...)
		case len(trials) == 1:
			s.blame(a.attempt)
		default:
			suspects = append(suspects, trials[i])
		}
	}
	half := len(suspects) / 2
	return errors.Join(s.round(ctx, life, slices.Clip(suspects[:half])), s.round(ctx, life, suspects[half:]))
}

// begun is an attempt, or none if its trial was not reached.
type begun struct {
	*attempt
	ended bool
}

func (s *search) runAll(ctx context.Context, trials []trial) []begun {
	running, stop := context.WithCancelCause(s.lab.ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
	attempts := make([]begun, len(trials))
	var group errgroup.Group
	group.SetLimit(width())
	for i, t := range trials {
		group.Go(func() error {
			if running.Err() == nil {
				a := &attempt{search: s, trial: t, ctx: running}
				a.run()
				attempts[i] = begun{a, running.Err() == nil}
			}
			return nil
		})
	}
	_ = group.Wait() // Each attempt holds its own error.
	return attempts
}

// mend replaces a lab that has broken down.
func (s *search) mend(life context.Context) (err error) {
	if s.lab.ctx.Err() == nil {
		return nil
	}
	broken := s.lab
	fresh, err := openLab(life, s.spec, broken.operator)
	if err != nil {
		return err
	}
	s.lab = fresh
	return errors.Join(broken.close(), s.prepare())
}

// blame lays a breakdown at the door of the only trial that was running.
func (s *search) blame(a *attempt) {
	cause := context.Cause(s.lab.ctx)
	first, _, _ := strings.Cut(cause.Error(), "\n")
	a.err = fmt.Errorf("it broke the lab: %s", first)
	if broken, _ := errors.AsType[breakdown](cause); broken.panicked && a.acting != nil {
		a.err = a.acting.panicCandidate(broken.line)
	}
	a.refused = nil
	s.conclude(a)
}

func (s *search) conclude(a *attempt) {
	s.tried = append(s.tried, a.refused...)
	s.queue = append(s.queue, a.more...)
	found, hasCandidate := errors.AsType[*candidate](a.err)
	_, skipped := errors.AsType[skipReason](a.err)
	ended := outcome{Family: a.Family, Trial: map[bool]string{true: "changed to and from: "}[a.Changes] + a.String()}
	switch {
	case a.Family == input && a.size() == 0:
		return
	case errors.Is(a.err, errMissed) && !a.Missed:
		a.Missed = true
		s.queue = append(s.queue, a.trial)
		return
	case hasCandidate && isHealthyRun(found.steps, a.baseline.steps):
		ended.Failure = "another trial seems to have disturbed it: " + found.sentence
	case hasCandidate && a.size() > 1:
		s.chased[found.causes[0]] = a
		rank := -2
		if found.exact && a.Family == input {
			rank = a.Rank - 1 // Some operators have one for every other field, which must not hold up all else.
		}
		s.queue = append(s.queue, a.split(rank, found.causes[0], found.sentence)...)
		return
	case a.err != nil && a.size() > 1 && a.Family != faulty:
		s.queue = append(s.queue, a.split(a.Rank+1, a.Chases, a.err.Error())...)
		return
	case hasCandidate:
		ended.Alarm = found.sentence
		s.claim(a.trial, found)
	case skipped:
		ended.SkipReason = a.err.Error()
	case a.err != nil:
		ended.Failure = a.err.Error()
	}
	s.tried = append(s.tried, ended)
}

// claim raises a candidate unless an earlier one has the same cause.
func (s *search) claim(t trial, found *candidate) {
	delete(s.chased, found.causes[0])
	if !found.exact {
		found.causes = []string{found.causes[0] + ", by " + t.trigger()}
	}
	if s.isClaimed(found.causes[0]) {
		return
	}
	for _, cause := range found.causes {
		s.claimed.Store(cause, true)
	}
	if (found.rising != "" || found.check == panics) && t.Family == input && t.size() == 1 && t.Edits[0].Value != nil {
		s.claimed.Store("field "+t.trigger(), true)
	}
	s.raise(t, found)
}

// raiseUnsplit raises the candidates that no part of their trial has, since they need several things together.
func (s *search) raiseUnsplit() {
	for _, cause := range keysOf(s.chased, nil) {
		if a := s.chased[cause]; !slices.ContainsFunc(s.queue, func(t trial) bool { return t.Chases == cause }) {
			found, _ := errors.AsType[*candidate](a.err)
			s.claim(a.trial, found)
		}
	}
}

// isHealthyRun is true of steps that hold no trigger.
func isHealthyRun(steps, healthy []step) bool {
	return len(steps) == len(healthy) && steps[0].Apply == healthy[0].Apply
}
