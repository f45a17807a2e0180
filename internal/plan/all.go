package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// This file narrows the built-in scenarios to those that apply to a stack, for --all.

// keepScenariosOfStack leaves out the scenarios that need a program which the user has not given, and names them.
// With no version given at all, the stack is the default profile.
func (p *planner) keepScenariosOfStack(named, chosen axes) {
	stack := slices.Collect(maps.Keys(named))
	if p.Selection.Profile != "" || len(named) == 0 && !p.Existing() {
		stack = append(stack, p.profileAxes...)
	}
	for axis := range p.inventory.Programs {
		if chosen[axis][0].missing == "" {
			stack = append(stack, axis)
		}
	}
	leftOut := map[string][]string{}
	p.Scenarios = slices.DeleteFunc(p.Scenarios, func(s *scenario.Scenario) bool {
		lacking := slices.DeleteFunc(s.Axes(), func(axis string) bool { return profile.InStack(p.catalog, stack, axis) })
		if len(lacking) > 0 {
			why := "no version of " + strings.Join(lacking, " or ") + " was given"
			leftOut[why] = append(leftOut[why], s.Name)
		}
		return len(lacking) > 0
	})
	p.noteLeftOut(leftOut)
}

// dropSkippedScenarios leaves out the scenarios of which no cell would run, and names them.
func (p *planner) dropSkippedScenarios(groups [][]*Cell) [][]*Cell {
	runs, skips := map[string]bool{}, map[string]string{}
	for _, cell := range slices.Concat(groups...) {
		runs[cell.Scenario] = runs[cell.Scenario] || cell.Skip == ""
		skips[cell.Scenario] = cmp.Or(skips[cell.Scenario], cell.Skip)
	}
	leftOut := map[string][]string{}
	for _, s := range p.Scenarios {
		if why := cmp.Or(skips[s.Name], "the profile excludes it"); !runs[s.Name] {
			leftOut[why] = append(leftOut[why], s.Name)
		}
	}
	p.noteLeftOut(leftOut)
	return slices.DeleteFunc(groups, func(group []*Cell) bool { return !runs[group[0].Scenario] })
}

func (p *planner) noteLeftOut(byReason map[string][]string) {
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		p.note("Left out, since " + why + ": " + strings.Join(byReason[why], ", ") + ".")
	}
}
