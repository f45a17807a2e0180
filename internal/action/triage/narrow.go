package triage

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/action/bisect"
	"github.com/kuberepro/kuberepro/internal/action/shrink"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/reports"
)

// cellsToShrink is the least that shrinking takes: the uncut scenario, two cuts, and the check of the result.
const cellsToShrink = 5

var errBudget = errors.New("the budget is used up")

func isAbsent(cell reports.Cell) bool { return cell.Outcome == reports.Absent }

// shrink keeps a smaller scenario only if it has the same verdicts as the whole one, on every version that gave one.
func (j *Job) shrink(ctx context.Context, first reports.Cell, versions map[string][]string) error {
	isFixed := slices.ContainsFunc(j.cells, isAbsent)
	switch {
	case first.Control == "" && !isFixed && first.Symptom != scenario.Panic:
		j.Say("It was not shrunk: without a control or a fixed release, cutting too much could pass for the bug.")
		return nil
	case !j.hasTimeFor(cellsToShrink):
		j.Say("The budget left no time to shrink the scenario.")
		return nil
	}
	p, err := plan.New(ctx, j.selection(scenarioFolder, listsOf(first.Versions)))
	if err != nil {
		return err
	}
	j.Gate.Admit(p)
	// Bisecting takes the larger part.
	share := time.Until(j.deadline) - 3*j.cellTime
	if isFixed {
		share /= 3
	}
	dir := j.path(shrunkFolder)
	result, err := shrink.Checked(ctx, p, dir, share, j.Progress)
	var cells []reports.Cell
	if err == nil && result.LinesAfter < result.LinesBefore {
		cells, err = j.run(ctx, shrunkFolder, versions, filepath.Join(dir, "out"))
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		j.Say("It was not shrunk: " + err.Error())
	case cells == nil:
		j.Say("Nothing could be cut from the scenario in the time that there was.")
	case !sameVerdicts(j.cells, cells):
		j.Say("The smaller scenario gave other verdicts than the whole one, so it is not kept.")
	default:
		j.addFinding("The scenario was cut from %d lines to %d, and the bundle has the smaller one.", result.LinesBefore, result.LinesAfter)
		return j.writeBundle(ctx, filepath.Join(dir, "out"))
	}
	return os.RemoveAll(dir)
}

func sameVerdicts(whole, smaller []reports.Cell) bool {
	return slices.ContainsFunc(smaller, isReproduced) && !slices.ContainsFunc(smaller, func(cell reports.Cell) bool {
		return slices.ContainsFunc(whole, func(other reports.Cell) bool {
			return maps.Equal(cell.Versions, other.Versions) && (other.HasVerdict() || isReproduced(cell)) && other.Outcome != cell.Outcome
		})
	})
}

// fixedAxis finds a cell without the bug that differs from the first in one axis.
func (j *Job) fixedAxis(first reports.Cell) (axis string, fixed reports.Cell) {
	for _, cell := range j.cells {
		differing := slices.DeleteFunc(slices.Collect(maps.Keys(cell.Versions)), func(axis string) bool { return cell.Versions[axis] == first.Versions[axis] })
		if isAbsent(cell) && len(differing) == 1 && !j.versions.isBuilt(differing[0]) {
			return differing[0], cell
		}
	}
	return "", fixed
}

func (j *Job) bisect(ctx context.Context, first reports.Cell) error {
	axis, fixed := j.fixedAxis(first)
	if axis == "" {
		return nil
	}
	others := listsOf(first.Versions)
	delete(others, axis)
	// Both ends have just run.
	known := map[string]reports.Cell{first.Versions[axis]: first, fixed.Versions[axis]: fixed}
	search := bisect.Job{
		Selection: j.selection(scenarioFolder, others), Axis: axis, Bad: first.Versions[axis], Good: fixed.Versions[axis], Out: j.path(bisectFolder),
		Note: func(string) {},
		Say: func(line string) {
			if strings.HasPrefix(line, "run ") {
				j.Say(line)
			}
		},
		RunOne: func(p *plan.Plan, out string) (reports.Cell, error) { return j.tryRelease(ctx, p, out, axis, known) },
	}
	_, err := search.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		j.addFinding("%s", search.Answer)
	default:
		j.addFinding("The release of %s in which it changes was not found (%v).", axis, err)
		j.Say("To go on: kuberepro bisect " + j.path(scenarioFolder) + "/ --axis " + axis + " --bad " + search.Bad + " --good " + search.Good +
			" --with " + strings.Join(search.Selection.With, " --with "))
	}
	return nil
}

func (j *Job) tryRelease(ctx context.Context, p *plan.Plan, out, axis string, known map[string]reports.Cell) (reports.Cell, error) {
	cell, err := p.OnlyCell()
	if err != nil {
		return cell, err
	}
	release := cell.Versions[axis]
	if earlier, ran := known[release]; ran {
		delete(known, release) // When it is asked for again, that is to confirm it.
		return earlier, nil
	}
	if !j.hasTimeFor(1) {
		return cell, errBudget
	}
	if !j.versions.isAvailable(ctx, axis, version.MustParse(release)) {
		cell.Outcome, cell.Reason = reports.Unavailable, "it cannot be had without compiling"
		return cell, nil
	}
	results, err := j.runPlan(p, out)
	if err != nil {
		return cell, err
	}
	return results.Cells[len(results.Cells)-1], nil
}
