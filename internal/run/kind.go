package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/reports"
)

// This file moves the cells that need a real node to kind, as --backend auto does.

// notOnKind joins the reason of a cell that needs a real node to the reason why it got none.
const notOnKind = ". It did not run on kind, since "

// onKind reports whether a cell of the plan has been moved.
func (r *Runner) onKind(planned *plan.Cell) bool {
	return planned.Backend != r.plan.Backend.Info().Name
}

func (r *Runner) supplierOf(planned *plan.Cell) *supplier {
	if r.onKind(planned) {
		return r.kindSupplier
	}
	return r.supplier
}

// needsKind reports whether a variant needs a real node and is not on one. It also returns the record that shows the need:
// its own result, that of its control, or its plan.
func (r *Runner) needsKind(planned *plan.Cell) (reports.Cell, bool) {
	seen, ended := r.finished[planned.ID]
	if control := r.finished[planned.Control]; !ended && control.RealNode != "" {
		seen = control
	} else if !ended {
		seen = planned.Cell
	}
	return seen, seen.RealNode != "" && !planned.IsControl() && planned.Skip == "" && !r.onKind(planned)
}

// moveToKind moves the variants that need a real node to kind. For each that cannot move it returns the reason, by ID.
func (r *Runner) moveToKind(ctx context.Context, cells []*plan.Cell) (obstacles map[string]string, err error) {
	obstacles = map[string]string{}
	moving := map[*plan.Cell]string{}
	for _, planned := range cells {
		if seen, needs := r.needsKind(planned); needs {
			if obstacles[planned.ID] = r.kindObstacle(ctx, planned, seen); obstacles[planned.ID] == "" {
				moving[planned] = seen.RealNode
			}
		}
	}
	for _, planned := range cells {
		if moving[planned] == "" || ctx.Err() != nil {
			continue
		}
		// The control goes along under its own ID, unless a variant that stays needs it.
		control := planned.Control
		if slices.ContainsFunc(r.plan.Cells, func(other *plan.Cell) bool {
			return other.ID == plan.KindControl(control) || other.Control == control && moving[other] == "" && !r.onKind(other)
		}) {
			control = plan.KindControl(control)
		}
		r.plan.Move(planned, moving[planned], control)
		r.progress(Event{Task: planned.ID, Status: r.redaction.text(planned.Scenario, "moves to kind, since "+moving[planned]), Done: true})
		for _, id := range []string{planned.ID, control} {
			if earlier, ended := r.finished[id]; ended && !earlier.Moved() {
				err = cmp.Or(err, r.forget(id))
			}
		}
	}
	return obstacles, err
}

// forget removes all that is left of a cell's run on the simulated node.
func (r *Runner) forget(id string) (err error) {
	if release := r.releases[id]; release != nil {
		err = release()
	}
	delete(r.releases, id)
	delete(r.finished, id)
	return cmp.Or(err, r.out.ClearCell(id))
}

// kindObstacle says why a variant cannot run on kind, or returns "". It obtains the node image.
func (r *Runner) kindObstacle(ctx context.Context, planned *plan.Cell, seen reports.Cell) string {
	switch {
	case r.plan.Kind == nil:
		return "the backend is embedded; give --backend auto"
	case r.plan.Confined:
		return "it comes from someone else; give --yes, or --backend kind"
	case planned.KindObstacle() != "":
		return planned.KindObstacle()
	}
	uncached := slices.DeleteFunc(slices.Clone(seen.Assumptions), func(a reports.Assumption) bool { return r.plan.Store.ImageDigest(a.Image) != "" })
	if image := assume.ImageToPull(planned.Script, uncached); image != "" && !r.plan.Store.MayDownload() {
		return "no allowed source has the image " + image + "; add upstream to KUBEREPRO_SOURCES, or use `kuberepro artifacts import --as`"
	}
	if err := r.kindSupplier.supply(ctx, r.plan.OnKind(planned, "")).err; err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return firstLine
	}
	return ""
}

// skipOnlyKind skips the variants that could not move and can run nowhere else, and the controls that serve only them.
func (r *Runner) skipOnlyKind(obstacles map[string]string) {
	for i, planned := range r.plan.Cells {
		if !planned.OnlyKind || obstacles[planned.ID] == "" {
			continue
		}
		skipped := *planned
		skipped.Skip, skipped.RealNode, skipped.Needs, skipped.Control, skipped.ControlCell = planned.RealNode+notOnKind+obstacles[planned.ID], "", nil, "", nil
		r.plan.Cells[i] = &skipped
		at := slices.Index(r.plan.Cells, planned.ControlCell)
		if at >= 0 && !slices.ContainsFunc(r.plan.Cells, func(other *plan.Cell) bool { return other.Control == planned.Control }) {
			control := *planned.ControlCell
			control.Skip, control.Needs = skipped.Skip, nil
			r.plan.Cells[at] = &control
		}
	}
}

// announceStaying reports the variants that need a real node and could not move, with the reason added to their results.
func (r *Runner) announceStaying(obstacles map[string]string) {
	for _, planned := range r.plan.Cells {
		if c, ended := r.finished[planned.ID]; ended && obstacles[planned.ID] != "" {
			reason, _, _ := strings.Cut(c.Reason, notOnKind)
			c.Reason = reason + notOnKind + r.redaction.text(c.Scenario, obstacles[planned.ID])
			r.finished[c.ID] = c
			r.progress(Event{Task: c.ID, Status: c.Summary(), Done: true, Cell: &c})
		}
	}
}

// restoreMoves puts back on kind the cells that an earlier run had moved, so that it can be resumed.
func (r *Runner) restoreMoves(earlier *reports.Results) {
	cells := slices.Clone(earlier.Cells)
	for _, pending := range earlier.Pending {
		cells = append(cells, pending.Cell())
	}
	for _, was := range cells {
		if r.plan.Kind == nil || was.IsControl() || was.Backend != r.plan.Kind.Info().Name {
			continue
		}
		if at := slices.IndexFunc(r.plan.Cells, func(planned *plan.Cell) bool { return planned.ID == was.ID && planned.Skip == "" }); at >= 0 {
			r.plan.Move(r.plan.Cells[at], cmp.Or(was.RealNode, "an earlier run found that it needs a real node"), was.Control)
		}
	}
}
