package harness

import (
	"context"

	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// Options say how a plan is run.
type Options struct {
	// Out is the folder for results. It is "out" when empty.
	Out string
	// Parallel is the number of cells that run at once. Zero chooses it from the number of processors.
	Parallel int
	// Resume keeps the finished cells of the run in Out, and runs the rest.
	Resume bool
	// Keep leaves the clusters of variants running until Close.
	Keep bool
	// Shuffle starts the cells in a random order, though no variant before its control.
	Shuffle bool
	// Progress, if set, receives events one at a time.
	Progress func(Event)
}

// Event reports on a task: obtaining a program, or running a cell.
type Event struct {
	Task, Status string
	// Done is set on the last event of a task.
	Done bool
	// Cell is set on the last event of a cell.
	Cell *reports.Cell
	// Kubeconfig is set on that event when the cluster was kept.
	Kubeconfig string
}

func forward(progress func(Event)) func(run.Event) {
	if progress == nil {
		return nil
	}
	return func(event run.Event) { progress(Event(event)) }
}

// Runner runs the cells of a plan into one folder. Its methods must not be called concurrently.
type Runner struct {
	runner *run.Runner
}

// NewRunner claims the folder for results. It starts no cluster.
func NewRunner(plan *Plan, options Options) (*Runner, error) {
	runner, err := run.NewRunner(plan.plan, run.Options{
		Out: options.Out, Parallel: options.Parallel, Resume: options.Resume, Keep: options.Keep, Shuffle: options.Shuffle, Progress: forward(options.Progress),
	})
	if err != nil {
		return nil, err
	}
	return &Runner{runner: runner}, nil
}

// Run runs the cells with these IDs and their controls, or with no ID every cell, unless they have run already.
// What goes wrong in a cell is its outcome. An error means an unknown ID, or that the results could not be saved.
func (r *Runner) Run(ctx context.Context, ids ...string) error { return r.runner.Run(ctx, ids...) }

// Results returns the cells that have ended, in the plan's order.
func (r *Runner) Results() reports.Results { return r.runner.Results() }

// Close stops the clusters that were kept, and releases the folder.
func (r *Runner) Close() error { return r.runner.Close() }
