package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/harness/internal/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// plannedCell is a cell with all that is needed to run it.
type plannedCell struct {
	reports.Cell
	choices []choice
	// script is nil when skip says why the cell does not apply.
	script  *scenario.Script
	skip    string
	control *plannedCell
}

// expand returns groups of cells that must run together: a control and the variants that share it.
func (p *Plan) expand(selected []*scenario.Scenario, chosen axes) ([][]*plannedCell, error) {
	var all [][]*plannedCell
	for _, s := range selected {
		for _, combination := range chosen.combinations(s) {
			for attempt := 1; attempt <= max(1, p.selection.Repeat); attempt++ {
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

func (p *Plan) groups(s *scenario.Scenario, choices []choice, attempt int) ([][]*plannedCell, error) {
	versions := scenario.Versions{}
	for _, c := range choices {
		versions[c.program] = c.Version
	}
	var groups [][]*plannedCell
	controls := map[string]*plannedCell{}
	for _, variant := range s.Variants() {
		cell := p.newCell(s, variant, variant, choices, attempt)
		cell.Expected = s.Expected(variant, versions)
		if cell.skip = cmp.Or(p.backend.Info().Unsupported, s.Inapplicable(variant, versions)); cell.skip == "" {
			var err error
			if cell.script, err = s.Script(variant, versions); err != nil {
				return nil, err
			}
			if cell.control, err = p.shareControl(s, cell, versions, controls); err != nil {
				return nil, err
			}
		}
		if p.selection.includes(variant) {
			groups = addToGroup(groups, cell)
		}
	}
	return groups, nil
}

// shareControl reuses an earlier variant's control only if it installs and does exactly the same.
func (p *Plan) shareControl(s *scenario.Scenario, of *plannedCell, versions scenario.Versions, controls map[string]*plannedCell) (*plannedCell, error) {
	if !s.HasControl() {
		return nil, nil
	}
	script, err := s.ControlScript(of.Variant, versions)
	if err != nil {
		return nil, err
	}
	fingerprint := script.Fingerprint()
	control := controls[fingerprint]
	if control == nil {
		control = p.newCell(s, reports.ControlVariant, "control-of-"+of.Variant, of.choices, of.Attempt)
		control.script, controls[fingerprint] = script, control
	}
	of.Control = control.ID
	return control, nil
}

func addToGroup(groups [][]*plannedCell, cell *plannedCell) [][]*plannedCell {
	if cell.control == nil {
		return append(groups, []*plannedCell{cell})
	}
	at := slices.IndexFunc(groups, func(group []*plannedCell) bool { return group[0] == cell.control })
	if at < 0 {
		return append(groups, []*plannedCell{cell.control, cell})
	}
	groups[at] = append(groups[at], cell)
	return groups
}

func (p *Plan) newCell(s *scenario.Scenario, variant, role string, choices []choice, attempt int) *plannedCell {
	cell := reports.Cell{
		Scenario: s.Name, Variant: variant, Backend: p.backend.Info().Name, Attempt: attempt,
		Versions: map[string]string{}, StandIns: []string{}, ScenarioDigest: s.Digest,
	}
	for _, c := range choices {
		cell.Versions[c.program] = c.Version.String()
	}
	// fmt prints a map in the order of its keys.
	coordinates := sha256.Sum256(fmt.Append(nil, cell.Backend, cell.Versions, variant))
	cell.ID = fmt.Sprintf("%s.%s.%x", s.Name, role, coordinates[:5])
	if attempt > 1 {
		cell.ID += fmt.Sprint(".", attempt)
	}
	return &plannedCell{Cell: cell, choices: choices}
}
