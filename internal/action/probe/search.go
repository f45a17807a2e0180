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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// faultShare is the part of the time that goes to faults, while there are other trials too.
const faultShare = 0.25

// search runs trials in rounds on a shared cluster, and narrows each candidate down to its trigger.
type search struct {
	spec    cell.Spec
	cluster *cluster
	// setUp holds the objects of --setup, which are applied once and never varied.
	setUp  []*unstructured.Unstructured
	sample sample
	// ignored holds the fields of --ignore.
	ignored  []string
	baseline *baseline
	// onCandidate is given each candidate that has been narrowed down.
	onCandidate func(trial, *candidate)

	namespaces atomic.Int64
	// reported holds the causes of the candidates so far.
	reported sync.Map
	// faulted holds the writes, and the sets of writes, for which fault trials have been queued.
	faulted sync.Map
	// undisturbed maps the edits of a change to a function that returns how it ends with no fault.
	undisturbed sync.Map

	queue []trial
	tried []outcome
	// narrowing maps the cause of a candidate to its attempt, from when that is split until a part of it shows the same.
	narrowing map[string]*attempt
	// faultTime is the part of totalTime that went to faults.
	faultTime, totalTime time.Duration
}

func (s *search) isReported(cause string) bool {
	_, reported := s.reported.Load(cause)
	return reported
}

// prepare applies to a new cluster what all trials share, and waits until the operator has dealt with it.
func (s *search) prepare() error {
	began := time.Now()
	for _, next := range []step{growingVolumes, s.applyShared()} {
		if err := next.take(s.cluster.ctx, s.cluster, "default"); err != nil {
			return fmt.Errorf("the samples are not accepted: %w", err)
		}
	}
	for last := began; len(s.applyShared().objects) > 0 && time.Since(last) < minQuiet && time.Since(began) < minLimit; time.Sleep(pollInterval) {
		for _, event := range filter(s.cluster.Events(), (*timeline.Event).HasEffect) {
			if byOperator(event) {
				last = latest(last, event.Time)
			}
		}
	}
	return nil
}

func (s *search) applyShared() step {
	return step{Apply: "shared.yaml", objects: slices.Concat(s.setUp, s.sample.shared)}
}

// width is how many trials run at once. They mostly wait.
func width() int { return min(8*runtime.GOMAXPROCS(0), 32) }

// nextRound takes trials from the queue. Faults get rounds of their own, since each disturbs the whole operator.
func (s *search) nextRound() (round []trial) {
	slices.SortStableFunc(s.queue, func(a, b trial) int { return cmp.Compare(a.Rank, b.Rank) })
	hasOthers := slices.ContainsFunc(s.queue, func(t trial) bool { return t.Family != faulty })
	hasNewFaults := slices.ContainsFunc(s.queue, func(t trial) bool { return t.Family == faulty && t.Rank < repeatRank })
	faults, room := !hasOthers || hasNewFaults && s.faultTime.Seconds() < faultShare*s.totalTime.Seconds(), width()
	if first := s.queue[0]; first.Rank < 0 {
		faults = first.Family == faulty
	} else if !faults {
		room *= 2
	}
	s.queue = slices.DeleteFunc(s.queue, func(t trial) bool {
		if len(round) == room || (t.Family == faulty) != faults {
			return false
		}
		if t.Family == input {
			t.Edits = slices.DeleteFunc(slices.Clone(t.Edits), s.skipIfHidden)
		}
		if t.Family != input || len(t.Edits) > 0 {
			round = append(round, t)
		}
		return true
	})
	return round
}

// skipIfHidden records an edit as skipped if it is under a field that is known to make the operator loop or panic.
func (s *search) skipIfHidden(e edit) bool {
	for end := range e.Field {
		if field := e.Field[:end+1].field(); s.isReported("field " + field) {
			s.tried = append(s.tried, outcome{Family: input, Trial: e.String(), SkipReason: "an alarm about " + field + " would hide it"})
			return true
		}
	}
	return false
}

// round runs trials until ctx ends. If the cluster breaks down, it bisects those that were running, on new clusters that last as long as life.
func (s *search) round(ctx, life context.Context, trials []trial) error {
	if ctx.Err() != nil || len(trials) == 0 {
		s.queue = append(trials, s.queue...)
		return nil //nolint:nilerr // The end of the budget is no failure.
	}
	if err := s.replaceBrokenCluster(life); err != nil {
		return err
	}
	s.cluster.Forget()
	began := time.Now()
	attempts := s.runAll(ctx, trials)
	s.totalTime += time.Since(began)
	if trials[0].Family == faulty {
		s.faultTime += time.Since(began)
	}
	var suspects []trial
	for i, a := range attempts {
		switch {
		case a != nil && a.ended:
			s.conclude(a)
		case a == nil || ctx.Err() != nil:
			s.queue = append([]trial{trials[i]}, s.queue...)
		case len(trials) == 1:
			s.concludeBreakdown(a)
		default:
			suspects = append(suspects, trials[i])
		}
	}
	half := len(suspects) / 2
	return errors.Join(s.round(ctx, life, slices.Clip(suspects[:half])), s.round(ctx, life, suspects[half:]))
}

// runAll returns an attempt for each trial, or nil if it was not started.
func (s *search) runAll(ctx context.Context, trials []trial) []*attempt {
	running, stop := s.cluster.until(ctx)
	defer stop()
	attempts := make([]*attempt, len(trials))
	var group errgroup.Group
	group.SetLimit(width())
	for i, t := range trials {
		group.Go(func() error {
			if running.Err() == nil {
				attempts[i] = &attempt{search: s, trial: t, ctx: running}
				attempts[i].run()
			}
			return nil
		})
	}
	_ = group.Wait() // Each attempt holds its own error.
	return attempts
}

func (s *search) replaceBrokenCluster(ctx context.Context) error {
	broken := s.cluster
	if broken.ctx.Err() == nil {
		return nil
	}
	fresh, err := openCluster(ctx, s.spec, broken.operator)
	if err != nil {
		return err
	}
	s.cluster = fresh
	return errors.Join(broken.close(), s.prepare())
}

// concludeBreakdown blames a breakdown of the cluster on the only trial that was running.
func (s *search) concludeBreakdown(a *attempt) {
	cause := context.Cause(s.cluster.ctx)
	first, _, _ := strings.Cut(cause.Error(), "\n")
	a.err = fmt.Errorf("it broke the shared cluster: %s", first)
	if found, is := errors.AsType[panicked](cause); is && a.current != nil {
		a.err = a.current.panicCandidate(found.Crash)
	}
	a.refused = nil
	s.conclude(a)
}

// conclude records how a trial ended. If one with several edits or children did not end well, it queues the parts instead.
func (s *search) conclude(a *attempt) {
	s.tried = append(s.tried, a.refused...)
	s.queue = append(s.queue, a.followUps...)
	found, hasCandidate := errors.AsType[*candidate](a.err)
	_, skipped := errors.AsType[skipReason](a.err)
	ended := outcome{Family: a.Family, Trial: a.String()}
	if a.Changes {
		ended.Trial = "changed to and from: " + ended.Trial
	}
	switch {
	case a.Family == input && a.size() == 0:
		return
	case errors.Is(a.err, errMissed) && !a.Missed:
		a.Missed = true
		s.queue = append(s.queue, a.trial)
		return
	case hasCandidate && found.lacksTrigger(a.baseline.steps):
		ended.Failure = "another trial seems to have disturbed it: " + found.sentence
	case hasCandidate && a.size() > 1:
		s.narrow(a, found)
		return
	case a.err != nil && a.size() > 1 && a.Family != faulty:
		s.queue = append(s.queue, a.split(a.Rank+1, a.Narrows, a.err.Error())...)
		return
	case hasCandidate:
		ended.Alarm = found.sentence
		s.report(a.trial, found)
	case skipped:
		ended.SkipReason = a.err.Error()
	case a.err != nil:
		ended.Failure = a.err.Error()
	}
	s.tried = append(s.tried, ended)
}

// narrow queues the parts of a trial that gave a candidate. They go first, unless it is a field that differs after a change of input:
// an operator that does not update an object has very many of those.
func (s *search) narrow(a *attempt, found *candidate) {
	s.narrowing[found.causes[0]] = a
	rank := -2
	if found.exact && found.check != panics && a.Family == input {
		rank = a.Rank - 1
	}
	s.queue = append(s.queue, a.split(rank, found.causes[0], found.sentence)...)
}

// report passes on a candidate, unless an earlier one has the same cause.
func (s *search) report(t trial, found *candidate) {
	delete(s.narrowing, found.causes[0])
	if !found.exact {
		found.causes = []string{found.causes[0] + ", by " + t.trigger()}
	}
	if s.isReported(found.causes[0]) {
		return
	}
	for _, cause := range found.causes {
		s.reported.Store(cause, true)
	}
	// Panics that have a line of source can be told apart, so one does not hide those under its field.
	if (found.rising != "" || found.check == panics && !found.exact) && t.Family == input && t.size() == 1 && t.Edits[0].Value != nil {
		s.reported.Store("field "+t.trigger(), true)
	}
	s.onCandidate(t, found)
}

// reportUnsplit reports the candidates that no part of their trial has shown, which need several things together.
func (s *search) reportUnsplit() {
	for _, cause := range keysOf(s.narrowing, nil) {
		if a := s.narrowing[cause]; !slices.ContainsFunc(s.queue, func(t trial) bool { return t.Narrows == cause }) {
			found, _ := errors.AsType[*candidate](a.err)
			s.report(a.trial, found)
		}
	}
}
