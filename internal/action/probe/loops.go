package probe

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/crash"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file holds the checks for panics and loops, which run while objects are still changing.

// countCandidate makes a candidate whose symptom is that a CEL count reaches a threshold, which a healthy run stays below.
func (seq *sequence) countCandidate(check string, about target, count string, threshold int, sentence string) *candidate {
	steps := slices.Clone(seq.steps)
	if !seq.began.IsZero() {
		steps = append(steps, settleFor(time.Since(seq.began)))
		steps[len(steps)-1].Settle.MayLag = true
	}
	c := &candidate{
		check: check, causes: []string{check + " " + about.Kind}, kind: about.Kind, sentence: sentence, steps: steps, control: seq.baseline.steps,
		symptom: fmt.Sprint(count, " >= ", threshold), healthy: fmt.Sprint(count, " < ", threshold), rising: count,
	}
	// An operator that does nothing at all must not pass for healthy.
	if seq.baseline.firstChild.Name != "" && seq.subject == seq.baseline.subject {
		c.healthy = "size(" + seq.baseline.firstChild.call("creations") + ") > 0 && " + c.healthy
	}
	return c
}

// tally counts the writes to each object. Deletions and writes to no effect count only if the operator made them.
func tally(events []*timeline.Event) loop.Tally {
	return loop.Count(slices.DeleteFunc(slices.Clone(events), func(e *timeline.Event) bool { return (e.Deletion() || e.NoOp) && !byOperator(e) }))
}

// loops runs the loop detector. It compares each object with the busiest of its kind in the healthy runs, since a trial may add or rename objects.
func (b *baseline) loops(events []*timeline.Event, limits loop.Limits) loop.Tally {
	like := func(seen, healthy loop.Repeats) loop.Repeats {
		usual := loop.Repeats{}
		for key := range seen {
			usual[key] = busiest(healthy, key.Resource)
		}
		return usual
	}
	t := tally(events)
	maps.DeleteFunc(t.Changes, func(key timeline.Key, _ []*timeline.Event) bool {
		return !b.learnt() || b.flapping[targetOf(key)] || !timeline.Follows(key.Resource)
	})
	maps.DeleteFunc(t.NoOps, func(key timeline.Key, _ []*timeline.Event) bool { return !b.learnt() || b.rewritten[key.Resource] })
	return t.Loops(limits, loop.Tally{Deletions: like(t.Deletions, b.writes.Deletions), Changes: like(t.Changes, b.writes.Changes), NoOps: like(t.NoOps, b.writes.NoOps)})
}

func busiest(all loop.Repeats, kind string) (most []*timeline.Event) {
	for key, events := range all {
		if key.Resource == kind && len(events) > len(most) {
			most = events
		}
	}
	return most
}

// threshold lies halfway between a healthy count and that of a loop, so that a clean cluster can tell the two apart.
func threshold(healthy, seen int) int { return healthy + max(3, (seen-healthy)/2) }

// checkLoops returns a candidate if the operator has panicked, or if an object is recreated or changed as often as the limits say.
func (seq *sequence) checkLoops(events []*timeline.Event, limits loop.Limits) error {
	if found, has := seq.cluster.panics.Load(seq.namespace); has {
		return seq.panicCandidate(found.(crash.Crash))
	}
	loops, healthy := seq.baseline.loops(events, limits), seq.baseline.writes
	if key, seen := loops.Deletions.Most(); seen > 0 {
		_, usual := healthy.Deletions.Most()
		return seq.countCandidate(recreates, targetOf(key), "mostRecreations()", threshold(usual, seen), "the operator deletes "+targetOf(key).String()+" again and again")
	}
	if key, seen := loops.Changes.Most(); seen > 0 {
		id := targetOf(key)
		return seq.countCandidate(neverSettles, id, id.call("changes"), threshold(len(busiest(healthy.Changes, id.Kind)), seen), id.String()+" never stops changing")
	}
	return nil
}

// noOpWait is how long checkNoOps waits for one more write. Retries back off exponentially.
const noOpWait = 15 * time.Second

// checkNoOps returns a candidate if an object has had many writes to no effect, and gets another while nothing else changes.
func (seq *sequence) checkNoOps() error {
	looping := seq.baseline.loops(seq.events(seq.began), loop.Few()).NoOps
	for start := time.Now(); len(looping) > 0 && time.Since(start) < noOpWait && seq.ctx.Err() == nil; time.Sleep(pollInterval) {
		events := seq.events(start)
		if slices.ContainsFunc(events, (*timeline.Event).HasEffect) || time.Since(seq.cluster.lastDisturbed()) < noOpWait {
			return nil
		}
		for key := range tally(events).NoOps {
			if id, seen := targetOf(key), len(looping[key]); seen > 0 {
				usual := len(busiest(seq.baseline.writes.NoOps, id.Kind))
				return seq.countCandidate(rewrites, id, id.call("noopWrites"), threshold(usual, seen), "the operator keeps updating "+id.String()+" to no effect")
			}
		}
	}
	return nil
}
