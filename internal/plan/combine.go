package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/pairwise"
)

const maxCells = 100_000

// checkSize refuses a selection of over maxCells, or one that leaves an axis of a scenario with no version.
func (p *planner) checkSize(chosen axes) error {
	total := 0.0
	for _, s := range p.Scenarios {
		var lengths []int
		for _, axis := range s.Axes() {
			lengths = append(lengths, len(chosen.choicesFor(s, axis)))
			if slices.Contains(lengths, 0) {
				return fmt.Errorf("%s does not define what was named in place of %s; add that under its programs, or also give --with %[2]s=VERSION", s.Name, axis)
			}
		}
		slices.Sort(lengths)
		if p.Selection.Pairwise {
			lengths = lengths[max(0, len(lengths)-2):]
		}
		count := float64(max(1, p.Selection.Repeat)) * float64(len(slices.DeleteFunc(s.Variants(), func(v string) bool { return !p.lists(s, v) })))
		for _, length := range lengths {
			count *= float64(length)
		}
		total += count
	}
	if total > maxCells {
		return fmt.Errorf("the selection has %.0f cells besides controls, and the limit is %d; name fewer versions or repeats, or use --pairwise", total, maxCells)
	}
	return nil
}

// versionsOf returns the release of each choice that has one. For a build that is the release that it descends from.
func versionsOf(choices []choice) scenario.Versions {
	versions := scenario.Versions{}
	for _, c := range choices {
		if c.checkout != nil {
			versions[c.program] = c.checkout.Release
		} else if c.missing == "" && c.Range == nil {
			versions[c.program] = c.Version
		}
	}
	return versions
}

// combinations multiplies out only the axes that a scenario needs, and drops what the profile excludes.
func (p *planner) combinations(s *scenario.Scenario, chosen axes) [][]choice {
	var lists [][]choice
	var lengths []int
	for _, axis := range s.Axes() {
		lists = append(lists, chosen.choicesFor(s, axis))
		lengths = append(lengths, len(lists[len(lists)-1]))
	}
	pick := func(row []int) []choice {
		choices := make([]choice, len(row))
		for axis, index := range row {
			choices[axis] = lists[axis][index]
		}
		return followKubernetes(choices)
	}
	worth := func(row []int) pairwise.Worth {
		choices := pick(row)
		versions := versionsOf(choices)
		unavailable := slices.ContainsFunc(choices, func(c choice) bool { return c.unresolved != nil })
		runs := func(variant string) bool { return p.lists(s, variant) && p.skipReason(s, variant, versions) == "" }
		if slices.ContainsFunc(p.exclusions, func(e profile.Exclusion) bool { return e.Matches(s.Name, versions) }) {
			return pairwise.Excluded
		} else if p.Selection.Pairwise && (unavailable || !slices.ContainsFunc(s.Variants(), runs)) {
			return pairwise.Idle
		}
		return pairwise.Useful
	}
	rows := pairwise.All
	if p.Selection.Pairwise {
		rows = pairwise.Cover
	}
	var combinations [][]choice
	for _, row := range rows(lengths, worth) {
		combinations = append(combinations, pick(row))
	}
	return combinations
}

// skipReason says why a variant cannot run on the plan's backend with these versions, or returns "".
func (p *planner) skipReason(s *scenario.Scenario, variant string, versions scenario.Versions) string {
	return cmp.Or(s.Inapplicable(variant, p.Backend.Info().Name, versions), p.lacksNamespaces(s), p.unsupported(versions))
}

// unsupported names a program that does not support its Kubernetes, unless the user wants it to run anyway.
func (p *planner) unsupported(versions scenario.Versions) string {
	if why := p.catalog.Unsupported(versions); why != "" && !p.Selection.Unsupported && !p.Existing() {
		return why + "; --unsupported runs it anyway"
	}
	return ""
}

// lacksNamespaces names an operator that must run as a pod where user namespaces are forbidden. Skipping it now spares its compilation.
func (p *planner) lacksNamespaces(s *scenario.Scenario) string {
	for _, axis := range s.Programs.Among(s.Axes(), program.Operator) {
		if why := operator.NeedsPods(s.Programs[axis]); why != "" && p.Simulated() {
			if err := operator.CannotRunPods(why); err != nil {
				return axis + ": " + err.Error()
			}
		}
	}
	return ""
}
