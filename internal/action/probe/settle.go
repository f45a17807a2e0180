package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file decides when a sequence has settled. Silence may also mean that the operator is busy with other trials.

const (
	// idleTime is a pause in all the operator's writes after which its queues are taken to be empty.
	idleTime = 500 * time.Millisecond
	// longQuiet is enough silence even if the operator is never idle, or has created less than in the healthy runs.
	longQuiet = 4 * minQuiet

	errFlapping = skipReason("it was still changing, too slowly to tell a loop from work")
)

// checkpoint is the state of a sequence once it has settled, with the steps that led there.
type checkpoint struct {
	steps []step
	state state
	// events are those since the checkpoint before, and took is the time until the last change among them.
	events []*timeline.Event
	took   time.Duration
}

// settle waits until nothing changes, checks for loops and complaints, and takes a checkpoint.
func (seq *sequence) settle() *sequence { return seq.settleFor(seq.baseline.quiet) }

func (seq *sequence) settleFor(quiet time.Duration) *sequence {
	if seq.err != nil {
		return seq
	}
	last := seq.awaitQuiet(quiet, nil)
	if seq.mayBeInvalid && (seq.err == nil || errors.Is(seq.err, errFlapping)) {
		seq.err = cmp.Or(seq.complaint(), seq.err)
	}
	if errors.Is(seq.err, errFlapping) && seq.baseline.learnt() {
		// The work of a healthy run is long over, so fewer writes make a loop.
		seq.err = cmp.Or[error](seq.checkLoops(seq.events(time.Now().Add(-seq.baseline.limit/2)), loop.Few()), errFlapping)
	}
	if seq.err == nil {
		seq.err = seq.checkNoOps()
	}
	if seq.err == nil {
		seq.checkpoint(last)
	}
	return seq
}

// checkpoint records the present state as settled, and adds the step with which a scenario waits for it.
func (seq *sequence) checkpoint(lastChange time.Time) {
	took := lastChange.Sub(seq.began)
	wait := settleFor(took)
	seq.steps = append(seq.steps, wait)
	seq.settled = &checkpoint{steps: slices.Clone(seq.steps), events: seq.events(seq.began), took: took}
	seq.settled.state, seq.err = seq.snapshot()
	seq.began = time.Time{}
	wait.Settle.MayLag = seq.settled.state.lags()
}

// awaitQuiet returns the time of the last change, once nothing has changed for a while or stop is closed.
func (seq *sequence) awaitQuiet(quiet time.Duration, stop <-chan struct{}) (last time.Time) {
	for start := time.Now(); seq.err == nil; {
		events := seq.events(seq.began)
		seq.err = seq.checkLoops(events, loop.Many())
		last = seq.baseline.lastChange(seq.began, events)
		undisturbed := latest(start, seq.cluster.lastDisturbed())
		silent := time.Since(latest(last, undisturbed))
		switch {
		case seq.err != nil, silent > max(quiet, longQuiet), silent > quiet && seq.isComplete() && wasIdle(seq.cluster.Events(), time.Now().Add(-quiet/2)):
			return last
		case time.Since(undisturbed) > seq.baseline.limit+silent:
			seq.err = errFlapping
		}
		select {
		case <-stop:
			return last
		case <-seq.ctx.Done():
			seq.err = context.Cause(seq.ctx)
		case <-time.After(pollInterval):
		}
	}
	return last
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// isComplete reports whether the operator has created at least as many objects as in a healthy run.
func (seq *sequence) isComplete() bool {
	isCreation := func(event *timeline.Event) bool { return event.Creation() && byOperator(event) }
	return len(filter(seq.events(time.Time{}), isCreation)) >= len(filter(seq.baseline.events, isCreation))
}

// wasIdle reports whether the operator's writes have paused for idleTime at any moment since a time.
func wasIdle(events []*timeline.Event, since time.Time) bool {
	for _, event := range filter(events, func(e *timeline.Event) bool { return byOperator(e) && e.Time.After(since) }) {
		if event.Time.Sub(since) > idleTime {
			return true
		}
		since = event.Time
	}
	return time.Since(since) > idleTime
}
