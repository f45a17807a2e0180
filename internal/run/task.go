package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run/schedule"
	"github.com/kuberepro/kuberepro/reports"
)

// task is a planned cell with its programs, as the scheduler runs it.
type task struct {
	runner   *Runner
	planned  *plan.Cell
	supplies supplies
	result   cell.Result
	// took is zero for a cell that has not run, or whose run was taken back.
	took time.Duration
}

func stoppedBy(err error) cell.Result { return cell.Result{Observation: outcome.Observation{Err: err}} }

// admit reports whether a task is to run: it has no result yet, or one of its programs or images has been replaced since.
func (r *Runner) admit(t *task) bool {
	t.runner = r
	earlier, done := r.finished[t.planned.ID]
	if !done || t.supplies.entries == nil || t.supplies.err != nil {
		return !done
	}
	programs := t.supplies.artifacts()
	images := min(len(programs), len(earlier.Artifacts))
	return !slices.Equal(earlier.Artifacts[:images], programs) || r.supplierOf(t.planned).imagesReplaced(earlier.Artifacts[images:])
}

func (t *task) IDs() (own, control string) { return t.planned.ID, t.planned.Control }

func (t *task) Obstacle() error {
	if _, unavailable := errors.AsType[*artifacts.UnavailableError](t.supplies.err); unavailable {
		return outcome.Unavailable(t.supplies.err)
	}
	return cmp.Or(t.planned.Obstacle(), t.supplies.err)
}

// Run runs the cell, and once more if a download has disturbed it.
func (t *task) Run(ctx context.Context, pace schedule.Pace) {
	from := t.runner.supplierOf(t.planned)
	_, _ = from.fetchImages(ctx, t.planned) // The cell reports an image that it lacks, if a pod asks for it.
	t.runOnce(ctx, pace)
	if t.result.Delayed != "" && t.result.Release == nil && t.result.CleanUpErr == nil {
		_, _ = from.images()(ctx, t.result.Delayed)
		t.runOnce(ctx, pace)
	}
	from.rememberImages(t.planned, t.result)
}

func (t *task) runOnce(ctx context.Context, pace schedule.Pace) {
	r, planned := t.runner, t.planned
	spec := cell.Spec{
		Title: planned.Source.Title, Requirement: planned.Source.Requirement, ScenarioFiles: planned.Source.Files(),
		Script: planned.Script, Backend: r.supplierOf(planned).Backend, Programs: t.supplies.entries, Earlier: t.supplies.earlier, Via: t.supplies.via, NodeImage: t.supplies.nodeImage, CRDs: r.crds,
		Images: r.supplierOf(planned).images(), Copies: r.plan.Store.Copies(),
		EvidenceDir: r.out.CellDir(planned.ID), Keep: r.options.Keep && !planned.IsControl(),
		IsControl: planned.IsControl(), TriggerProblems: planned.TriggerProblems, Confined: r.plan.Confined,
		Unproven: !slices.ContainsFunc(planned.Source.Variants(), func(variant string) bool { return planned.Source.KnownAs(variant, reports.Reproduced) }),
		Report: func(phase string) {
			r.progress(Event{Task: planned.ID, Status: r.redaction.text(planned.Scenario, phase)})
		},
	}
	if r.OnJudged != nil {
		spec.OnJudged = func(judged cell.Judged) error { return r.OnJudged(planned.Cell, judged) }
	}
	if r.options.Guest != nil {
		spec.Guest = r.options.Guest(planned.Cell)
	}
	if pace != nil {
		spec.Control = &cell.Control{Dir: r.out.CellDir(planned.Control), Pace: func() (time.Duration, bool) {
			if early, known := r.closingControls.Load(planned.Control); known {
				return early.(time.Duration), true
			}
			return pace()
		}}
	}
	if planned.IsControl() {
		spec.OnHealthy = func(pace time.Duration) { r.closingControls.Store(planned.ID, pace) }
	}
	start := time.Now()
	defer func() { t.took = time.Since(start) }()
	if err := r.out.BeginCell(planned.ID); err != nil {
		t.result = stoppedBy(fmt.Errorf("clearing the cell's folder failed: %w", err))
		return
	}
	if r.Standbys != nil && !r.onKind(planned) {
		spec.Standby = r.Standbys.take(spec)
	}
	t.result = cell.Run(ctx, spec)
	_ = r.out.RecordCell(planned.ID) // Without a record, files are told by their content, and those in doubt are kept.
}

// Cancel leaves a cell as if it had never started. If something of it cannot be removed, that becomes its result.
func (t *task) Cancel(why error) (clean bool) {
	failure := t.result.CleanUpErr
	if t.result.Release != nil {
		failure = t.result.Release()
	}
	if failure == nil && t.took > 0 {
		failure = t.runner.out.ClearCell(t.planned.ID)
	}
	if failure != nil {
		t.result = stoppedBy(fmt.Errorf("cleaning up failed: %w", failure))
		return false
	}
	t.result = stoppedBy(why)
	t.took = 0
	return true
}

// Finish makes the cell's result and reports it. Only here is an outcome compared with the known behaviour.
func (t *task) Finish() reports.Cell {
	c, result := t.planned.Cell, t.result
	t.runner.closingControls.Delete(c.ID)
	if c.IsControl() {
		result.Observation = result.OfControl()
	}
	c.Outcome, c.Symptom, c.Reason = result.Outcome()
	if c.HasVerdict() && c.Control == "" {
		first, _, _ := strings.Cut(c.Reason, "\n")
		c.Reason = first + " (the scenario has no control)" + c.Reason[len(first):]
	}
	c.Reported = result.Reported
	c.Assumptions, c.NotRun = result.Assumptions, result.NotRun
	if !t.runner.onKind(t.planned) {
		c.RealNode = result.RealNode
		if control := t.runner.finished[c.Control]; control.RealNode != "" {
			c.RealNode, c.Assumptions = control.RealNode, control.Assumptions
		}
	}
	c.StandIns = append(slices.Clone(c.StandIns), result.StandIns...)
	c.Artifacts = append(t.supplies.artifacts(), result.Images...)
	c.Optional = c.Outcome == reports.Unavailable && t.supplies.optional
	c.Seconds = seconds(t.took)
	c.PaceSeconds = seconds(result.Pace)
	c.Patched = t.planned.Script != nil && t.planned.Script.Patched()
	c.Expect(c.Expected)
	c = t.runner.redaction.cell(c)
	if result.Release != nil {
		t.runner.releases[c.ID] = result.Release
	}
	event := Event{Task: c.ID, Status: c.Summary(), Done: true, Cell: &c, Kubeconfig: result.Kubeconfig}
	if c.RealNode != "" && !c.IsControl() && !c.Moved() {
		event.Status, event.Cell = "needs a real node", nil // It ends once it is known whether it moves.
	}
	t.runner.progress(event)
	return c
}
