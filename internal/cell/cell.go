// Package cell runs one script on a clean cluster, and says what it saw.
package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	// deathGrace lets a process's death be noticed when a refused connection got here first.
	deathGrace = 200 * time.Millisecond
	// closingLimit bounds each of the things that are still done after an interruption.
	closingLimit = time.Minute
	// cleanUpLimit is longer, because on the user's cluster it waits for finalizers.
	cleanUpLimit = 10 * time.Minute
)

// Spec is everything that a cell is told.
type Spec struct {
	Script *scenario.Script
	// Title, Requirement and ScenarioFiles go into the evidence, and play no part in the outcome.
	Title, Requirement string
	ScenarioFiles      map[string][]byte
	Backend            clusters.Backend
	// Programs maps each axis, and each program of the backend, to its files.
	Programs map[string]artifacts.Entry
	// Earlier maps each program that a step upgrades to the release on which the cell starts.
	Earlier map[string]artifacts.Entry
	// Via holds the releases that upgrades move to before those in Programs, in their order.
	Via       []artifacts.Entry
	NodeImage clusters.NodeImage
	// Images obtains an image that a pod names. It is nil where the nodes pull none through the harness.
	Images func(ctx context.Context, image string) (artifacts.Entry, error)
	// CRDs is shared by the cells of a run.
	CRDs *install.CRDCache
	// Copies, if set, holds the records of the copies from which clusters start.
	Copies *copies.Records
	// EvidenceDir receives the timeline, logs and objects.
	EvidenceDir string
	// Control is nil if the cell has none.
	Control *Control
	// IsControl is set for a control, whose health is no verdict and is not validated.
	IsControl bool
	// TriggerProblems are the reasons to withhold absent that were known beforehand.
	TriggerProblems []error
	// Unproven is set if the scenario is not known to reproduce anywhere. It only adds a caution to the reason for absent.
	Unproven bool
	// OnJudged, if set, is shown the cell when it has been judged.
	OnJudged func(Judged) error
	// OnHealthy, if set, is told a control's pace once it has saved what its variants need, before it cleans up.
	OnHealthy func(pace time.Duration)
	// Report is told what the cell is doing.
	Report func(phase string)
	// Confined is set for someone else's input that the user has not consented to.
	Confined bool
	// Keep leaves the cluster running until Result.Release is called.
	Keep bool
	// Guest, if set, gets the cluster in place of the script's steps and judge.
	Guest *Guest
	// Standby, if set, was started for a spec with the same SetUp. The cell uses it or closes it.
	Standby *Cluster
}

// Result is what a cell observed.
type Result struct {
	outcome.Observation
	StandIns []string
	// Assumptions and NotRun say what the simulated node did not play, and RealNode why the outcome rests on that.
	Assumptions []reports.Assumption
	NotRun      []string
	RealNode    string
	// Images are those that the nodes pulled. Delayed names one if the cell has no verdict because it had to wait for it.
	Images  []reports.Artifact
	Delayed string
	// Reported maps axes to the versions that the running programs gave for themselves.
	Reported map[string]string
	// Pace is the time from the first step until the deciding condition appeared.
	Pace time.Duration
	// Kubeconfig and Release are set when the cluster was kept.
	Kubeconfig string
	Release    func() error
	// CleanUpErr is set when something of the cell may have been left behind.
	CleanUpErr error
}

// run is the state of one cell. Each part is nil until the set-up has reached it.
type run struct {
	Spec
	result Result
	fail   context.CancelCauseFunc
	// cleanups run in reverse order.
	cleanups []func(context.Context) error

	// hosting is set once a guest has the cluster.
	hosting    atomic.Bool
	standInsMu sync.Mutex
	standIns   []string

	// earlyLogs holds the logs of a Cluster, which has no folder of evidence.
	earlyLogs *scratch.Folder
	logs      string

	dir      string
	cluster  clusters.Cluster
	client   *kube.Client
	stack    *stack.Stack
	observer *observe.Observer
	steps    *step.Cell

	evaluation evaluation
	plain      plain.Commands
	secrets    secrets
	pulls      pulls
	detail     detail.Detail
	// crashes quotes the first crash of each program that had one.
	crashes []string
}

func newRun(spec Spec) *run {
	r := &run{Spec: spec, result: Result{Reported: map[string]string{}}, logs: filepath.Join(spec.EvidenceDir, "logs")}
	r.secrets.known, _ = redact.New() // Only a pattern can fail.
	return r
}

func (r *run) setUp(ctx context.Context) error {
	return inOrder(ctx,
		r.makeFolders,
		r.startCluster,
		r.startObserving,
		r.watchSecrets,
		r.explainWaits,
		r.keepEndedLogs,
		r.startPrograms,
	)
}

// begin returns a run and what is left of its set-up. It takes over the spec's standby if that works.
// A kept cluster outlives the caller's context, so the run has a context of its own.
func begin(caller context.Context, spec Spec) (r *run, ctx context.Context, setUp func(context.Context) error) {
	if standby := spec.Standby; standby != nil && standby.claim(caller) {
		standby.run.Spec = spec
		return standby.run, standby.ctx, standby.run.adopt
	}
	r = newRun(spec)
	ctx, r.fail = context.WithCancelCause(context.WithoutCancel(caller))
	return r, ctx, r.setUp
}

// Run runs a cell. Whatever happens, it saves the evidence first and then cleans up.
func Run(caller context.Context, spec Spec) Result {
	r, ctx, setUp := begin(caller, spec)
	defer context.AfterFunc(caller, func() { r.fail(context.Cause(caller)) })()

	work := []func(context.Context) error{r.takeSteps, r.judgeAndValidate}
	if spec.Guest != nil {
		work = []func(context.Context) error{r.host}
	}
	err := inOrder(ctx, setUp)
	if err == nil {
		err = inOrder(ctx, work...)
		err = inOrder(ctx, func(ctx context.Context) error { return r.checkNode(ctx, err) })
	}
	r.result.Err = r.confirm(ctx, err)
	r.checkImages()

	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingLimit)
	defer cancel()
	r.result.NoteUnsaved(snapshot.FileName, inOrder(closing, r.saveState))
	r.result.MarkError("saving the evidence", inOrder(closing, r.saveEvidence))
	// A standby's audit log is not in its place yet.
	if spec.OnHealthy != nil && r.result.Is(reports.Absent) && r.earlyLogs == nil {
		spec.OnHealthy(r.result.Pace)
	}
	release := func() error { return r.cleanUp(context.WithoutCancel(ctx)) }
	if spec.Keep && r.cluster != nil && ctx.Err() == nil {
		r.result.Kubeconfig = r.cluster.Access().Kubeconfig
		r.result.Release = release
	} else {
		r.result.CleanUpErr = release()
		r.result.MarkError("cleaning up", r.result.CleanUpErr)
	}
	// This comes last, because a cluster may write its logs as it stops.
	r.result.NoteUnsaved("the logs", inOrder(closing, r.moveLogs))
	r.result.MarkError("saving the list of secrets", inOrder(closing, r.saveLast))
	r.result.StandIns = r.namedStandIns()
	return r.result
}

// inOrder runs actions until one fails. A panic counts as a failure, so that the cell still cleans up and the run goes on.
func inOrder(ctx context.Context, actions ...func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kuberepro itself failed; please report this: %v\n%s", cause, debug.Stack())
		}
	}()
	for _, action := range actions {
		if err := action(ctx); err != nil {
			return err
		}
	}
	return nil
}

// confirm returns the error with which the cell ends. A verdict stands only if the cluster and its programs still work.
func (r *run) confirm(ctx context.Context, err error) error {
	// A cell that was stopped may have no cluster yet.
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if err == nil || outcome.IsUndecided(err) {
		if broken := r.checkHealth(ctx); broken != nil {
			err = broken
		} else if crashed := r.stack.FirstCrashed(); crashed != "" && r.result.Healthy {
			err = outcome.Undecided(errors.New("the healthy behaviour was seen, but " + crashed + " has crashed"))
		}
	}
	if err != nil {
		select {
		case <-ctx.Done():
		case <-time.After(deathGrace):
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (r *run) checkHealth(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, closingLimit)
	defer cancel()
	if r.Guest != nil {
		// A guest may have removed an operator or a node on purpose.
		return inOrder(ctx, r.observer.Sync, r.checkPrograms)
	}
	return inOrder(ctx, r.cluster.Check, r.stack.Check, r.observer.Sync, r.checkPrograms)
}

// checkPrograms keeps a verdict from being filed under the digest of a build that did not run.
func (r *run) checkPrograms(context.Context) error {
	var failures []error
	for _, entry := range slices.Concat(slices.Collect(maps.Values(r.Programs)), slices.Collect(maps.Values(r.Earlier)), r.Via) {
		failures = append(failures, entry.CheckUnchanged())
	}
	return errors.Join(failures...)
}

func (r *run) onCleanUp(cleanup func(context.Context) error) {
	r.cleanups = append(r.cleanups, cleanup)
}

func (r *run) cleanUp(ctx context.Context) error {
	defer r.fail(nil)
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	var failures []error
	for _, cleanup := range slices.Backward(r.cleanups) {
		failures = append(failures, inOrder(ctx, cleanup))
	}
	return errors.Join(failures...)
}
