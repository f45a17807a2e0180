package probe

import (
	"context"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file decides when a sequence has come to rest. Silence may also mean that the operator is busy with other trials.

const (
	// idleTime is a pause in all the operator's writes after which its queues are taken to be empty.
	idleTime = 500 * time.Millisecond
	// morePatience multiplies the wait when the operator is never idle, or has not made what it made in the healthy runs.
	morePatience = 4

	errFlapping = skipReason("it was still changing, too slowly to tell a loop from work")
)

// awaitQuiet returns when nothing has changed for a while, or the channel is closed. It gives the time of the last change.
func (seq *sequence) awaitQuiet(quiet time.Duration, interrupt <-chan struct{}) (last time.Time) {
	for start := time.Now(); seq.err == nil; {
		events := seq.events(seq.began)
		seq.err = seq.checkRunning(events)
		last = seq.began
		for _, event := range events {
			if event.HasEffect() && !seq.baseline.flapping[targetOf(event)] {
				last = event.Time
			}
		}
		calm := latest(start, seq.lab.lastDisturbed())
		silent := time.Since(latest(last, calm))
		switch {
		case seq.err != nil, silent > max(quiet, morePatience*leastQuiet), silent > quiet && seq.isComplete() && seq.lab.wasIdle(time.Now().Add(-quiet/2)):
			return last
		case time.Since(calm) > seq.baseline.limit+silent:
			seq.err = errFlapping
		}
		select {
		case <-interrupt:
			return last
		case <-seq.ctx.Done():
			seq.err = context.Cause(seq.ctx)
		case <-time.After(lookSpacing):
		}
	}
	return last
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// isComplete reports whether the operator has created at least as much as in a healthy run.
func (seq *sequence) isComplete() bool {
	creations := func(events []*timeline.Event) (count int) {
		for _, event := range events {
			if event.Creation() && byOperator(event) {
				count++
			}
		}
		return count
	}
	return creations(seq.events(time.Time{})) >= creations(seq.baseline.events)
}

// wasIdle reports whether the operator has paused at any moment since a time.
func (l *lab) wasIdle(since time.Time) bool {
	next := time.Now()
	for _, event := range slices.Backward(l.Events()) {
		if !byOperator(event) {
			continue
		}
		if next.Sub(latest(event.Time, since)) > idleTime {
			return true
		}
		if next = event.Time; next.Before(since) {
			return false
		}
	}
	return next.Sub(since) > idleTime
}
