package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/reports"
)

// Result is what Into came to.
type Result struct {
	// Symptom is the one that every cut has kept. It is empty if no folder was written.
	Symptom string
	// LinesBefore and LinesAfter count the variant's manifests.
	LinesBefore, LinesAfter int
	// Untried is the number of cuts for which there was no time.
	Untried int
}

// Into cuts objects and fields from the manifests of a plan's one variant while it shows the same symptom and its control
// stays healthy. After each cut, the new folder dir holds the best scenario so far. The trials may share a cluster, so run
// that scenario for a verdict. The budget counts from the first cut.
func Into(ctx context.Context, p *plan.Plan, dir string, budget time.Duration, progress func(run.Event)) (Result, error) {
	if len(p.Cells) == 1 && p.Cells[0].Skip == "" {
		return Result{}, errNoControl
	}
	return Checked(ctx, p, dir, budget, progress)
}

var errNoControl = errors.New("shrink takes one cell that has a control, on a cluster of its own; without a control, cutting everything could pass for the bug")

// Checked is Into for a cell that need not have a control. Its caller has another way to tell that the result is the same bug.
func Checked(ctx context.Context, p *plan.Plan, dir string, budget time.Duration, show func(run.Event)) (result Result, err error) {
	draft, err := firstDraft(p, dir)
	if err != nil {
		return result, err
	}
	cleaner := publish.ScenarioCleaner(p.Cells[0].Source.Files())
	defer func() { err = cleaner.Err(err) }()
	progress := func(event run.Event) {
		if show != nil {
			event.Task, event.Status = cleaner.Text(event.Task), cleaner.Text(event.Status)
			show(event)
		}
	}
	defer interrupt.Hold()()
	t := &trials{cell: p.Cells[len(p.Cells)-1], progress: progress}
	if err := t.start(ctx, p.Environment); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	whole, err := draft.Scenario()
	if err != nil {
		return result, err
	}
	if reason, err := t.try(ctx, whole); err != nil || reason != "" {
		return result, cmp.Or(err, fmt.Errorf("there is nothing to shrink, since before any cut %s", reason))
	}
	result = Result{Symptom: t.symptom, LinesBefore: draft.Size(), LinesAfter: draft.Size()}
	lock, err := createLocked(dir)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	folder := Folder{Dir: dir}
	if err := folder.Save(draft); err != nil {
		return Result{}, err
	}
	result.Untried, err = Run(draft, time.Now().Add(budget), func(s *scenario.Scenario) (string, error) { return t.try(ctx, s) }, func(trial Trial) error {
		if trial.Reason != "" {
			progress(run.Event{Task: trial.Cut, Status: "needed: without it " + trial.Reason, Done: true})
			return nil
		}
		result.LinesAfter = trial.Draft.Size()
		progress(run.Event{Task: trial.Cut, Status: fmt.Sprintf("cut; %d lines are left", result.LinesAfter), Done: true})
		return folder.Save(trial.Draft)
	})
	return result, err
}

// createLocked makes the folder and locks it. Someone else may have made it since the search began.
func createLocked(dir string) (*outdir.Lock, error) {
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o755); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, fmt.Errorf("%w; name a new folder", err)
	}
	return outdir.TryLock(dir)
}

func firstDraft(p *plan.Plan, dir string) (Draft, error) {
	if len(p.Cells) == 0 {
		return Draft{}, errors.New("the selection has no cell; name one variant, and no shard")
	}
	cell := p.Cells[len(p.Cells)-1]
	switch _, err := os.Lstat(dir); {
	case err == nil:
		return Draft{}, fmt.Errorf("%s is there already; name a new folder", dir)
	case cell.Skip != "":
		return Draft{}, errors.New("the cell is skipped: " + cell.Skip)
	case p.Existing() || len(p.Cells) > 2 || len(p.Cells) == 2 && cell.ControlCell == nil:
		return Draft{}, errNoControl
	}
	scripts := [2]*scenario.Script{cell.Script}
	if cell.ControlCell != nil {
		scripts[1] = cell.ControlCell.Script
	}
	return NewDraft(cell.Source, cell.Variant, cell.Releases(), scripts)
}

// Confirm runs a result on clean clusters, on the versions of the cell that it was cut from.
// An error means that it is not known to show the symptom.
func Confirm(ctx context.Context, selection plan.Selection, from reports.Cell, dir, symptom string, runOne func(p *plan.Plan, out string) (reports.Cell, error)) (sentence string, _ error) {
	selection.Scenarios = []string{dir + "/"}
	selection.With = pairs.Format("%s=%s", from.Versions)
	p, err := plan.New(ctx, selection)
	if err != nil {
		return "", err
	}
	cell, err := runOne(p, filepath.Join(dir, "out"))
	if err != nil {
		return "", err
	}
	if cell.Outcome != reports.Reproduced || cell.Symptom != symptom {
		return "", fmt.Errorf("do not rely on the result: on clean clusters it is %s, and not %s: %s", outcome.Describe(cell), symptom, cell.Reason)
	}
	return fmt.Sprintf("On clean clusters it is still %s, with %s.", outcome.Describe(cell), strings.Join(selection.With, " ")), nil
}
