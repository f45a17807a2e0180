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

// checkAxis also accepts the axes of built-in scenarios that are not selected, as a profile may serve many runs.
func (p *Plan) checkAxis(name string) error {
	known := p.catalog.Axes()
	if slices.Contains(known, name) {
		return nil
	}
	builtIn, _ := library.Loader{KnownOnly: true}.Load(nil) // A test loads them all.
	for _, s := range builtIn {
		known = append(known, s.Axes()...)
	}
	if slices.Contains(known, name) {
		return nil
	}
	return suggest.Unknown("axis", name, known)
}

// override replaces whole axes. Naming one of the programs that fill a place replaces them all.
func (p *planner) override(chosen, with axes) {
	for axis := range with {
		for _, alternative := range p.catalog.Alternatives(axis) {
			delete(chosen, alternative)
		}
	}
	maps.Copy(chosen, with)
}

// choicesFor lists what can fill an axis of a scenario.
func (a axes) choicesFor(s *scenario.Scenario, axis string) (choices []choice) {
	for _, alternative := range s.Programs.Alternatives(axis) {
		choices = append(choices, a[alternative]...)
	}
	return choices
}

// checkFilled keeps a scenario from dropping out because it does not define the one program that was named for a place.
func (a axes) checkFilled(selected []*scenario.Scenario) error {
	for _, s := range selected {
		for _, axis := range s.Axes() {
			if len(a.choicesFor(s, axis)) == 0 {
				return fmt.Errorf("%s does not define what was named in place of %s; add that under its programs, or also give --with %[2]s=VERSION", s.Name, axis)
			}
		}
	}
	return nil
}
