package probe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file holds the checks on what an operator does: panics and loops.

// The checks, by the names of their symptoms.
const (
	panics      = "panics"
	recreates   = "recreates"
	rewrites    = "rewrites"
	neverRests  = "never-settles"
	retries     = "retries"
	stays       = "stays"
	dependsOnIt = "differs"
	hangs       = "hangs"
	leavesSome  = "leaves"
)

// candidate is a possible bug that a check has seen in the lab, with all that makes a scenario of it.
// It becomes a finding once it is confirmed. Reports call it an alarm.
type candidate struct {
	check string
	// causes are the places in which it shows, the first being the one that the conditions look at.
	causes []string
	kind   string
	// exact is set if its place tells its cause. Otherwise the trigger has to.
	exact bool
	// sentence says what was seen.
	sentence         string
	steps, control   []step
	symptom, healthy string
	rising           string
}

func (a *candidate) Error() string { return a.sentence }

// running makes a candidate about a count that rises, and that stays low in the healthy run.
func (seq *sequence) running(check string, about target, count string, least int, sentence string) *candidate {
	steps := slices.Clone(seq.steps)
	if !seq.began.IsZero() {
		steps = append(steps, settleFor(time.Since(seq.began)))
		steps[len(steps)-1].Settle.MayLag = true
	}
	a := &candidate{
		check: check, causes: []string{check + " " + about.Kind}, kind: about.Kind, sentence: sentence, steps: steps, control: seq.baseline.steps,
		symptom: fmt.Sprint(count, " >= ", least), healthy: fmt.Sprint(count, " < ", least), rising: count,
	}
	if seq.baseline.firstChild.Name != "" && seq.subject == seq.baseline.subject {
		a.healthy = "size(" + seq.baseline.firstChild.call("creations") + ") > 0 && " + a.healthy
	}
	return a
}

func (seq *sequence) panicCandidate(line string) *candidate {
	count := "size(logLines(" + literal(seq.lab.operator) + ", " + literal(panicPattern) + "))"
	a := seq.running(panics, seq.subject, count, 1, "the operator panics ("+seq.plain(line)+")")
	a.rising = ""
	return a
}

// tally counts what has been done to each object.
type tally struct{ deletions, changes, noOps map[target]int }

var generatedEnd = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

func count(events []*timeline.Event) tally {
	t := tally{map[target]int{}, map[target]int{}, map[target]int{}}
	deleted := map[string]bool{}
	for _, event := range events {
		switch id := targetOf(event); {
		case event.Deletion() && !deleted[event.UID] && byOperator(event):
			deleted[event.UID] = true
			t.deletions[target{id.Kind, generatedEnd.ReplaceAllString(id.Name, "-*")}]++
		case event.Change() && !event.NoOp:
			t.changes[id]++
		case event.Change() && event.Subresource == "" && byOperator(event):
			t.noOps[id]++
		}
	}
	return t
}

func most(counts map[target]int) (id target, highest int) {
	for other, n := range counts {
		if n > highest || n == highest && other.String() < id.String() {
			id, highest = other, n
		}
	}
	return id, highest
}

// checkRunning looks for what shows while things still change.
func (seq *sequence) checkRunning(events []*timeline.Event) error {
	if line, panicked := seq.lab.panics.Load(seq.namespace); panicked {
		return seq.panicCandidate(line.(string))
	}
	t := count(events)
	maps.DeleteFunc(t.changes, func(id target, _ int) bool { return seq.baseline.flapping[id] })
	if id, n := most(t.deletions); n >= seq.baseline.deletions+5 {
		return seq.running(recreates, id, "mostRecreations()", seq.baseline.deletions+3, "the operator deletes "+id.String()+" again and again")
	}
	if id, n := most(t.changes); n >= 4*seq.baseline.changes+60 && timeline.Follows(id.Kind) {
		return seq.running(neverRests, id, id.call("changes"), 3*seq.baseline.changes+40, id.String()+" never stops changing")
	}
	return nil
}

// checkSlowLoop looks for an object that has changed every two seconds, in the second half of a wait in vain.
func (seq *sequence) checkSlowLoop() error {
	changes := count(seq.events(time.Now().Add(-seq.baseline.limit / 2))).changes
	maps.DeleteFunc(changes, func(id target, _ int) bool { return seq.baseline.flapping[id] || !timeline.Follows(id.Kind) })
	if id, n := most(changes); seq.baseline.noOps != nil && float64(n) >= seq.baseline.limit.Seconds()/4 {
		return seq.running(neverRests, id, id.call("changes"), seq.baseline.changes+10, id.String()+" never stops changing")
	}
	return errFlapping
}

// noOpWait is how long the next useless write is waited for. They back off exponentially.
const noOpWait = 15 * time.Second

// checkNoOps looks for many writes to no effect, which go on when all else is at rest.
func (seq *sequence) checkNoOps() error {
	counts := count(seq.events(seq.began)).noOps
	maps.DeleteFunc(counts, func(id target, n int) bool {
		return n < seq.baseline.noOpLimit(id.Kind) || seq.baseline.repeats[id.Kind]
	})
	for until := time.Now().Add(noOpWait); len(counts) > 0 && time.Now().Before(until) && seq.ctx.Err() == nil; time.Sleep(lookSpacing) {
		events := seq.events(until.Add(-noOpWait))
		if slices.ContainsFunc(events, (*timeline.Event).HasEffect) || time.Since(seq.lab.lastDisturbed()) < noOpWait {
			return nil
		}
		for id := range count(events).noOps {
			if counts[id] > 0 {
				return seq.running(rewrites, id, id.call("noopWrites"), seq.baseline.noOpLimit(id.Kind), "the operator keeps updating "+id.String()+" to no effect")
			}
		}
	}
	return nil
}

// checkRetries is for an input that is surely valid. The operator may turn it down, but not in silence.
func (seq *sequence) checkRetries() *sequence {
	if seq.err != nil {
		return seq
	}
	said, refused, err := seq.complaints()
	seq.err = err
	for name, complaint := range said {
		if !seq.baseline.complaints[name] {
			seq.err = skipReason(shorten(seq.plain(complaint)))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(refused)) {
		if seq.err == nil && !seq.baseline.complaints[kind] {
			counted := "size(rejected(" + literal(kind) + ").filter(write, write.code == 422))"
			seq.err = seq.running(retries, target{Kind: kind}, counted, 5, "the operator retries a write of "+kind+" that the API server refuses, and says so in no status or Event")
		}
	}
	return seq
}
