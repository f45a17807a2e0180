package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const (
	healthyRuns = 3
	// firstQuiet outlasts the commonest delay after which operators look again.
	firstQuiet = 11 * time.Second
	firstLimit = 75 * time.Second
	leastQuiet = 3 * time.Second
	leastLimit = 30 * time.Second
)

// baseline is how the operator behaves on the unchanged samples. Trials are compared with it.
type baseline struct {
	checkpoint
	subject, firstChild target
	// quiet is how long nothing must change for a sequence to be at rest, and limit how long that may take.
	quiet, limit time.Duration
	// varies holds the places in which the runs differed, and flapping the objects that kept changing.
	varies   map[string]bool
	flapping map[target]bool
	// complaints are those that the runs had too.
	complaints map[string]bool
	// deletions and changes are the most that one object had, and noOps is that for each kind.
	deletions, changes int
	noOps              map[string]int
	// repeats holds the kinds that were written to no effect even at rest.
	repeats       map[string]bool
	deletionFails bool
	// deletion holds only the events of one.
	deletion checkpoint
	// remarks are for the report.
	remarks []string
}

func (b *baseline) noOpLimit(kind string) int {
	if b.noOps == nil {
		return 1 << 30 // Nothing is known yet.
	}
	return b.noOps[kind] + 5
}

func (s *search) creating() step { return step{Apply: "sample.yaml", objects: s.sample.own} }

// learn runs the samples as they are. It returns the candidate, if there is one, about their deletion.
func (s *search) learn(ctx context.Context) (*candidate, error) {
	last := s.sample.subjects[len(s.sample.subjects)-1]
	s.baseline = &baseline{quiet: firstQuiet, limit: firstLimit, deletions: 10, changes: 1000}
	sequences := make([]*sequence, healthyRuns)
	var running sync.WaitGroup
	for i := range sequences {
		running.Go(func() { sequences[i] = s.begin(ctx, last).take(s.creating()).settle() })
	}
	running.Wait()
	learnt := &baseline{
		subject: last.target, quiet: firstQuiet, varies: map[string]bool{}, flapping: map[target]bool{},
		complaints: map[string]bool{}, noOps: map[string]int{}, repeats: map[string]bool{},
	}
	for _, seq := range sequences {
		if errors.Is(seq.err, errFlapping) {
			learnt.noteFlapping(seq)
		}
		if err := cmp.Or(context.Cause(ctx), seq.err); err != nil {
			return nil, fmt.Errorf("the samples are not healthy as they are: %w", err)
		}
		if err := learnt.note(seq, sequences[0]); err != nil {
			return nil, err
		}
	}
	for id, changing := range learnt.flapping {
		if changing {
			learnt.remarks = append(learnt.remarks, id.String()+" never stopped changing, so no trial waits for it")
		}
	}
	slices.Sort(learnt.remarks)
	if !slices.ContainsFunc(learnt.events, byOperator) {
		return nil, fmt.Errorf("%s wrote nothing in answer to the samples; each trial has a namespace of its own, so it must watch them all. The end of its log:\n%s",
			s.lab.operator, process.LogTail(s.lab.LogFiles(s.lab.operator)[0]))
	}
	s.baseline = learnt
	defer sequences[0].clear()
	if err := s.noteCrossTalk(sequences[0], sequences[1:]); err != nil {
		return nil, err
	}
	began := time.Now()
	failure := sequences[0].checkDeletion().err
	learnt.deletion.events = sequences[0].events(began)
	found, _ := errors.AsType[*candidate](failure)
	learnt.deletionFails = failure != nil && (found == nil || found.check != leavesSome)
	if learnt.deletionFails {
		learnt.remarks = append(learnt.remarks, "No trial checks a deletion, since that of the sample has not ended well: "+failure.Error())
	}
	return found, context.Cause(ctx)
}

// noteCrossTalk deletes the other runs, and learns what that does to the first. Trials beside each other would meet the same.
func (s *search) noteCrossTalk(first *sequence, others []*sequence) error {
	began := time.Now()
	for _, seq := range others {
		seq.clear()
	}
	time.Sleep(leastQuiet)
	for id := range count(first.events(began)).noOps {
		s.baseline.repeats[id.Kind] = true
	}
	now, err := first.snapshot()
	for _, d := range now.differences(first.settled.state) {
		if !s.baseline.flapping[d.target] && !s.baseline.varies[d.place()] {
			s.baseline.remarks = append(s.baseline.remarks, "While resources in other namespaces were deleted, this changed, so it is not compared: "+d.String())
			s.baseline.repeats[d.Kind] = true
		}
		s.baseline.varies[d.place()] = true
	}
	return err
}

// noteFlapping records the objects that keep changing in a healthy run, and takes that run's present state as settled.
func (b *baseline) noteFlapping(seq *sequence) {
	events := seq.events(seq.began)
	took := time.Duration(0)
	for _, event := range seq.events(time.Now().Add(-2 * firstQuiet)) {
		b.flapping[targetOf(event)] = b.flapping[targetOf(event)] || event.HasEffect()
	}
	for _, event := range events {
		if event.HasEffect() && !b.flapping[targetOf(event)] {
			took = event.Time.Sub(seq.began)
		}
	}
	seq.settled = &checkpoint{steps: append(seq.steps, settleFor(took)), events: events, took: took}
	seq.steps = seq.settled.steps
	seq.began = time.Time{}
	seq.settled.state, seq.err = seq.snapshot()
}

func (b *baseline) note(seq, first *sequence) error {
	b.checkpoint = *first.settled
	for _, d := range seq.settled.state.differences(b.state) {
		b.varies[d.place()] = true
	}
	t := count(seq.settled.events)
	_, deletions := most(t.deletions)
	_, changes := most(t.changes)
	b.deletions = max(b.deletions, deletions)
	b.changes = max(b.changes, changes)
	for id, noOps := range t.noOps {
		b.noOps[id.Kind] = max(b.noOps[id.Kind], noOps)
	}
	b.notePace(seq.settled)
	said, refused, err := seq.complaints()
	for _, name := range keysOf(said, refused) {
		b.complaints[name] = true
	}
	return err
}

// notePace goes by the run with the shortest pauses, since the first requests for a kind are slow.
func (b *baseline) notePace(r *checkpoint) {
	var last time.Time
	var longest time.Duration
	for _, event := range r.events {
		switch {
		case b.flapping[targetOf(event)]:
		case event.HasEffect():
			longest = max(longest, event.Time.Sub(cmp.Or(last, event.Time)))
			last = event.Time
		case event.NoOp && event.Subresource == "" && event.Time.Sub(last) > leastQuiet:
			b.repeats[event.Resource] = true
		}
		if b.firstChild.Name == "" && b.isChild(event) {
			b.firstChild = targetOf(event)
		}
	}
	b.quiet = min(b.quiet, max(leastQuiet, longest+longest/4))
	b.limit = max(b.limit, leastLimit, 3*r.took)
}

func (b *baseline) isChild(event *timeline.Event) bool {
	return event.Creation() && byOperator(event) && timeline.Follows(event.Resource) && b.state[targetOf(event)] != nil
}
