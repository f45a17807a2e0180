package plan

import (
	"cmp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// This file plans the cells that --backend auto moves to kind.

const kindName = "kind"

// onlyKind says why a variant can run on kind and on no simulated node, or returns "".
func (p *planner) onlyKind(s *scenario.Scenario, variant string, versions scenario.Versions) string {
	if p.Kind == nil || s.Inapplicable(variant, kindName, versions) != "" || p.unsupported(versions) != "" {
		return ""
	}
	return s.Inapplicable(variant, p.Backend.Info().Name, versions)
}

// checkRealNode marks a cell whose manifests show that it needs a real node.
func (p *planner) checkRealNode(cell *Cell) {
	if cell.Script == nil || cell.OnlyKind || !p.Simulated() || cell.Script.OutOfReach(kindName) != "" {
		return
	}
	var control *scenario.Script
	if cell.ControlCell != nil {
		control = cell.ControlCell.Script
	}
	seen := assume.FromManifests(cell.Script, control)
	if cell.RealNode = seen.Check().RealNode(); cell.RealNode != "" {
		cell.Assumptions = seen.Recorded()
	}
}

// KindObstacle says why kind cannot take the steps of a cell or of its control, or returns "".
func (c *Cell) KindObstacle() string {
	why := cmp.Or(c.Source.Inapplicable(c.Variant, kindName, c.Releases()), c.Script.OutOfReach(kindName))
	if why == "" && c.ControlCell != nil {
		return c.ControlCell.Script.OutOfReach(kindName)
	}
	return why
}

// OnKind returns a copy of a cell that runs on kind, under the same ID.
func (p *Plan) OnKind(cell *Cell, why string) *Cell {
	moved := *cell
	moved.Backend, moved.RealNode, moved.OnlyKind, moved.Assumptions, moved.Needs = kindName, why, false, nil, nil
	for _, need := range cell.Needs {
		need.AsImage = need.Program.Name == program.Kubernetes && need.Unresolved == nil
		if p.Backend.Info().Programs[need.Program.Name] == nil {
			moved.Needs = append(moved.Needs, need)
		}
	}
	return &moved
}

// KindControl is the ID of a control's copy on kind, where other variants still need the control itself.
func KindControl(id string) string { return id + ".kind" }

// Move puts a variant on kind, with a control there that has the given ID. It replaces cells of the plan with copies.
func (p *Plan) Move(variant *Cell, why, controlID string) {
	index := func(id string) int { return slices.IndexFunc(p.Cells, func(cell *Cell) bool { return cell.ID == id }) }
	moved := p.OnKind(variant, why)
	if variant.ControlCell != nil {
		control := p.OnKind(variant.ControlCell, "it is the control of a variant that needs a real node")
		control.ID = controlID
		switch at := index(controlID); {
		case at < 0:
			p.Cells = slices.Insert(p.Cells, index(variant.Control)+1, control)
		case p.Cells[at].Backend != kindName:
			p.Cells[at] = control
		}
		moved.Control, moved.ControlCell = controlID, p.Cells[index(controlID)]
	}
	p.Cells[index(variant.ID)] = moved
}
