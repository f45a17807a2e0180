package capture

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/action/shrink"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file looks for the trigger, and for what is not needed. Each trial leaves out one thing, and they run side by side
// on one clean cluster, each in a namespace of its own. What they show guides the search, and is no verdict.

const (
	// settleTime lets controllers and admission see what an owner needs before the owner comes.
	settleTime = 2 * time.Second
	// A trial is at rest after quietTime with no write, which is longer than a simulated pod takes to start.
	// It is given up after longQuietTime, which is longer than a container's first back-off, or after trialLimit in all.
	quietTime, longQuietTime, trialLimit = 4 * time.Second, 12 * time.Second, time.Minute
	pollTime                             = 500 * time.Millisecond
)

// result is what a trial showed.
type result int

const (
	running result = iota
	showsSymptom
	isHealthy
	// showsNeither is also the result of a trial whose objects the API server refuses.
	showsNeither
)

// trial is one copy of the objects.
type trial struct {
	// cuts are what it lacks.
	cuts      []shrink.Cut
	namespace string
	owner     *unstructured.Unstructured
	result    result
	// created counts the objects in its namespace. A control should have as many as can be.
	created int
}

// lab is the clean cluster.
type lab struct {
	*cell.Cluster
	*draft
	observer *observe.Observer
	// own holds the objects that each trial has a copy of.
	own    []*unstructured.Unstructured
	trials int
	say    func(string)
}

// search leaves the draft with a trigger if it finds one, and without the objects and fields that the symptom does not need.
// It starts no further trials after the budget, or after twice that while its best control lacks objects that the variant has.
func (l *lab) search(ctx context.Context, began time.Time, budget time.Duration) error {
	l.applyShared(ctx)
	// The labels of the namespace come first, as they are few and are often what brings in a webhook.
	open := slices.DeleteFunc(shrink.Cuts(l.own), func(c shrink.Cut) bool {
		return c.IsIn(l.own[len(l.own)-1]) && c.Depth() == 0 || isOfNamespace(c) && c.Depth() < 3
	})
	slices.SortStableFunc(open, func(a, b shrink.Cut) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	var needless []shrink.Cut
	var control *trial
	whole, limit := &trial{}, budget
	for wave := []*trial{whole}; len(wave) > 0 || len(open) > 0 && time.Since(began) < limit; wave = nil {
		for ; len(open) > 0 && len(wave) < min(4*runtime.GOMAXPROCS(0), 16); open = open[1:] {
			wave = append(wave, &trial{cuts: open[:1:1]})
		}
		if err := l.run(ctx, wave); err != nil {
			return err
		} else if whole.result != showsSymptom {
			l.say("The symptom did not show in a first trial, so no trigger is looked for.")
			return nil
		}
		for _, t := range wave {
			if t != whole && t.result == showsSymptom {
				needless = append(needless, t.cuts[0])
				open = slices.DeleteFunc(open, t.cuts[0].Covers)
			}
			control = betterControl(control, t)
		}
		if limit = budget; focus(open, control) && control.created < whole.created {
			limit *= 2
		}
	}
	if len(open) > 0 {
		l.say(fmt.Sprintf("The budget left no time to try %d more cuts, so the scenario may hold objects that it does not need. A larger --budget tries them.", len(open)))
	}
	return l.conclude(ctx, needless, control)
}

// betterControl returns the healthy trial that loses the fewest objects, and among those the one with the most specific cut. best may be nil.
func betterControl(best, t *trial) *trial {
	if t.result == isHealthy && (best == nil || cmp.Or(best.created-t.created, rankOf(t.cuts[0])-rankOf(best.cuts[0]), best.cuts[0].Depth()-t.cuts[0].Depth()) < 0) {
		return t
	}
	return best
}

// focus moves the cuts inside a control's own to the front, the outermost first, since one of them may be the real trigger.
// It reports whether there are any.
func focus(open []shrink.Cut, control *trial) bool {
	if control == nil {
		return false
	}
	order := func(c shrink.Cut) int {
		if control.cuts[0].Covers(c) {
			return c.Depth()
		}
		return math.MaxInt
	}
	slices.SortStableFunc(open, func(a, b shrink.Cut) int { return cmp.Compare(order(a), order(b)) })
	return len(open) > 0 && control.cuts[0].Covers(open[0])
}

func isOfNamespace(c shrink.Cut) bool { return strings.HasPrefix(c.String(), "Namespace/") }

// rankOf puts the namespace's labels first, then whole objects, and then fields.
func rankOf(c shrink.Cut) int {
	return slices.Index([]bool{isOfNamespace(c), c.Depth() == 0, true}, true)
}

// conclude takes the control's cut as the trigger, and keeps the cuts that were needless one by one if they also work together.
func (l *lab) conclude(ctx context.Context, needless []shrink.Cut, control *trial) error {
	if control != nil {
		l.trigger, l.uncut = &control.cuts[0], l.objects
		needless = slices.DeleteFunc(needless, func(c shrink.Cut) bool { return c.Covers(*l.trigger) })
	} else if l.symptom == notReady {
		return nil // With no control, it might be just as unready with everything cut.
	}
	if l.symptom == notReady {
		needless = withoutNamed(needless, l.own)
	}
	// Each pair is a variant and its control: with all the cuts, or else with either half of them.
	var pairs []*trial
	for i, cuts := range [][]shrink.Cut{needless, needless[:len(needless)/2], needless[len(needless)/2:]} {
		if len(cuts) == 0 || i > 0 && len(cuts) == len(needless) {
			continue
		}
		healthy := &trial{result: isHealthy}
		if l.trigger != nil {
			healthy = &trial{cuts: append(slices.Clone(cuts), *l.trigger)}
		}
		pairs = append(pairs, &trial{cuts: cuts}, healthy)
	}
	err := l.run(ctx, slices.DeleteFunc(slices.Clone(pairs), func(t *trial) bool { return t.result != running }))
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0].result == showsSymptom && pair[1].result == isHealthy {
			l.objects, l.uncut = pair[0].without(l.objects), l.objects
			l.say("Left out " + english.Plural(len(pair[0].cuts), "object or field", "objects or fields") + " that the symptom does not need.")
			break
		}
	}
	return err
}

// withoutNamed drops the cuts in an object that another would still name. The owner might then be unready for want of it, which is another bug.
func withoutNamed(cuts []shrink.Cut, objects []*unstructured.Unstructured) []shrink.Cut {
	named := map[string]bool{}
	for _, o := range (&trial{cuts: cuts}).without(objects) {
		references(o.Object, func(name, _ string) { named[name] = true })
	}
	return slices.DeleteFunc(cuts, func(c shrink.Cut) bool {
		return slices.ContainsFunc(objects[:len(objects)-1], func(o *unstructured.Unstructured) bool { return c.IsIn(o) && named[o.GetName()] })
	})
}

// without returns manifests after the trial's cuts.
func (t *trial) without(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	for _, c := range t.cuts {
		objects = c.From(objects)
	}
	return objects
}

func isOwn(o *unstructured.Unstructured) bool {
	return o.GetNamespace() == scenario.Namespace || o.GetKind() == "Namespace" && o.GetName() == scenario.Namespace
}

// applyShared applies the objects from outside the namespace, once for all trials.
// It takes out of the draft those that the cluster refuses, and those of a kind that it does not serve.
func (l *lab) applyShared(ctx context.Context) {
	owner := l.objects[len(l.objects)-1]
	l.objects = slices.DeleteFunc(slices.Clone(l.objects), func(o *unstructured.Unstructured) bool {
		_, err := l.Stack().Client.RefOf(o)
		if !isOwn(o) {
			err = l.apply(ctx, o)
		}
		if err != nil && o != owner {
			l.gaps = append(l.gaps, fmt.Sprintf("without the %s %s, which a clean cluster did not take (%v)", o.GetKind(), o.GetName(), err))
		} else if isOwn(o) {
			l.own = append(l.own, o)
		}
		return err != nil && o != owner
	})
}

func (l *lab) apply(ctx context.Context, o *unstructured.Unstructured) error {
	ref, err := l.Stack().Client.RefOf(o)
	if err == nil {
		_, err = l.Stack().Client.Apply(ctx, ref, o)
	}
	return err
}

// run starts trials together, and waits until each has a result.
func (l *lab) run(ctx context.Context, wave []*trial) error {
	if len(wave) == 0 {
		return nil
	}
	for _, t := range wave {
		l.prepare(ctx, t)
	}
	time.Sleep(settleTime)
	for _, t := range wave {
		if t.result == running && l.apply(ctx, t.owner) != nil {
			t.result = showsNeither
		}
	}
	for began := time.Now(); slices.ContainsFunc(wave, func(t *trial) bool { return t.result == running }); time.Sleep(pollTime) {
		if err := cmp.Or(context.Cause(l.Context()), l.observer.Refresh(ctx)); err != nil {
			return err
		}
		events, latest := map[string][]*timeline.Event{}, began
		for _, event := range l.observer.Events() {
			if event.HasEffect() && !timeline.IsNoise(event.Resource) && slices.ContainsFunc(wave, func(t *trial) bool { return t.result == running && t.namespace == event.Namespace }) {
				events[event.Namespace], latest = append(events[event.Namespace], event), event.Time
			}
		}
		for _, t := range wave {
			if t.result == running {
				l.judgeTrial(ctx, t, events[t.namespace], began, time.Since(latest))
			}
		}
	}
	return nil
}

// prepare makes a trial's namespace and all that its owner needs.
func (l *lab) prepare(ctx context.Context, t *trial) {
	l.trials++
	t.namespace = fmt.Sprint("trial-", l.trials)
	objects := t.without(l.own)
	for _, o := range append([]*unstructured.Unstructured{newNamespace(scenario.Namespace, nil)}, objects[:len(objects)-1]...) {
		if l.apply(ctx, moved(o, scenario.Namespace, t.namespace)) != nil {
			t.result = showsNeither
		}
	}
	t.owner = moved(objects[len(objects)-1], scenario.Namespace, t.namespace)
}

// judgeTrial gives a trial its result, if it has one by now. waveQuiet is the time since the last write in any trial that still runs.
func (l *lab) judgeTrial(ctx context.Context, t *trial, events []*timeline.Event, began time.Time, waveQuiet time.Duration) {
	quiet, timeIsUp := time.Since(began), time.Since(began) > trialLimit
	if len(events) > 0 {
		quiet = min(quiet, time.Since(events[len(events)-1].Time))
	}
	// A quiet trial may be waiting for an operator that is busy with the others.
	atRest := timeIsUp || quiet > max(quietTime, 2*l.period) && (waveQuiet > quietTime || quiet > longQuietTime)
	holds := func(condition string) bool {
		return l.observer.Holds(ctx, inNamespace(l.clean(condition), t.namespace))
	}
	tally := loop.Count(events)
	recreated := tally.Loops(loop.Few(), loop.Tally{}).Deletions
	t.created = len(tally.Creations)
	switch subject := (timeline.Key{Resource: l.subjects[0].resource.plural(), Namespace: t.namespace, Name: loop.Family(l.subjects[0].GetName())}); {
	// The condition of a recreation loop may count in every namespace, so the events decide instead.
	case l.symptom == scenario.RecreationLoop && recreated[subject] != nil, l.symptom != scenario.RecreationLoop && (atRest || l.symptom != notReady) && holds(l.seen):
		t.result = showsSymptom
	case atRest && !timeIsUp && holds(strings.Join(l.ready, " && ")):
		t.result = isHealthy
	case atRest && (quiet > longQuietTime || l.symptom != crashLoop), timeIsUp:
		t.result = showsNeither
	default:
		return
	}
	if ref, err := l.Stack().Client.RefOf(t.owner); err == nil && quiet < quietTime {
		_ = l.Stack().Client.Delete(ctx, ref) // This only ends a loop, which would slow the other trials.
	}
}
