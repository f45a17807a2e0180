package schedule

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/reports"
)

// script is a task that takes a set time, and ends with a set outcome. Its time is that of a synctest bubble.
type script struct {
	id, control string
	takes       time.Duration
	ends        reports.Outcome
	obstacle    error

	runs         int
	began, ended time.Time
	pace         time.Duration
	calledOff    error
}

func (s *script) IDs() (own, control string) { return s.id, s.control }
func (s *script) Obstacle() error            { return s.obstacle }

func (s *script) Run(ctx context.Context, pace Pace) {
	s.runs++
	s.began = time.Now()
	defer func() { s.ended = time.Now() }()
	for known := pace == nil; !known || time.Since(s.began) < s.takes; {
		select {
		case <-ctx.Done():
			s.ends = reports.Error
			return
		case <-time.After(time.Second):
		}
		if pace != nil {
			s.pace, known = pace()
		}
	}
}

func (s *script) Cancel(why error) bool {
	s.calledOff = why
	return true
}

func (s *script) Finish() reports.Cell {
	cell := reports.Cell{ID: s.id, Outcome: s.ends, PaceSeconds: s.takes.Seconds()}
	if s.calledOff != nil {
		cell.Outcome, _, cell.Reason = outcome.Observation{Err: s.calledOff}.Outcome()
	}
	return cell
}

func runAll(ctx context.Context, t *testing.T, scheduler Scheduler[*script], tasks ...*script) map[string]reports.Cell {
	t.Helper()
	if scheduler.Ended == nil {
		scheduler.Ended = map[string]reports.Cell{}
	}
	scheduler.Admit = func(task *script) bool { return scheduler.Ended[task.id].ID == "" }
	scheduler.Save = func() error { return nil }
	arrivals := make(chan []*script, 1)
	arrivals <- slices.Clone(tasks)
	close(arrivals)
	if err := scheduler.Run(ctx, arrivals); err != nil {
		t.Fatal(err)
	}
	return scheduler.Ended
}

func pair(controlEnds reports.Outcome) (control, variant *script) {
	return &script{id: "control", takes: time.Minute, ends: controlEnds},
		&script{id: "variant", control: "control", takes: 10 * time.Second, ends: reports.Reproduced}
}

func TestAVariantRunsOnceBesideItsControlOrAfterIt(t *testing.T) {
	for parallel, wantLag := range map[int]time.Duration{1: time.Minute, 2: 0} {
		synctest.Test(t, func(t *testing.T) {
			control, variant := pair(reports.Absent)
			ended := runAll(t.Context(), t, Scheduler[*script]{Parallel: parallel}, variant, control)
			lag := variant.began.Sub(control.began)
			if lag != wantLag || variant.runs != 1 || variant.pace != time.Minute || ended["variant"].Outcome != reports.Reproduced {
				t.Errorf("with %d places it began %s late: %+v", parallel, lag, variant)
			}
		})
	}
}

func TestAVariantIsCalledOffUnlessItsControlIsHealthy(t *testing.T) {
	for controlEnds, want := range map[reports.Outcome]reports.Outcome{
		reports.Inconclusive: reports.Inconclusive, reports.Error: reports.Inconclusive, reports.Skipped: reports.Skipped,
	} {
		for parallel := 1; parallel <= 2; parallel++ {
			synctest.Test(t, func(t *testing.T) {
				control, variant := pair(controlEnds)
				variant.takes = time.Hour
				began := time.Now()
				ended := runAll(t.Context(), t, Scheduler[*script]{Parallel: parallel}, control, variant)
				if ended["variant"].Outcome != want || variant.runs != parallel-1 || time.Since(began) != time.Minute {
					t.Errorf("after %s, with %d places: %+v in %s", controlEnds, parallel, ended["variant"], time.Since(began))
				}
			})
		}
	}
}

func TestAnInterruptedVariantStaysPending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 30500*time.Millisecond)
		defer cancel()
		control, variant := pair(reports.Absent)
		later := &script{id: "later", control: "control"}
		ended := runAll(ctx, t, Scheduler[*script]{Parallel: 2}, control, variant, later)
		if len(ended) != 1 || ended["control"].Outcome != reports.Error || later.runs != 0 {
			t.Errorf("got %+v", ended)
		}
	})
}

func TestAControlOfAnEarlierRunServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control, variant := pair(reports.Absent)
		earlier := map[string]reports.Cell{"control": {ID: "control", Outcome: reports.Absent, PaceSeconds: 7}}
		runAll(t.Context(), t, Scheduler[*script]{Parallel: 2, Ended: earlier}, control, variant)
		if control.runs != 0 || variant.pace != 7*time.Second {
			t.Errorf("got %+v and %+v", control, variant)
		}
	})
}

func TestEveryCellEndsOnceWithinThePlacesAndNoneBeforeItsControl(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		var tasks []*script
		for i := range 40 {
			task := &script{id: fmt.Sprint(i), takes: time.Duration(1+random.IntN(20)) * time.Second, ends: reports.Absent}
			if i%4 > 0 {
				task.control = fmt.Sprint(i - i%4)
			}
			if random.IntN(10) == 0 {
				task.obstacle = outcome.Unavailable(errors.New("gone"))
			}
			tasks = append(tasks, task)
		}
		scheduler := Scheduler[*script]{Parallel: 1 + random.IntN(5), Shuffle: random.IntN(2) == 0}
		synctest.Test(t, func(t *testing.T) {
			if ended := runAll(t.Context(), t, scheduler, tasks...); len(ended) != len(tasks) {
				t.Fatalf("%d cells ended", len(ended))
			}
			for i, task := range tasks {
				checkPlace(t, task, tasks[i-i%4], tasks, scheduler.Parallel)
			}
		})
	}
}

func checkPlace(t *testing.T, task, control *script, all []*script, parallel int) {
	t.Helper()
	if task.obstacle != nil || control.obstacle != nil {
		if task.runs != 0 || task.calledOff == nil {
			t.Errorf("%+v cannot run", task)
		}
		return
	}
	beside := slices.DeleteFunc(slices.Clone(all), func(other *script) bool { return other.began.After(task.began) || !other.ended.After(task.began) })
	if task.runs != 1 || len(beside) > parallel || task.began.Before(control.began) || task.ended.Before(control.ended) {
		t.Errorf("%+v ran as one of %d, in %d places, with the control %+v", task, len(beside), parallel, control)
	}
}
