package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/reports"
)

// resumable returns the earlier cells that ran to their end. An inconclusive one is among them: nothing is retried into a pass.
func resumable(earlier []reports.Cell, p *plan.Plan) (map[string]reports.Cell, error) {
	digests := map[string]string{}
	for _, planned := range p.Cells {
		digests[planned.ID] = planned.ScenarioDigest
	}
	finished := map[string]reports.Cell{}
	for _, cell := range earlier {
		switch digest, planned := digests[cell.ID]; {
		case !planned:
			return nil, fmt.Errorf("--resume: the earlier run holds %s on %s, which is not selected now; give the same selection, name those versions with --with, or drop --resume", cell.ID, versionsText(cell))
		case cell.Missing:
		case !cell.IsControl() && cell.Required != p.Selection.Conform:
			return nil, errors.New("--resume: one run cannot be resumed by conform, nor the other way round; drop --resume")
		case digest != cell.ScenarioDigest:
			return nil, fmt.Errorf("--resume: %s has changed since the earlier run; drop --resume", cell.Scenario)
		case slices.Contains([]reports.Outcome{reports.Reproduced, reports.Absent, reports.Inconclusive}, cell.Outcome):
			if _, controlFinished := finished[cell.Control]; cell.Control == "" || controlFinished {
				// Left empty, it would pass for a cell of this run.
				cell.Kuberepro = cmp.Or(cell.Kuberepro, stamp.Unknown)
				finished[cell.ID] = cell
			}
		}
	}
	return finished, nil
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
	var words []string
	for _, axis := range slices.Sorted(maps.Keys(cell.Versions)) {
		words = append(words, axis+"="+cell.Versions[axis])
	}
	return strings.Join(words, " ")
}
