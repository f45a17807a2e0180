package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/once"
)

// planner holds what is needed only while a plan is made.
type planner struct {
	*Plan
	// pinned holds the commits that a profile names, as choice.String gives them.
	pinned     map[string]bool
	exclusions []profile.Exclusion
	// profileAxes are those that the selected profile names itself.
	profileAxes []string
	builds      []build
	checked     map[string]scriptChecks
	// nodeImages caches the releases of Kubernetes that have a node image.
	nodeImages once.Map[[]string]
}

// New checks all of the input and starts nothing. It asks the sources only to choose the default
// profile and to resolve a series such as 1.32, and an existing cluster for its versions.
func New(ctx context.Context, selection Selection) (*Plan, error) {
	return create(ctx, selection, func(loader library.Loader) ([]*scenario.Scenario, error) { return loader.Load(selection.Scenarios) })
}

// Of is New for scenarios that are loaded already.
func Of(ctx context.Context, selection Selection, loaded []*scenario.Scenario) (*Plan, error) {
	return create(ctx, selection, func(library.Loader) ([]*scenario.Scenario, error) { return loaded, nil })
}

// Bare plans clusters with no scenario. They get only the operators that the selection names, or that the files define.
// The manifests in setup become their steps.
func Bare(ctx context.Context, selection Selection, name, title string, definitions []string, setup ...string) (*Plan, error) {
	// The default profile is chosen by whether all of its programs can be had, and none of them is wanted here.
	selection.Profile = cmp.Or(selection.Profile, profile.Packages)
	p, err := create(ctx, selection, func(loader library.Loader) ([]*scenario.Scenario, error) {
		named, err := ParseWith(selection.With)
		if err != nil {
			return nil, err
		}
		axes := slices.AppendSeq(slices.Collect(maps.Keys(named)), maps.Keys(loader.WorkOut))
		for _, axis := range axes {
			if definition := program.BuiltIn()[axis]; definition != nil && definition.Role != program.Operator && definition.Role != program.Cluster {
				return nil, fmt.Errorf("%s starts Kubernetes and operators, and %s is neither; run your own against the cluster", name, axis)
			}
		}
		bare, err := loader.Bare(name, title, axes, definitions, setup...)
		return []*scenario.Scenario{bare}, err
	})
	if err == nil && p.Existing() {
		return nil, fmt.Errorf("%s makes clusters of its own; use --backend embedded or kind", name)
	}
	return p, err
}

// create loads the scenarios, chooses the backend and the versions, expands them to cells, and keeps this shard's.
func create(ctx context.Context, selection Selection, load func(library.Loader) ([]*scenario.Scenario, error)) (*Plan, error) {
	p := &planner{Plan: &Plan{Selection: selection}, pinned: map[string]bool{}, checked: map[string]scriptChecks{}}
	loader, err := p.openBuilds(ctx)
	if err != nil {
		return nil, err
	}
	selected, err := load(loader)
	if err != nil {
		return nil, err
	}
	if p.Environment, err = OpenEnvironment(selection); err != nil {
		return nil, err
	}
	if err := p.selectScenarios(selected); err != nil {
		return nil, err
	}
	chosen, err := p.chooseVersions(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := p.expand(chosen)
	if err != nil {
		return nil, err
	}
	if selection.All {
		groups = p.dropSkippedScenarios(groups)
	}
	return p.Plan, p.takeShard(groups)
}

// selectScenarios keeps the scenarios that the selection asks for, and gathers their programs.
func (p *planner) selectScenarios(loaded []*scenario.Scenario) (err error) {
	if err := p.Selection.check(loaded); err != nil {
		return err
	}
	p.Scenarios = slices.DeleteFunc(loaded, func(s *scenario.Scenario) bool { return !slices.ContainsFunc(s.Variants(), p.Selection.includes) })
	// A test keeps the built-in scenarios free of warnings.
	if len(p.Selection.Scenarios) > 0 {
		for _, s := range p.Scenarios {
			for _, warning := range lint.Warnings(s) {
				p.note(warning + " (warning)")
			}
		}
	}
	if p.Selection.Conform {
		if err := p.selectRequirements(); err != nil {
			return err
		}
	}
	p.catalog, err = catalogOf(p.Scenarios)
	return err
}

// uses reports whether a selected scenario can run on a program.
func (p *planner) uses(axis string) bool {
	return slices.ContainsFunc(p.Scenarios, func(s *scenario.Scenario) bool { return slices.Contains(s.Fillers(), axis) })
}
