package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// expand returns groups of cells that must run together: a control and the variants that share it.
func (p *planner) expand(selected []*scenario.Scenario, chosen axes) ([][]*Cell, error) {
	var all [][]*Cell
	for _, s := range selected {
		for _, combination := range p.combinations(s, chosen) {
			for attempt := 1; attempt <= max(1, p.Selection.Repeat); attempt++ {
				groups, err := p.groups(s, combination, attempt)
				if err != nil {
					return nil, err
				}
				all = append(all, groups...)
			}
		}
	}
	return all, nil
}

func (p *planner) groups(s *scenario.Scenario, choices []choice, attempt int) ([][]*Cell, error) {
	versions, missing := versionsOf(choices), ""
	for _, c := range choices {
		missing = cmp.Or(missing, c.missing)
	}
	backend := p.Backend.Info()
	var groups [][]*Cell
	controls := map[string]*Cell{}
	for i, variant := range s.Variants() {
		// A variant that is left out still gives its name to a control that it would share.
		listed := p.lists(s, variant)
		if !listed && !slices.ContainsFunc(s.Variants()[i:], func(later string) bool { return p.lists(s, later) }) {
			break
		}
		cell := p.newCell(s, variant, variant, choices, attempt)
		cell.Expected = s.Expected(variant, knownVersions(choices))
		cell.Required = p.Selection.Conform
		if cell.Required {
			cell.Expected = reports.Absent
		}
		cell.Skip = cmp.Or(backend.Unsupported, missing, p.inapplicable(s, variant, versions))
		if why := p.onlyKind(s, variant, versions); why != "" && missing == "" {
			cell.Skip, cell.RealNode, cell.OnlyKind = "", why, true
		}
		if cell.Skip == "" {
			if err := p.write(s, cell, versions, controls); err != nil {
				return nil, err
			}
			p.checkRealNode(cell)
		}
		if listed {
			groups = addToGroup(groups, cell)
		}
	}
	return groups, nil
}

// write gives a cell its script and its control, or the reason why the backend cannot run it.
func (p *planner) write(s *scenario.Scenario, cell *Cell, versions scenario.Versions, controls map[string]*Cell) error {
	err := p.setScript(cell, func(namespace string) (*scenario.Script, error) { return s.Script(cell.Variant, versions, namespace) })
	if err != nil {
		return err
	}
	cell.Skip = cell.Script.OutOfReach(cell.Backend)
	if why := cell.Script.NeedsOwnCluster(); why != "" && p.Existing() {
		cell.Skip = why + ", and the existing backend installs nothing and reads no logs"
	}
	if cell.Skip != "" {
		cell.Script = nil
		cell.Needs = nil
		return nil
	}
	// On the user's cluster each cell has a namespace of its own, which is no difference from its control.
	own, err := s.Script(cell.Variant, versions, scenario.Namespace)
	if err != nil {
		return err
	}
	if !s.HasControl() {
		cell.TriggerProblems = s.TriggerProblems(cell.Variant, own, nil)
		return nil
	}
	build := func(namespace string) (*scenario.Script, error) {
		return s.ControlScript(cell.Variant, versions, namespace)
	}
	script, err := build(scenario.Namespace)
	if err != nil {
		return err
	}
	if why := script.OutOfReach(cell.Backend); why != "" {
		cell.Script = nil
		cell.Needs = nil
		cell.Skip = "in its control, " + why
		return nil
	}
	cell.TriggerProblems = s.TriggerProblems(cell.Variant, own, script)
	// An earlier variant's control is reused only if it installs and does exactly the same.
	fingerprint := script.Fingerprint()
	if controls[fingerprint] == nil {
		controls[fingerprint] = p.newCell(s, reports.ControlVariant, "control-of-"+cell.Variant, cell.choices, cell.Attempt)
		err = p.setScript(controls[fingerprint], build)
	}
	cell.ControlCell, cell.Control = controls[fingerprint], controls[fingerprint].ID
	return err
}

func (p *planner) setScript(cell *Cell, build func(namespace string) (*scenario.Script, error)) (err error) {
	if p.Existing() {
		err = p.confine(cell, build)
	} else {
		cell.Script, err = build(scenario.Namespace)
	}
	if err != nil {
		return err
	}
	cell.Script.Cluster = cell.Script.Cluster.Under(p.Selection.cluster())
	p.addNeeds(cell)
	return nil
}

func addToGroup(groups [][]*Cell, cell *Cell) [][]*Cell {
	if cell.ControlCell == nil {
		return append(groups, []*Cell{cell})
	}
	at := slices.IndexFunc(groups, func(group []*Cell) bool { return group[0] == cell.ControlCell })
	if at < 0 {
		return append(groups, []*Cell{cell.ControlCell, cell})
	}
	groups[at] = append(groups[at], cell)
	return groups
}

func (p *planner) newCell(s *scenario.Scenario, variant, role string, choices []choice, attempt int) *Cell {
	cell := reports.Cell{
		Scenario: s.Name, Variant: variant, Backend: p.Backend.Info().Name, Attempt: attempt,
		Versions: map[string]string{}, StandIns: []string{}, ScenarioDigest: s.Digest,
		Nodes: p.Selection.Nodes, FeatureGates: p.Selection.FeatureGates, Title: s.Title, Upstream: s.Upstream,
	}
	if variant != reports.ControlVariant {
		cell.Workaround = s.Workaround(variant)
	}
	for _, c := range choices {
		if c.missing == "" {
			cell.Versions[c.program] = c.Label()
		}
		if c.replaces != nil {
			cell.StandIns = append(cell.StandIns, c.standIn())
		}
	}
	// fmt prints a map in the order of its keys.
	place := fmt.Append(nil, cell.Backend, cell.Versions, variant)
	if cell.Nodes+len(cell.FeatureGates) > 0 || p.Existing() {
		place = fmt.Append(place, cell.Nodes, cell.FeatureGates, p.inventory.Name)
	}
	coordinates := sha256.Sum256(place)
	cell.ID = fmt.Sprintf("%s.%s.%x", s.Name, role, coordinates[:5])
	if attempt > 1 {
		cell.ID += fmt.Sprint(".", attempt)
	}
	return &Cell{Cell: cell, Source: s, choices: choices}
}
