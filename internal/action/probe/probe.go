// Package probe looks for an operator's bugs from healthy samples, and hands over each as a scenario.
package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// lastConfirmation is the time that is kept for the candidates of the last round.
const lastConfirmation = 75 * time.Second

// InputError marks a mistake in the samples or the flags.
type InputError struct{ error }

// Job is one probe.
type Job struct {
	Samples []string
	// Selection names the operator, unless Programs defines it.
	Selection plan.Selection
	Programs  []string
	// Budget counts from when the programs are there.
	Budget time.Duration
	Focus  string
	Seed   uint64
	// Shard is "I/N", or empty.
	Shard string
	Out   string
	// Accepted is a folder with an entry for each finding that is known.
	Accepted string
	Resume   bool
	// Progress receives lines from any goroutine, and Supplying follows downloads and the compiler.
	Progress  func(string)
	Supplying func(run.Event)

	operator      string
	manifests     []scenario.Manifest
	shard, shards int
	search        *search
	confirmations sync.WaitGroup
	clusters      chan struct{}

	mu     sync.Mutex
	record record
}

// Result is what a probe has come to.
type Result struct {
	// New counts the findings that have not been accepted.
	New    int
	Report string
}

// Plan checks the input, and starts nothing.
func (j *Job) Plan(ctx context.Context) (p *plan.Plan, err error) {
	if j.Budget <= 0 {
		return nil, fmt.Errorf("--budget is %s; give a time such as 10m", j.Budget)
	}
	if info, err := os.Stat(j.Accepted); j.Accepted != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("--accepted %s is no folder; give the one into which you have copied findings", j.Accepted)
	}
	j.shard, j.shards, err = plan.ParseShard(j.Shard)
	if err == nil {
		j.manifests, err = readSamples(j.Samples)
	}
	if err == nil {
		p, err = plan.Bare(ctx, j.Selection, "probe", "probe", j.Programs)
	}
	if err != nil {
		return nil, err
	}
	if _, err := p.OnlyCell(); err != nil {
		return nil, err
	}
	operators := p.Cells[0].Source.Programs.Among(p.Cells[0].Source.Axes(), program.Operator)
	switch {
	case len(operators) != 1:
		return nil, fmt.Errorf("probe takes one operator, and was given %d; name it with --build, --with or --program", len(operators))
	case p.Backend.Info().Name != "embedded":
		return nil, errors.New("probe needs the embedded backend, which runs on Linux")
	}
	j.operator = operators[0]
	return p, nil
}

// Run fails if the probe could not look, or could not go on.
func (j *Job) Run(ctx context.Context, p *plan.Plan) (result Result, err error) {
	if err := p.Cells[0].Obstacle(); err != nil {
		return result, err
	}
	spec, err := run.Prepare(ctx, p.Environment, p.Cells[0], j.Supplying)
	if err != nil {
		return result, err
	}
	cleaner, show := newCleaner(j.manifests), j.Progress
	j.Progress = func(line string) { show(cleaner.Text(line)) }
	defer func() { err = cleaner.Err(err) }()
	defer interrupt.Hold()()
	j.search = &search{spec: spec, chased: map[string]*attempt{}, spent: map[bool]time.Duration{}}
	j.record = record{FormatVersion: formatVersion, Inputs: j.inputs(), Versions: p.Cells[0].Versions}
	folder, err := outdir.Open(j.Out)
	if err != nil {
		return result, InputError{err}
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	if err := map[bool]func() error{true: j.resume, false: j.setAside}[j.Resume](); err != nil {
		return result, InputError{err}
	}
	err = cmp.Or(j.save(), j.look(ctx))
	if !j.record.Begun {
		return result, err
	}
	for _, f := range j.record.Findings {
		if f.State == confirmed {
			result.New++
		}
	}
	err = cmp.Or(err, j.record.checkCoverage())
	result.Report = j.report(func(text string) string { return printable.Line(cleaner.Text(text)) })
	markdown := j.report(func(text string) string { return printable.Markdown(cleaner.Text(text)) })
	return result, errors.Join(err, j.save(), atomicfile.Write(j.path(reportFile), []byte(markdown)))
}

func (j *Job) inputs() string {
	sum := sha256.New()
	for _, manifest := range j.manifests {
		_, _ = fmt.Fprint(sum, literal(manifest.Object.Object))
	}
	for _, name := range keysOf(j.search.spec.Programs, nil) {
		_, _ = fmt.Fprint(sum, j.search.spec.Programs[name].Digest)
	}
	_, _ = fmt.Fprintln(sum, j.Focus, j.Seed, j.Shard, j.Selection.Nodes, j.Selection.FeatureGates)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (j *Job) look(life context.Context) (err error) {
	began := time.Now()
	outOfTime := errors.New("the budget ended before the healthy runs had; give a larger --budget")
	budgeted, stopAll := context.WithTimeoutCause(life, j.Budget, outOfTime)
	defer stopAll()
	searching, stopSearch := context.WithTimeoutCause(life, j.Budget-min(lastConfirmation, j.Budget/3), outOfTime)
	defer stopSearch()

	s := j.search
	j.clusters = make(chan struct{}, confirming)
	s.raise = func(t trial, a *candidate) { j.raise(budgeted, t, a) }
	j.Progress("Starting a cluster with " + j.operator + ".")
	s.lab, err = openLab(life, s.spec, j.operator)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, s.lab.close())
		j.confirmations.Wait()
	}()
	if err := j.begin(searching); err != nil {
		return err
	}
	for len(s.queue) > 0 && searching.Err() == nil && err == nil {
		j.Progress(fmt.Sprintf("[%s] %d trials done, %d to go", time.Since(began).Round(time.Second), len(s.tried), len(s.queue)))
		err = s.round(searching, life, s.next())
		s.raiseUnsplit()
		err = errors.Join(err, j.checkpoint())
	}
	for _, a := range s.chased {
		found, _ := errors.AsType[*candidate](a.err)
		found.causes = []string{"not narrowed down: " + found.causes[0]}
		j.note(finding{Name: found.name(), Title: found.sentence, State: unconfirmed, Why: "the probe ended before it had been narrowed down", Again: &a.trial})
	}
	return err
}

// begin records the baseline, and fills the queue.
func (j *Job) begin(searching context.Context) (err error) {
	s := j.search
	ctx, stop := context.WithCancelCause(s.lab.ctx)
	defer stop(nil)
	defer context.AfterFunc(searching, func() { stop(context.Cause(searching)) })()
	s.sample, err = sortSamples(ctx, s.lab.Client, j.manifests)
	if err == nil {
		_, err = s.inputTrials(j.Focus, j.Seed)
	}
	if err == nil {
		err = s.prepare()
	}
	if err != nil {
		return err
	}
	j.Progress("Learning from the healthy samples.")
	onDeletion, err := s.learn(ctx)
	if err != nil {
		return err
	}
	for _, f := range j.record.Findings {
		for _, cause := range f.Causes {
			s.claimed.Store(cause, true)
		}
	}
	s.queue, s.tried = j.record.Left, j.record.Tried
	if !j.record.Begun {
		all, _ := s.firstTrials(j.Focus, j.Seed) // The focus has been checked.
		s.queue = slices.DeleteFunc(all, func(t trial) bool { return !j.isOwn(t) })
	}
	if onDeletion != nil {
		s.claim(trial{Family: deletion, Subject: len(s.sample.subjects) - 1}, onDeletion)
	}
	return j.checkpoint()
}

// isOwn goes by what a trial does, since the shards may have learnt the writes in another order.
func (j *Job) isOwn(t trial) bool {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(t.String()))
	return j.shards <= 1 || int(sum.Sum32()>>8)%j.shards == j.shard-1
}

func (j *Job) checkpoint() error {
	j.mu.Lock()
	j.record.Left, j.record.Tried = slices.Clone(j.search.queue), slices.Clone(j.search.tried)
	j.record.StandIns = j.search.lab.StandIns()
	j.record.Remarks = j.search.baseline.remarks
	j.record.Begun = true
	j.mu.Unlock()
	return j.save()
}
