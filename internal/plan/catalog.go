package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// catalogOf gathers the programs of scenarios. Within a run, a name means one program.
func catalogOf(selected []*scenario.Scenario) (program.Catalog, error) {
	catalog := program.BuiltIn()
	users := map[string]string{}
	for _, s := range selected {
		for _, name := range s.Fillers() {
			switch {
			case users[name] == "":
				users[name] = s.Name
				catalog = catalog.With(s.Programs[name])
			case !catalog[name].SameAs(s.Programs[name]):
				return nil, fmt.Errorf("%s and %s declare the axis %s differently; make them agree, or rename one", s.Name, users[name], name)
			}
		}
	}
	return catalog, nil
}

func (p *Plan) storeFor(name string) *artifacts.Store { return p.StoreFor(p.catalog[name]) }

// checkAxis refuses an unknown axis. It accepts those of every built-in scenario, selected or not, as a profile may serve many runs.
func (p *Plan) checkAxis(name string) error {
	known := p.catalog.Axes()
	if !slices.Contains(known, name) {
		builtIn, _ := library.Loader{KnownOnly: true}.Load(nil) // A test loads them all.
		for _, s := range builtIn {
			known = append(known, s.Axes()...)
		}
	}
	if !slices.Contains(known, name) {
		return suggest.Unknown("axis", name, known)
	}
	return nil
}

// override replaces whole axes. Naming one of several alternatives, such as terraform and opentofu, replaces them all.
func (p *planner) override(chosen, with axes) {
	for axis := range with {
		for _, alternative := range p.catalog.Alternatives(axis) {
			delete(chosen, alternative)
		}
	}
	maps.Copy(chosen, with)
}

// choicesFor lists the versions for an axis of a scenario, with those of its alternatives.
func (a axes) choicesFor(s *scenario.Scenario, axis string) (choices []choice) {
	for _, alternative := range s.Programs.Alternatives(axis) {
		choices = append(choices, a[alternative]...)
	}
	return choices
}
