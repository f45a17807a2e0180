package cell

import (
	"context"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
)

// timerSlack is how long a controller may take to act on a timer.
const timerSlack = 3 * time.Second

const timeToLive = "ttlSecondsAfterFinished"

// timer is a field of a manifest after whose time Kubernetes acts.
type timer struct {
	Field   string `json:"field"`
	Seconds int64  `json:"seconds"`
}

// timersOf lists those that run out within the judge's time.
func timersOf(script *scenario.Script) (timers []timer) {
	for _, manifest := range script.Manifests() {
		for _, mapping := range jsontree.All[map[string]any]("", manifest.Object.Object) {
			for _, field := range []string{"activeDeadlineSeconds", "progressDeadlineSeconds", "tolerationSeconds", timeToLive} {
				if seconds, _ := mapping[field].(int64); seconds > 0 && float64(seconds) <= script.Judge.Within.Seconds() {
					timers = append(timers, timer{field, seconds})
				}
			}
		}
	}
	return timers
}

// longestTimer chooses among the timers that the control lacks, and among all deadlines if healthy has no hold.
func (r *run) longestTimer() (longest timer) {
	for _, t := range timersOf(r.Script) {
		isTrigger := r.evaluation.control.Steps != nil && !slices.Contains(r.evaluation.control.Timers, t)
		if t.Seconds > longest.Seconds && (isTrigger || r.Script.Judge.Healthy.Hold == 0 && t.Field != timeToLive) {
			longest = t
		}
	}
	return longest
}

// awaitTimers keeps sampling a healthy cell until its longest timer has run out.
// A symptom that comes then may be the bug or the timer's proper effect, so it gives no verdict.
func (r *run) awaitTimers(ctx context.Context) error {
	e, longest := &r.evaluation, r.longestTimer()
	length := time.Duration(longest.Seconds) * time.Second
	// A time to live begins only when its Job has ended, for which the pace allows.
	end := r.observer.LastAction.Add(length + e.pace + timerSlack)
	if length == 0 || !e.sampled.Before(end) {
		return nil
	}
	r.Report("waiting for " + longest.Field + " to run out")
	for e.sampled.Before(end) {
		now, err := e.next(ctx, end)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(now.Readings[1:], func(reading judge.Reading) bool { return reading.True }); at >= 0 {
			return outcome.Undecided(r.Script.Judge.Healthy.Place.Errorf("healthy was true before %s had run out, and the symptom %s came afterwards; "+
				"give healthy a hold of more than %s if that is the bug, and otherwise give the judge a shorter within", longest.Field, r.Script.Judge.Symptoms[at].Name, length))
		}
	}
	return nil
}
