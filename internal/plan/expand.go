package plan

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// expand returns groups of cells that must run together: a control and the variants that share it.
func (p *planner) expand(chosen axes) ([][]*Cell, error) {
	var all [][]*Cell
	for _, s := range p.Scenarios {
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
	if len(all) == 0 && len(p.exclusions) > 0 {
		return nil, fmt.Errorf("the profile %s excludes every cell of the selection; choose other versions, or change its exclusions", p.Profile)
	}
	return all, nil
}

// groups makes the cells of one scenario on one choice of versions.
func (p *planner) groups(s *scenario.Scenario, choices []choice, attempt int) ([][]*Cell, error) {
	versions, missing := versionsOf(choices), ""
	for _, c := range choices {
		missing = cmp.Or(missing, c.missing)
	}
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
		cell.Skip = cmp.Or(p.Backend.Info().Unsupported, missing, p.skipReason(s, variant, versions))
		if why := p.onlyKind(s, variant, versions); why != "" && missing == "" {
			cell.Skip, cell.RealNode, cell.OnlyKind = "", why, true
		}
		if cell.Skip == "" {
			if err := p.addScript(cell, versions, controls); err != nil {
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

// addScript gives a cell its script and its control, or the reason why the backend cannot run it.
// Variants share a control from controls if it installs and does exactly the same.
func (p *planner) addScript(cell *Cell, versions scenario.Versions, controls map[string]*Cell) error {
	s := cell.Source
	buildOwn := func(namespace string) (*scenario.Script, error) { return s.Script(cell.Variant, versions, namespace) }
	buildControl := func(namespace string) (*scenario.Script, error) {
		return s.ControlScript(cell.Variant, versions, namespace)
	}
	own, err := buildOwn(scenario.Namespace)
	var control *scenario.Script
	if err == nil && s.HasControl() {
		control, err = buildControl(scenario.Namespace)
	}
	if err != nil {
		return err
	}
	checked := p.check(cell, s.Subfolder(cell.Variant, versions), own, control)
	if cell.Skip = cmp.Or(checked.skip, lint.Unrunnable(versions, own, control)); cell.Skip != "" {
		return nil
	}
	cell.TriggerProblems = checked.triggerProblems
	if err := p.setScript(cell, own, buildOwn); err != nil || control == nil {
		return err
	}
	fingerprint := checked.controlFingerprint
	if controls[fingerprint] == nil {
		controls[fingerprint] = p.newCell(s, reports.ControlVariant, "control-of-"+cell.Variant, cell.choices, cell.Attempt)
		err = p.setScript(controls[fingerprint], control, buildControl)
	}
	cell.ControlCell, cell.Control = controls[fingerprint], controls[fingerprint].ID
	return err
}

// scriptChecks is what follows from the scripts of a variant and its control, whatever the versions.
type scriptChecks struct {
	skip, controlFingerprint string
	triggerProblems          []error
}

// check examines each pair of scripts once. Versions change a script only by choosing its subfolder and its steps.
func (p *planner) check(cell *Cell, subfolder string, own, control *scenario.Script) scriptChecks {
	key := fmt.Appendln(nil, cell.Scenario, cell.Variant, subfolder)
	for _, script := range []*scenario.Script{own, cmp.Or(control, own)} {
		for _, step := range script.Steps {
			key = fmt.Appendln(key, step.Index)
		}
		key = fmt.Appendln(key, len(script.Tests), "tests")
	}
	checked, seen := p.checked[string(key)]
	if !seen {
		checked = scriptChecks{skip: p.outOfReach(own, control), triggerProblems: lint.TriggerProblems(cell.Source, cell.Variant, own, control)}
		if control != nil {
			checked.controlFingerprint = control.Fingerprint()
		}
		p.checked[string(key)] = checked
	}
	return checked
}

// outOfReach says why the backend cannot take the steps of a script or of its control, which may be nil.
func (p *planner) outOfReach(own, control *scenario.Script) string {
	backend := p.Backend.Info().Name
	if why := own.NeedsOwnCluster(); why != "" && p.Existing() {
		return why + ", and the existing backend installs nothing and reads no logs"
	}
	if why := lint.OtherNamespace(own); why != "" && p.Existing() {
		return why
	}
	if why := own.OutOfReach(backend); why != "" || control == nil || control.OutOfReach(backend) == "" {
		return why
	}
	return "in its control, " + control.OutOfReach(backend)
}

// setScript gives a cell its script, and lists the programs that it needs.
// On the user's cluster the script is built again, with a namespace of its own and an image that the cluster can pull.
func (p *planner) setScript(cell *Cell, script *scenario.Script, build func(namespace string) (*scenario.Script, error)) (err error) {
	if p.Existing() {
		if script, err = build("kuberepro-" + strings.ToLower(rand.Text()[:8])); err != nil {
			return err
		}
		image := cmp.Or(p.Selection.StandInImage, defaultStandInImage)
		for _, placeholder := range script.ReplacePlaceholders(image) {
			cell.StandIns = append(cell.StandIns, image+" in key of "+placeholder)
		}
	}
	script.Cluster = script.Cluster.Under(p.Selection.cluster())
	cell.Script = script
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
		cell.Workaround, cell.Known = s.Workaround(variant), s.KnownInWords(variant)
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
	key := fmt.Append(nil, cell.Backend, cell.Versions, variant)
	if cell.Nodes+len(cell.FeatureGates) > 0 || p.Existing() {
		key = fmt.Append(key, cell.Nodes, cell.FeatureGates, p.inventory.Name)
	}
	cell.ID = fmt.Sprintf("%s.%s.%.5x", s.Name, role, sha256.Sum256(key))
	if attempt > 1 {
		cell.ID += fmt.Sprint(".", attempt)
	}
	return &Cell{Cell: cell, Source: s, choices: choices}
}
