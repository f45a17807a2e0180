// Package plan turns a selection of scenarios and versions into cells. It starts nothing.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/reports"
)

// Plan is a checked selection, expanded to cells.
type Plan struct {
	Environment
	Selection Selection
	Profile   string
	// Scenarios are those that were selected.
	Scenarios []*scenario.Scenario
	// Cells has each control before its variants.
	Cells []*Cell
	// Elsewhere holds the cells of the other shards.
	Elsewhere    []reports.Planned
	Requirements []reports.Requirement
	// Notes are sentences on how the selection was understood.
	Notes []string
	// WorkedOut holds the definitions that were worked out from checkouts, as files.
	WorkedOut [][]byte

	// catalog holds the built-in programs, and those of the selected scenarios.
	catalog   program.Catalog
	inventory clusters.Inventory
	pins      []string
}

// Cell is a cell with all that is needed to run it.
type Cell struct {
	reports.Cell
	Source *scenario.Scenario
	// Script is nil when Skip says why the cell does not apply.
	Script *scenario.Script
	Skip   string
	// OnlyKind is set if the cell can run on no simulated node, for the reason in RealNode.
	OnlyKind bool
	// ControlCell is nil if the cell has no control.
	ControlCell *Cell
	// TriggerProblems are signs that the steps may never trigger the bug.
	TriggerProblems []error
	// Needs are the programs to obtain, and Installed those that an existing cluster runs already.
	Needs     []Need
	Installed map[string]clusters.Installed

	choices []choice
}

// Releases returns the version of each axis that has one.
func (c *Cell) Releases() scenario.Versions { return versionsOf(c.choices) }

// Pins are the flags with which another run gets the same profile, versions and feature gates, whatever is released meanwhile.
func (p *Plan) Pins() []string {
	return slices.Concat(p.pins, pairs.Format("--feature-gate=%s=%t", p.Selection.FeatureGates))
}

// Listing describes the cells. Only those that will be skipped have an outcome.
func (p *Plan) Listing() []reports.Cell {
	cells := make([]reports.Cell, len(p.Cells))
	for i, planned := range p.Cells {
		cells[i] = planned.Cell
		if planned.Skip != "" {
			cells[i].Outcome, _, cells[i].Reason = outcome.Observation{Err: planned.Obstacle()}.Outcome()
		}
	}
	return cells
}

// Obstacle is why the cell does not apply, or nil.
func (c *Cell) Obstacle() error {
	if c.Skip == "" {
		return nil
	}
	return outcome.Skipped(errors.New(c.Skip))
}

// WithControls returns the cells that have these IDs and their controls, or with no ID every cell.
func (p *Plan) WithControls(ids []string) ([]*Cell, error) {
	if len(ids) == 0 {
		return p.Cells, nil
	}
	wanted := map[*Cell]bool{}
	for _, id := range ids {
		at := slices.IndexFunc(p.Cells, func(cell *Cell) bool { return cell.ID == id })
		if at < 0 {
			return nil, fmt.Errorf("the plan has no cell %q", id)
		}
		wanted[p.Cells[at]], wanted[p.Cells[at].ControlCell] = true, true
	}
	return slices.DeleteFunc(slices.Clone(p.Cells), func(cell *Cell) bool { return !wanted[cell] }), nil
}

// OnlyCell returns the one cell of the plan, besides its control.
func (p *Plan) OnlyCell() (reports.Cell, error) {
	cells := slices.DeleteFunc(p.Listing(), reports.Cell.IsControl)
	if len(cells) == 1 {
		return cells[0], nil
	}
	var choices []string
	for _, cell := range cells {
		if cell.Variant != cells[0].Variant {
			choices = append(choices, "--variant "+cells[0].Variant, "--variant "+cell.Variant)
		}
		for axis, release := range cell.Versions {
			if release != cells[0].Versions[axis] {
				choices = append(choices, "--with "+axis+"="+cells[0].Versions[axis], "--with "+axis+"="+release)
			}
		}
	}
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	return reports.Cell{}, fmt.Errorf("the selection has %d cells, and this takes one; choose among: %s", len(cells), cmp.Or(strings.Join(choices, ", "), "the scenario's variants"))
}

// Footprint says what a run would create in the user's own cluster. It is empty on the other backends.
func (p *Plan) Footprint() string {
	creates, count := map[string][]string{}, 0
	for _, cell := range p.Cells {
		if p.Existing() && cell.Skip == "" {
			creates[cell.Scenario] = append(creates[cell.Scenario], cell.Script.Creates()...)
			count++
		}
	}
	if count == 0 {
		return ""
	}
	text := fmt.Sprintf("In %s, %d cells will each create a namespace kuberepro-*, and these objects, and then remove them:\n", p.inventory.Name, count)
	for _, name := range slices.Sorted(maps.Keys(creates)) {
		text += "  " + name + "\n"
		for _, object := range slices.Compact(slices.Sorted(slices.Values(creates[name]))) {
			text += "    " + object + "\n"
		}
	}
	return text
}
