package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/reports"
)

// resume keeps the cells of an earlier run that ran to their end. An inconclusive one is among them: nothing is retried into a pass.
func (r *Runner) resume(earlier *reports.Results) error {
	r.restoreMoves(earlier)
	digests := map[string]string{}
	for _, planned := range r.plan.Cells {
		digests[planned.ID] = planned.ScenarioDigest
	}
	for _, cell := range earlier.Cells {
		_, controlFinished := r.finished[cell.Control]
		switch digest, planned := digests[cell.ID]; {
		case !planned:
			return fmt.Errorf("--resume: the earlier run holds %s on %s, which is not selected now; give the same selection, name those versions with --with, or drop --resume", cell.ID, versionsText(cell))
		case cell.Missing:
		case !cell.IsControl() && cell.Required != r.plan.Selection.Conform:
			return errors.New("--resume: one run cannot be resumed by conform, nor the other way round; drop --resume")
		case digest != cell.ScenarioDigest:
			return fmt.Errorf("--resume: %s has changed since the earlier run; drop --resume", cell.Scenario)
		case slices.Contains([]reports.Outcome{reports.Reproduced, reports.Absent, reports.Inconclusive}, cell.Outcome) && (cell.Control == "" || controlFinished):
			// Left empty, it would pass for a cell of this run.
			cell.Kuberepro = cmp.Or(cell.Kuberepro, stamp.Unknown)
			// An older kuberepro may not have redacted it.
			r.finished[cell.ID] = r.redaction.cell(cell)
		}
	}
	r.repeatUnusableControls()
	return nil
}

// repeatUnusableControls forgets each healthy control whose record is missing or damaged, if a variant still needs it.
func (r *Runner) repeatUnusableControls() {
	for _, planned := range r.plan.Cells {
		_, done := r.finished[planned.ID]
		if control := (cell.Control{Dir: r.out.CellDir(planned.Control)}); !done && r.finished[planned.Control].Outcome == reports.Absent && !control.Usable() {
			delete(r.finished, planned.Control)
		}
	}
}

func versionsText(cell reports.Cell) string {
	return strings.Join(pairs.Format("%s=%s", cell.Versions), " ")
}
