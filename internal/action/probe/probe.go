// Package probe looks for an operator's bugs, starting from samples that it serves well.
//
// It learns a baseline from the unchanged samples, and then runs trials side by side on one cluster. A trial is one or more
// sequences of steps, each in its own namespace. A check that fails gives a candidate, which is narrowed down to its trigger
// and written as a scenario. If that reproduces on a clean cluster, it is a finding.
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
	"strings"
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

// Job is one probe.
type Job struct {
	// Samples and SetUp are files of manifests. Those of SetUp are applied once, and not varied.
	Samples, SetUp []string
	// Selection names the operator, unless Programs defines it.
	Selection plan.Selection
	Programs  []string
	// Budget counts from when the programs are there.
	Budget time.Duration
	// Focus is the only field to vary, and Ignore lists fields to leave as they are.
	Focus  string
	Ignore []string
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

	operator         string
	manifests, setUp []scenario.Manifest
	shard, shards    int
	search           *search
	confirmations    sync.WaitGroup
	clusters         chan struct{}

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
		j.manifests, err = readManifests(j.Samples)
	}
	if err == nil {
		j.setUp, err = readManifests(j.SetUp)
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

// Run searches, and writes the findings and the report. Its error says that it could not search, or could not go on.
func (j *Job) Run(ctx context.Context, p *plan.Plan) (result Result, err error) {
	if err := p.Cells[0].Obstacle(); err != nil {
		return result, err
	}
	spec, err := run.Prepare(ctx, p.Environment, p.Cells[0], j.Supplying)
	if err != nil {
		return result, err
	}
	samples := objectsOf(slices.Concat(j.manifests, j.setUp))
	cleaner, show := newCleaner(samples), j.Progress
	j.Progress = func(line string) { show(cleaner.Text(line)) }
	defer func() { err = cleaner.Err(err) }()
	defer interrupt.Hold()()
	j.search = &search{spec: spec, setUp: objectsOf(j.setUp), ignored: j.Ignore, narrowing: map[string]*attempt{}}
	j.record = record{FormatVersion: formatVersion, Versions: p.Cells[0].Versions, Samples: samples, Shard: j.Shard}
	j.record.Inputs, j.record.Search = j.digest(j.Shard), j.digest("")
	folder, err := outdir.Open(j.Out)
	if err != nil {
		return result, plan.BadInput(err)
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	if err := j.begin(); err != nil {
		return result, plan.BadInput(err)
	}
	if err = cmp.Or(j.save(), j.explore(ctx)); !j.record.Begun {
		return result, err
	}
	result, incomplete := j.finish()
	return result, errors.Join(err, incomplete)
}

// finish writes the record and the report.
func (j *Job) finish() (Result, error) {
	cleaner := newCleaner(j.record.Samples)
	result := Result{
		New:    len(filter(j.record.Findings, func(f finding) bool { return f.State == confirmed })),
		Report: j.report(func(text string) string { return printable.Line(cleaner.Text(text)) }),
	}
	markdown := j.report(func(text string) string { return printable.Markdown(cleaner.Text(text)) })
	return result, errors.Join(j.record.checkCoverage(), j.save(), atomicfile.Write(j.path(reportFile), []byte(markdown)))
}

// digest covers all that decides which trials a shard has.
func (j *Job) digest(shard string) string {
	sum := sha256.New()
	for _, object := range j.record.Samples {
		_, _ = fmt.Fprint(sum, literal(object.Object))
	}
	for _, name := range keysOf(j.search.spec.Programs, nil) {
		_, _ = fmt.Fprint(sum, j.search.spec.Programs[name].Digest)
	}
	_, _ = fmt.Fprintln(sum, strings.Join(append([]string{j.Focus}, j.Ignore...), " "), j.Seed, shard, j.Selection.Nodes, j.Selection.FeatureGates)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// explore runs rounds of trials until none is left or the budget ends, and waits for the confirmations.
func (j *Job) explore(life context.Context) (err error) {
	if j.record.Begun && len(j.record.Left) == 0 {
		return nil
	}
	began := time.Now()
	outOfTime := errors.New("the budget ended before the healthy runs had; give a larger --budget")
	budgeted, stopAll := context.WithTimeoutCause(life, j.Budget, outOfTime)
	defer stopAll()
	searching, stopSearch := context.WithTimeoutCause(life, j.Budget-min(lastConfirmation, j.Budget/3), outOfTime)
	defer stopSearch()

	s := j.search
	j.clusters = make(chan struct{}, confirming)
	s.onCandidate = func(t trial, c *candidate) { j.startConfirming(budgeted, t, c) }
	j.Progress("Starting a cluster with " + j.operator + ".")
	s.cluster, err = openCluster(life, s.spec, j.operator)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, s.cluster.close())
		j.confirmations.Wait()
	}()
	if err := j.fillQueue(searching); err != nil {
		return err
	}
	for len(s.queue) > 0 && searching.Err() == nil && err == nil {
		j.Progress(fmt.Sprintf("[%s] %d trials done, %d to go", time.Since(began).Round(time.Second), len(s.tried), len(s.queue)))
		err = s.round(searching, life, s.nextRound())
		s.reportUnsplit()
		err = errors.Join(err, j.saveProgress())
	}
	for _, a := range s.narrowing {
		found, _ := errors.AsType[*candidate](a.err)
		if !s.isReported(found.causes[0]) {
			f := j.findingOf(a.trial, found)
			f.Title, f.Causes = found.sentence, nil
			j.note(f)
		}
	}
	return err
}

// fillQueue learns the baseline, and lists the trials, or takes over those of an earlier probe.
func (j *Job) fillQueue(searching context.Context) (err error) {
	s := j.search
	ctx, stop := s.cluster.until(searching)
	defer stop()
	// The set-up may hold the CRD of a sample.
	if err := s.applyShared().take(ctx, s.cluster, "default"); err != nil {
		return plan.BadInput(fmt.Errorf("--setup: %w", err))
	}
	s.sample, err = sortSamples(ctx, s.cluster.Client, j.manifests)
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
			s.reported.Store(cause, true)
		}
	}
	s.queue, s.tried = j.record.Left, j.record.Tried
	if !j.record.Begun {
		all, _ := s.firstTrials(j.Focus, j.Seed) // The focus has been checked.
		s.queue = filter(all, j.inShard)
	}
	if onDeletion != nil {
		s.report(trial{Family: deletion, Subject: len(s.sample.subjects) - 1}, onDeletion)
	}
	return j.saveProgress()
}

// inShard assigns a trial by a hash of what it does, since each shard may have seen the writes in another order.
func (j *Job) inShard(t trial) bool {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(t.String()))
	return j.shards <= 1 || int(sum.Sum32()>>8)%j.shards == j.shard-1
}

func (j *Job) saveProgress() error {
	j.mu.Lock()
	j.record.Left, j.record.Tried = slices.Clone(j.search.queue), slices.Clone(j.search.tried)
	j.record.StandIns = j.search.cluster.handle.StandIns()
	j.record.Remarks = j.search.baseline.remarks
	j.record.Begun = true
	j.mu.Unlock()
	return j.save()
}
