// Package schedule decides when each cell runs. It knows nothing of clusters.
package schedule

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/reports"
)

// orderWindow is how far a control moves ahead, so that a large plan still gives verdicts from its start.
const orderWindow = 32

// Pace is how long a control took to become healthy, which is known once it has ended so.
type Pace = func() (pace time.Duration, known bool)

// Task is a cell that still has to end. Its methods are never called at the same time.
type Task interface {
	// IDs gives "" for the control of a cell that has none.
	IDs() (own, control string)
	// Obstacle is why the cell cannot run, or nil.
	Obstacle() error
	// Run gets a nil pace if the cell has no control.
	Run(ctx context.Context, pace Pace)
	// Cancel undoes whatever Run has done, and makes why the result. It reports whether nothing is left.
	Cancel(why error) (clean bool)
	Finish() reports.Cell
}

// Scheduler runs tasks. Finish, Admit and Save are called one at a time, by the goroutine that called Run.
type Scheduler[T Task] struct {
	Parallel int
	Shuffle  bool
	// Ended holds the cells that have ended, by their IDs, and receives the others.
	Ended map[string]reports.Cell
	// Admit reports whether a task that has arrived is to run.
	Admit func(T) bool
	// Save is called after each change.
	Save func() error

	waiting []T
	running map[string]*result
	done    chan done[T]
}

type done[T Task] struct {
	task T
	// cancelled is set when it ran for nothing, since its control was not healthy.
	cancelled bool
}

// Run starts each task once it has arrived and a slot is free. It returns when no more will arrive and all have ended,
// with the error of the last save.
func (s *Scheduler[T]) Run(ctx context.Context, arrivals <-chan []T) (saveErr error) {
	s.running = map[string]*result{}
	s.done = make(chan done[T])
	for arrivals != nil || len(s.running) > 0 {
		select {
		case arrived, more := <-arrivals:
			if !more {
				arrivals = nil
			}
			s.enqueue(arrived)
		case ended := <-s.done:
			id, _ := ended.task.IDs()
			// A variant that an interruption caught ahead of its control stays pending, like those that had not started.
			if !ended.cancelled || ctx.Err() == nil {
				s.Ended[id] = ended.task.Finish()
			}
			s.running[id].cell = s.Ended[id]
			close(s.running[id].ended)
			delete(s.running, id)
		}
		s.startTasks(ctx)
		saveErr = s.Save()
	}
	return saveErr
}

// enqueue adds tasks to those waiting, controls first: each holds up its variants, and a late one would leave the machine idle at the end.
func (s *Scheduler[T]) enqueue(arrived []T) {
	tasks := slices.DeleteFunc(arrived, func(task T) bool { return !s.Admit(task) })
	for _, task := range tasks {
		id, _ := task.IDs()
		delete(s.Ended, id)
	}
	for window := range slices.Chunk(tasks, orderWindow) {
		slices.SortStableFunc(window, func(a, b T) int { return cmp.Compare(min(1, len(controlOf(a))), min(1, len(controlOf(b)))) })
	}
	if s.Shuffle {
		rand.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	}
	s.waiting = append(s.waiting, tasks...)
}

func controlOf(task Task) string {
	_, control := task.IDs()
	return control
}

// startTasks starts tasks while slots are free, and ends at once those that cannot run.
func (s *Scheduler[T]) startTasks(ctx context.Context) {
	for ctx.Err() == nil && len(s.running) < s.Parallel {
		// A task that waits for nothing comes first. Failing that, a variant runs beside its control.
		at := slices.IndexFunc(s.waiting, func(task T) bool { return controlOf(task) == "" || s.Ended[controlOf(task)].ID != "" })
		if at < 0 {
			at = slices.IndexFunc(s.waiting, func(task T) bool { return s.running[controlOf(task)] != nil })
		}
		if at < 0 {
			return
		}
		task := s.waiting[at]
		s.waiting = slices.Delete(s.waiting, at, at+1)
		id, controlID := task.IDs()
		control := s.running[controlID]
		if cell, ended := s.Ended[controlID]; ended {
			control = &result{cell, make(chan struct{})}
			close(control.ended)
		}
		if why := cmp.Or(task.Obstacle(), control.obstacle()); why != nil {
			task.Cancel(why)
			s.Ended[id] = task.Finish()
			continue
		}
		s.running[id] = &result{ended: make(chan struct{})}
		go func() { s.done <- done[T]{task, runTask(ctx, task, control)} }()
	}
}

// runTask runs a task and waits for its control, which may be nil. It cancels the task if the control is not healthy.
func runTask(ctx context.Context, task Task, control *result) (cancelled bool) {
	if control == nil {
		task.Run(ctx, nil)
		return false
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		<-control.ended
		if why := control.obstacle(); why != nil {
			stop(why)
		}
	}()
	task.Run(ctx, control.pace)
	<-control.ended
	why := control.obstacle()
	return why != nil && task.Cancel(why)
}

// result is that of a cell which may still be running. Its cell may be read once ended is closed.
type result struct {
	cell  reports.Cell
	ended chan struct{}
}

func (r *result) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// obstacle is why the variants of a control cannot be judged. It is nil for no control, a running one and a healthy one.
func (r *result) obstacle() error {
	if r == nil || !r.hasEnded() {
		return nil
	}
	return outcome.ControlObstacle(r.cell)
}

func (r *result) pace() (time.Duration, bool) {
	if !r.hasEnded() || r.obstacle() != nil {
		return 0, false
	}
	return time.Duration(r.cell.PaceSeconds * float64(time.Second)), true
}
