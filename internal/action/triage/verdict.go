package triage

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/reports"
)

func isReproduced(cell reports.Cell) bool { return cell.Outcome == reports.Reproduced }

// draftResult returns what a cell of a draft saw, if being a draft is all that kept it from a verdict. The symptom is "" for a healthy cell.
func draftResult(cell reports.Cell) (symptom, evidence string, ran bool) {
	if cell.Outcome != reports.Inconclusive {
		return "", "", false
	}
	return scenario.Withheld(cell.Reason)
}

func showsQuote(cell reports.Cell) bool {
	symptom, _, _ := draftResult(cell)
	return symptom == importer.QuotedError || symptom == importer.QuotedMessage
}

// triage gets the verdict, and then uses what is left of the budget.
func (j *Job) triage(ctx context.Context) error {
	loaded, err := library.Alone(j.path(scenarioFolder))
	if err != nil {
		return fmt.Errorf("the draft does not load: %w", err)
	}
	if err := j.Gate.Programs(loaded); err != nil {
		return err
	}
	for _, sentence := range j.versions.chooseReported(ctx) {
		j.addFinding("%s", sentence)
	}
	first, err := j.search(ctx)
	switch {
	case err != nil || first == nil:
		return err
	case isReproduced(*first):
		return j.afterFault(ctx, *first)
	}
	return j.afterQuote(ctx, *first)
}

// search returns the first cell that shows a fault or a quote, or nil.
// It tries an older release too, where the one that stands for the reporter's may have the fix already.
func (j *Job) search(ctx context.Context) (*reports.Cell, error) {
	for {
		cells, err := j.run(ctx, scenarioFolder, j.versions.chosen, j.Out)
		j.cells = append(j.cells, cells...)
		j.reproduced = slices.ContainsFunc(cells, isReproduced)
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			j.cellTime = max(j.cellTime, time.Duration(cell.Seconds*float64(time.Second)))
			j.Say(describe(cell))
		}
		for _, shows := range []func(reports.Cell) bool{isReproduced, showsQuote} {
			if at := slices.IndexFunc(cells, shows); at >= 0 {
				return &cells[at], nil
			}
		}
		if !j.draft.HasQuote || len(cells) == 0 || !ranToTheEnd(cells[0]) || !j.tryEarlier(ctx, cells[0]) {
			return nil, nil
		}
	}
}

func ranToTheEnd(cell reports.Cell) bool {
	_, _, ran := draftResult(cell)
	return ran
}

// tryEarlier reports whether there are earlier releases to try, and time for them.
func (j *Job) tryEarlier(ctx context.Context, last reports.Cell) bool {
	if j.versions.isNamed() {
		return j.hasTimeFor(1) && j.versions.stepBack(ctx)
	}
	if !j.hasTimeFor(1) {
		j.addFinding("The report names no version, and the budget left no time for an older release.")
		return false
	}
	moved := j.versions.goOlder(ctx, last.Versions)
	if moved != nil {
		j.addFinding("The report names no version, so an older release is tried: %s.", strings.Join(moved, ", "))
	}
	return moved != nil
}

// afterFault handles a draft that showed a panic, a loop or a plan that is never empty.
// It makes an ordinary scenario of it, and runs that on the newest release too.
func (j *Job) afterFault(ctx context.Context, first reports.Cell) error {
	if err := j.rewrite(first.Symptom, first.Versions); err != nil {
		return err
	}
	if !j.hasTimeFor(1) {
		j.addFinding("The budget left no time for the newest release.")
		return j.writeBundle(ctx, j.Out)
	}
	versions := j.versions.withNewest(ctx, first.Versions, false)
	if isOneCell(versions) {
		j.noteNoLaterRelease()
		return j.bundleAndMinimize(ctx, first, versions)
	}
	// The next run replaces these results, and may break off.
	if err := j.writeBundle(ctx, j.Out); err != nil {
		return err
	}
	if err := j.rerun(ctx, versions); err != nil {
		return err
	}
	if reproducedOn(j.cells, first.Versions) == nil {
		j.addFinding("It showed once, and not a second time. See how often it does with `kuberepro run --repeat`.")
		j.reproduced, j.bundled = false, false
		return os.Remove(j.path(bundleFile))
	}
	if !slices.ContainsFunc(j.cells, func(cell reports.Cell) bool { return !isReproduced(cell) }) {
		j.addFinding("The newest release that was tried behaves in the same way.")
	}
	return j.bundleAndMinimize(ctx, first, versions)
}

// afterQuote runs the same files on a later release. The quoted error is a bug only if its step succeeds there.
func (j *Job) afterQuote(ctx context.Context, first reports.Cell) error {
	symptom, _, _ := draftResult(first)
	if err := j.rewrite(symptom, nil); err != nil {
		return err
	}
	// No release can show a warning or an Event to be a bug, so there is no verdict to wait for.
	if symptom != importer.QuotedError && !j.hasTimeFor(2) {
		return nil
	}
	versions := j.versions.withNewest(ctx, first.Versions, true)
	if isOneCell(versions) {
		j.noteNoLaterRelease()
		return nil
	}
	if err := j.rerun(ctx, versions); err != nil || symptom != importer.QuotedError {
		return err
	}
	fixed := succeedsLater(j.cells, first)
	if fixed == nil {
		return nil
	}
	if err := j.rewrite(symptom, first.Versions); err != nil {
		return err
	}
	if err := j.rerun(ctx, versions); err != nil {
		return err
	}
	again := reproducedOn(j.cells, first.Versions)
	if again == nil || reproducedOn(j.cells, fixed.Versions) != nil {
		j.addFinding("A second run did not bear out that the step fails before %s and succeeds there.", versionsOf(*fixed))
		if err := j.rewrite(symptom, nil); err != nil {
			return err
		}
		return j.rerun(ctx, versions)
	}
	j.reproduced = true
	j.addFinding("With the same files, the step succeeds on %s.", versionsOf(*fixed))
	return j.bundleAndMinimize(ctx, *again, versions)
}

func reproducedOn(cells []reports.Cell, versions map[string]string) *reports.Cell {
	if at := slices.IndexFunc(cells, func(cell reports.Cell) bool { return isReproduced(cell) && maps.Equal(cell.Versions, versions) }); at >= 0 {
		return &cells[at]
	}
	return nil
}

// succeedsLater returns a healthy cell that is later than the first, unless a yet later one gives the error again.
func succeedsLater(cells []reports.Cell, first reports.Cell) *reports.Cell {
	for _, cell := range slices.Backward(cells) {
		symptom, _, ran := draftResult(cell)
		comesBack := slices.ContainsFunc(cells, func(other reports.Cell) bool {
			failure, _, _ := draftResult(other)
			return failure != "" && isLater(other.Versions, cell.Versions)
		})
		if ran && symptom == "" && !needsRealNode(cell) && isLater(cell.Versions, first.Versions) && !comesBack {
			return &cell
		}
	}
	return nil
}

func (j *Job) noteNoLaterRelease() {
	j.addFinding("No later release of %s was tried, since none can be had without compiling, or the version was given.", strings.Join(j.draft.Subjects, " or "))
}

func isOneCell(versions map[string][]string) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(versions)), func(list []string) bool { return len(list) > 1 })
}

// rerun runs the scenario on several versions. Its cells replace the earlier ones, unless the run fails.
func (j *Job) rerun(ctx context.Context, versions map[string][]string) error {
	cells, err := j.run(ctx, scenarioFolder, versions, j.Out)
	if err != nil {
		return err
	}
	j.cells = cells
	for _, cell := range cells {
		j.Say(describe(cell))
	}
	return nil
}

// bundleAndMinimize writes the bundle of the last run, and then shrinks and bisects while there is time.
func (j *Job) bundleAndMinimize(ctx context.Context, first reports.Cell, versions map[string][]string) error {
	if err := j.writeBundle(ctx, j.Out); err != nil {
		return err
	}
	if err := j.shrink(ctx, first, versions); err != nil || !j.hasTimeFor(1) {
		return err
	}
	return j.bisect(ctx, first)
}
