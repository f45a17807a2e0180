package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const (
	healthyRuns = 3
	// firstQuiet and firstLimit hold until the baseline is known. Many operators requeue after 10 seconds.
	firstQuiet = 11 * time.Second
	firstLimit = 75 * time.Second
	minQuiet   = 3 * time.Second
	minLimit   = 30 * time.Second
)

// baseline is how the operator behaves on the unchanged samples. Trials are compared with it.
type baseline struct {
	checkpoint
	// subject is the main custom resource, and firstChild the first object that the operator made for it.
	subject, firstChild target
	// quiet is how long nothing must change for a sequence to have settled, and limit how long settling may take.
	quiet, limit time.Duration
	// varies holds the fields and kinds in which the healthy runs differed, and flapping the objects that kept changing.
	varies   map[string]bool
	flapping map[target]bool
	// complaints holds the keys of those that the healthy runs had too.
	complaints map[string]bool
	// writes counts what was done to the objects of all the healthy runs.
	writes loop.Tally
	// rewritten holds the kinds that got writes to no effect even after they had settled.
	rewritten map[string]bool
	// deletion holds the writes during the deletion of the sample. deletionFails is set if that did not end well.
	deletion      []*timeline.Event
	deletionFails bool
	// remarks are for the report.
	remarks []string
}

func (b *baseline) learnt() bool { return b.state != nil }

func (s *search) applySample() step { return step{Apply: "sample.yaml", objects: s.sample.own} }

// learn runs the samples unchanged, and sets the baseline. It returns the candidate, if there is one, about their deletion.
func (s *search) learn(ctx context.Context) (*candidate, error) {
	main := s.sample.subjects[len(s.sample.subjects)-1]
	s.baseline = &baseline{quiet: firstQuiet, limit: firstLimit}
	runs := make([]*sequence, healthyRuns)
	var running sync.WaitGroup
	for i := range runs {
		running.Go(func() { runs[i] = s.newSequence(ctx, main).take(s.applySample()).settle() })
	}
	running.Wait()
	b := &baseline{
		subject: main.target, quiet: firstQuiet, varies: map[string]bool{}, flapping: map[target]bool{}, complaints: map[string]bool{}, rewritten: map[string]bool{},
	}
	var events []*timeline.Event
	for _, seq := range runs {
		if errors.Is(seq.err, errFlapping) {
			b.acceptFlapping(seq)
		}
		if err := cmp.Or(context.Cause(ctx), seq.err); err != nil {
			return nil, fmt.Errorf("the samples are not healthy as they are: %w", err)
		}
		b.add(seq.settled, runs[0].settled)
		events = append(events, seq.settled.events...)
		found, err := seq.complaints()
		if err != nil {
			return nil, err
		}
		for _, key := range keysOf(found.reported, found.refused) {
			b.complaints[key] = true
		}
	}
	if !slices.ContainsFunc(events, byOperator) {
		return nil, fmt.Errorf("%s wrote nothing in answer to the samples; each trial has a namespace of its own, so it must watch them all. The end of its log:\n%s",
			s.cluster.operator, process.LogTail(s.cluster.LogFiles(s.cluster.operator)[0]))
	}
	for id := range maps.Keys(b.flapping) {
		b.remarks = append(b.remarks, id.String()+" never stopped changing, so no trial waits for it")
	}
	slices.Sort(b.remarks)
	b.writes = tally(events)
	s.baseline = b
	defer runs[0].cleanUp()
	if err := b.learnCrossTalk(runs[0], runs[1:]); err != nil {
		return nil, err
	}
	return b.learnDeletion(runs[0]), context.Cause(ctx)
}

// learnDeletion deletes a healthy run, and returns the candidate if that goes wrong.
func (b *baseline) learnDeletion(seq *sequence) *candidate {
	began := time.Now()
	failure := seq.checkDeletion().err
	b.deletion = seq.events(began)
	found, _ := errors.AsType[*candidate](failure)
	b.deletionFails = failure != nil && (found == nil || found.check != leaves)
	if b.deletionFails {
		b.remarks = append(b.remarks, "No trial checks a deletion, since that of the sample has not ended well: "+failure.Error())
	}
	return found
}

// learnCrossTalk deletes the other runs, and excludes from comparison whatever that changes in the first.
// Trials that run side by side would disturb each other in the same way.
func (b *baseline) learnCrossTalk(first *sequence, others []*sequence) error {
	began := time.Now()
	for _, seq := range others {
		seq.cleanUp()
	}
	time.Sleep(minQuiet)
	for key := range tally(first.events(began)).NoOps {
		b.rewritten[key.Resource] = true
	}
	now, err := first.snapshot()
	for _, d := range now.differences(first.settled.state) {
		if !b.flapping[d.target] && !b.varies[d.place()] {
			b.remarks = append(b.remarks, "While resources in other namespaces were deleted, this changed, so it is not compared: "+d.String())
			b.rewritten[d.Kind] = true
		}
		b.varies[d.place()] = true
	}
	return err
}

// acceptFlapping records the objects that keep changing in a healthy run, and takes that run's present state as settled.
func (b *baseline) acceptFlapping(seq *sequence) {
	for _, event := range seq.events(time.Now().Add(-2 * firstQuiet)) {
		if event.HasEffect() {
			b.flapping[targetOf(event.Key)] = true
		}
	}
	seq.checkpoint(b.lastChange(seq.began, seq.events(seq.began)))
}

// lastChange returns the time of the last write with an effect on an object that is not flapping, or else since.
func (b *baseline) lastChange(since time.Time, events []*timeline.Event) time.Time {
	for _, event := range slices.Backward(events) {
		if event.HasEffect() && !b.flapping[targetOf(event.Key)] {
			return event.Time
		}
	}
	return since
}

// add learns from one healthy run what varies, and how long to wait. The run with the shortest pauses sets
// the quiet time, since the first requests for a kind are slow.
func (b *baseline) add(run, first *checkpoint) {
	b.checkpoint = *first
	for _, d := range run.state.differences(b.state) {
		b.varies[d.place()] = true
	}
	var last time.Time
	var longestPause time.Duration
	for _, event := range run.events {
		id := targetOf(event.Key)
		switch {
		case b.flapping[id]:
		case event.HasEffect():
			longestPause = max(longestPause, event.Time.Sub(cmp.Or(last, event.Time)))
			last = event.Time
		case event.NoOp && event.Subresource == "" && event.Time.Sub(last) > minQuiet:
			b.rewritten[event.Resource] = true
		}
		if b.firstChild.Name == "" && event.Creation() && byOperator(event) && timeline.Follows(id.Kind) && b.state[id] != nil {
			b.firstChild = id
		}
	}
	b.quiet = min(b.quiet, max(minQuiet, longestPause*5/4))
	b.limit = max(b.limit, minLimit, 3*run.took)
}
