// Package run obtains the programs of a plan, runs its cells, and keeps the results in a folder.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run/schedule"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/machine"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/reports"
)

// maxKept bounds the memory of clusters that are left running.
const maxKept = 4

// cellMemory is what an embedded cell with two operators takes, with room to spare.
const cellMemory = 1500 << 20

// ErrInterrupted is the reason of each cell that was stopped with its run.
var ErrInterrupted = errors.New("the run was interrupted")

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
	// Guest, if set, returns what runs on a cell's cluster in place of the scenario's steps, as for exec and up.
	Guest func(reports.Cell) *cell.Guest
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

// Runner runs the cells of a plan into one folder. Its methods must not be called concurrently.
type Runner struct {
	plan      *plan.Plan
	options   Options
	out       *outdir.Folder
	redaction *redaction
	supplier  *supplier
	// kindSupplier serves the cells that have moved to kind.
	kindSupplier *supplier
	crds         *install.CRDCache
	started      time.Time
	nextSave     time.Time

	finished    map[string]reports.Cell
	interrupted bool
	// closingControls holds the pace of each healthy control that is cleaning up. If that fails, its variants are still cancelled.
	closingControls sync.Map
	// releases stop the clusters that were kept, by the IDs of their cells.
	releases map[string]func() error
	// releaseSignals lets a signal end the process, which until then waits for the run to clean up.
	releaseSignals func()
	progressMu     sync.Mutex
	// OnJudged, if set, is shown each cell when it has been judged.
	OnJudged func(reports.Cell, cell.Judged) error
	// Standbys, if set, gives cells their clusters where it has one that fits.
	Standbys *Standbys
}

// NewRunner claims the folder for results. It starts no cluster.
func NewRunner(p *plan.Plan, options Options) (*Runner, error) {
	if options.Parallel < 0 {
		return nil, fmt.Errorf("--parallel is %d; give 1 or more", options.Parallel)
	}
	if p.Existing() && (options.Parallel > 1 || options.Keep) {
		return nil, errors.New("cells on an existing cluster run one at a time and leave nothing; drop --parallel and --keep")
	}
	options.Parallel = cmp.Or(options.Parallel, defaultParallel(p.Environment))
	if kept := len(slices.DeleteFunc(p.Listing(), reports.Cell.IsControl)); options.Keep && kept > maxKept {
		return nil, fmt.Errorf("--keep would leave %d clusters running, and the limit is %d; name a scenario and a --variant", kept, maxKept)
	}
	// Cells that move to kind are replaced in the runner's own copy of the plan.
	p = new(*p)
	p.Cells = slices.Clone(p.Cells)
	r := &Runner{plan: p, options: options, started: time.Now(), finished: map[string]reports.Cell{}, releases: map[string]func() error{}}
	r.supplier = &supplier{Environment: p.Environment, progress: r.progress}
	r.kindSupplier = &supplier{Environment: plan.Environment{Backend: p.Kind, Store: p.Store}, progress: r.progress}
	r.crds = install.NewCRDCache(p.Store.Derived())
	r.releaseSignals = interrupt.Hold()
	var err error
	if r.out, err = outdir.Open(cmp.Or(options.Out, "out")); err != nil {
		r.releaseSignals()
		return nil, err
	}
	r.redaction = newRedaction(p, r.out.Dir)
	if err := r.prepareFolder(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// defaultParallel is how many cells the machine can run at once.
func defaultParallel(p plan.Environment) int {
	if p.Existing() {
		return 1
	}
	if p.Backend.Info().RunsContainers {
		return min(runtime.GOMAXPROCS(0), 3)
	}
	// A cell waits for about half of its time, so two for each processor keep them busy.
	return max(1, min(2*runtime.GOMAXPROCS(0), 8, int(machine.FreeMemory()/cellMemory)))
}

// Run runs the cells with these IDs and their controls, or with no ID every cell, unless they have run already.
// What goes wrong in a cell is its outcome. An error means an unknown ID, or that the results could not be saved.
func (r *Runner) Run(ctx context.Context, ids ...string) error {
	wanted, err := r.plan.WithControls(ids)
	if err != nil {
		return err
	}
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(ErrInterrupted) })()
	if ctx.Err() != nil {
		stop(ErrInterrupted)
	}

	if r.Standbys != nil {
		r.Standbys.beginRun(r.options.Parallel)
	}
	err = r.runCells(running, wanted, ids)
	r.interrupted = ctx.Err() != nil
	results := r.Results()
	saveErr := results.Write(r.out.Dir)
	publishErr := r.publish(results)
	return explainFullDisk(r.out.Dir, machine.Full(r.out.Dir), err, saveErr, publishErr)
}

// runCells runs cells on the plan's backend, and then on kind those that need a real node.
func (r *Runner) runCells(ctx context.Context, wanted []*plan.Cell, ids []string) error {
	obstacles, movedBefore := r.moveToKind(ctx, wanted)
	r.skipOnlyKind(obstacles)
	wanted, _ = r.plan.WithControls(ids) // A move keeps every ID.
	first := r.schedule(ctx, r.supplier, slices.DeleteFunc(slices.Clone(wanted), r.onKind))

	// A control that needs a real node takes all of its variants along.
	obstacles, movedAfter := r.moveToKind(ctx, slices.DeleteFunc(slices.Clone(r.plan.Cells), func(planned *plan.Cell) bool {
		return len(ids) > 0 && !slices.Contains(ids, planned.ID) && r.finished[planned.Control].RealNode == ""
	}))
	r.announceStaying(obstacles)
	wanted, _ = r.plan.WithControls(ids)
	moved := slices.DeleteFunc(slices.Clone(wanted), func(planned *plan.Cell) bool { return !r.onKind(planned) })
	return cmp.Or(movedBefore, first, movedAfter, r.schedule(ctx, r.kindSupplier, moved))
}

// schedule runs each cell as soon as the supplier has obtained its programs.
func (r *Runner) schedule(ctx context.Context, from *supplier, cells []*plan.Cell) error {
	if len(cells) == 0 {
		return nil
	}
	parallel := r.options.Parallel
	if from == r.kindSupplier {
		parallel = min(parallel, defaultParallel(from.Environment))
	}
	arrivals := make(chan []*task)
	go from.deliver(ctx, cells, arrivals)
	scheduler := schedule.Scheduler[*task]{Parallel: parallel, Shuffle: r.options.Shuffle, Ended: r.finished, Admit: r.admit, Save: r.save}
	return scheduler.Run(ctx, arrivals)
}

// explainFullDisk returns the first failure, or says that the disk is full. The failure then mostly names a file that was cut short, which is no help.
func explainFullDisk(dir string, full bool, failures ...error) error {
	first := cmp.Or(failures...)
	if first == nil || !full && !errors.Is(errors.Join(failures...), syscall.ENOSPC) {
		return first
	}
	return fmt.Errorf("the results in %s are incomplete (%w); make room on that disk or choose another --out, and run again", dir, syscall.ENOSPC)
}

// Results returns the cells that have ended, in the plan's order.
func (r *Runner) Results() reports.Results {
	results := reports.Results{
		SchemaVersion: reports.SchemaVersion, Profile: r.plan.Profile, Shard: r.plan.Selection.Shard,
		Started: r.started.UTC().Truncate(time.Second), Seconds: seconds(time.Since(r.started)),
		Planned: len(r.plan.Cells), Interrupted: r.interrupted, Requirements: r.redaction.requirements,
	}
	for _, planned := range r.plan.Cells {
		if cell, done := r.finished[planned.ID]; done {
			results.Cells = append(results.Cells, cell)
		} else {
			results.Pending = append(results.Pending, planned.Planned())
		}
	}
	results.Pending = append(results.Pending, r.plan.Elsewhere...)
	return stamp.Fresh(results)
}

// Close stops the clusters that were kept, and releases the folder.
func (r *Runner) Close() error {
	defer r.releaseSignals()
	var failures []error
	for _, release := range r.releases {
		failures = append(failures, release())
	}
	clear(r.releases)
	return errors.Join(append(failures, r.out.Close())...)
}

func (r *Runner) progress(event Event) {
	r.progressMu.Lock()
	defer r.progressMu.Unlock()
	if r.options.Progress != nil {
		r.options.Progress(event)
	}
}

func seconds(duration time.Duration) float64 { return float64(duration.Milliseconds()) / 1000 }

const slowSave = 500 * time.Millisecond

// save rewrites the reports after a cell, unless the plan is so large that this would take a tenth of the time.
func (r *Runner) save() error {
	start := time.Now()
	if start.Before(r.nextSave) {
		return nil
	}
	err := r.Results().Write(r.out.Dir)
	if took := time.Since(start); took > slowSave {
		r.nextSave = time.Now().Add(10 * took)
	}
	return err
}

// One runs a plan of one cell and its control, and returns that cell.
func One(ctx context.Context, p *plan.Plan, options Options) (reports.Cell, error) {
	runner, err := NewRunner(p, options)
	if err != nil {
		return reports.Cell{}, err
	}
	err = runner.Run(ctx)
	err = errors.Join(err, runner.Close(), context.Cause(ctx))
	if err != nil {
		return reports.Cell{}, err
	}
	cells := runner.Results().Cells
	return cells[len(cells)-1], nil
}
