package plan

import (
	"cmp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

// conformanceProfile is the name under a scenario's "only" that lists it in a run of Selection.Conform.
const conformanceProfile = "conformance"

// selectRequirements lists the requirements of every group, and keeps the scenarios of the groups that were asked for.
func (p *planner) selectRequirements() error {
	others, err := library.Load(nil)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(s *scenario.Scenario) bool {
		return s.Group == "" || slices.ContainsFunc(p.Scenarios, func(own *scenario.Scenario) bool { return own.Name == s.Name })
	})
	p.Scenarios = slices.DeleteFunc(p.Scenarios, func(s *scenario.Scenario) bool { return s.Group == "" && len(p.Selection.Scenarios) == 0 })
	groupOf := func(s *scenario.Scenario) string { return cmp.Or(s.Group, s.Name) }
	// A group that is not listed for conform, such as one that needs kind, counts only when it is asked for.
	unasked := func(s *scenario.Scenario) bool {
		return !s.ListedWhole(p.Backend.Info().Name, conformanceProfile) && !slices.Contains(p.Selection.Groups, groupOf(s))
	}
	if len(p.Selection.Scenarios) == 0 {
		p.Scenarios = slices.DeleteFunc(p.Scenarios, unasked)
	}
	others = slices.DeleteFunc(others, func(s *scenario.Scenario) bool {
		return unasked(s) && !slices.ContainsFunc(p.Scenarios, func(own *scenario.Scenario) bool { return own.Group == s.Group })
	})
	var groups []string
	for _, s := range slices.Concat(p.Scenarios, others) {
		groups = append(groups, groupOf(s))
		for _, variant := range s.Variants() {
			if s.IsRequirement(variant) && (s.Listed(variant, p.Backend.Info().Name, conformanceProfile) || slices.Contains(p.Selection.Variants, variant)) {
				p.Requirements = append(p.Requirements, reports.Requirement{Group: groupOf(s), Scenario: s.Name, Variant: variant, Sentence: s.Requirement})
			}
		}
	}
	for _, name := range p.Selection.Groups {
		if !slices.Contains(groups, name) {
			return suggest.Unknown("group", name, groups)
		}
	}
	p.Scenarios = slices.DeleteFunc(p.Scenarios, func(s *scenario.Scenario) bool {
		return len(p.Selection.Groups) > 0 && !slices.Contains(p.Selection.Groups, groupOf(s))
	})
	return nil
}

// lists reports whether a variant is part of the plan.
func (p *planner) lists(s *scenario.Scenario, variant string) bool {
	if p.Selection.Conform {
		return p.Selection.includes(variant) && slices.ContainsFunc(p.Requirements, func(r reports.Requirement) bool { return r.Scenario == s.Name && r.Variant == variant })
	}
	if len(p.Selection.Variants) > 0 {
		return p.Selection.includes(variant)
	}
	backend := p.Backend.Info().Name
	return s.Listed(variant, backend, p.Profile) && (len(p.Selection.Scenarios) > 0 || p.Selection.All || s.ListedWhole(backend, p.Profile))
}
