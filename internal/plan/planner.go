package plan

import (
	"context"
	"fmt"

	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/once"
)

// planner holds what is needed only while a plan is made.
type planner struct {
	*Plan
	// pinned holds the commits that a profile names, as choice.String gives them.
	pinned     map[string]bool
	exclusions []profile.Exclusion
	builds     *builds
	// nodeImages holds the backend's one list of them.
	nodeImages once.Map[[]string]
}

// New checks all of the input and starts nothing. It asks the sources only to choose the default
// profile and to resolve a series such as 1.32, and an existing cluster for its versions.
func New(ctx context.Context, selection Selection) (*Plan, error) {
	opened, err := openBuilds(ctx, selection.Build)
	if err != nil {
		return nil, err
	}
	loaded, err := opened.loader(ctx).Load(selection.Scenarios)
	if err != nil {
		return nil, err
	}
	return of(ctx, selection, loaded, opened)
}

// Of is New for the selection's scenarios once they are loaded.
func Of(ctx context.Context, selection Selection, loaded []*scenario.Scenario) (*Plan, error) {
	opened, err := openBuilds(ctx, selection.Build)
	if err != nil {
		return nil, err
	}
	return of(ctx, selection, loaded, opened)
}

func of(ctx context.Context, selection Selection, loaded []*scenario.Scenario, opened *builds) (*Plan, error) {
	if err := selection.check(); err != nil {
		return nil, err
	}
	selected, err := selection.narrow(loaded)
	if err != nil {
		return nil, err
	}
	environment, err := OpenEnvironment(selection)
	if err != nil {
		return nil, err
	}
	p := &planner{Plan: &Plan{Environment: environment, Selection: selection, WorkedOut: opened.workedOut}, builds: opened, pinned: map[string]bool{}}
	p.warn(selected)
	groups, err := p.expandAll(ctx, selected)
	if err != nil {
		return nil, err
	}
	return p.Plan, p.takeShard(groups)
}

// warn leaves out the built-in scenarios, which a test keeps free of warnings.
func (p *planner) warn(selected []*scenario.Scenario) {
	if len(p.Selection.Scenarios) == 0 {
		return
	}
	for _, s := range selected {
		for _, warning := range lint.Warnings(s) {
			p.Notes = append(p.Notes, warning+" (warning)")
		}
	}
}

func (p *planner) expandAll(ctx context.Context, selected []*scenario.Scenario) (groups [][]*Cell, err error) {
	if p.Selection.Conform {
		selected, err = p.chooseGroups(selected)
		if err != nil {
			return nil, err
		}
	}
	p.catalog, err = catalogOf(selected)
	if err != nil {
		return nil, err
	}
	chosen, err := p.chooseVersions(ctx, selected)
	if err != nil {
		return nil, err
	}
	// It is checked before any source is asked, and again once ranges have become lists.
	if err := p.checkSize(selected, chosen); err != nil {
		return nil, err
	}
	if err := p.resolve(ctx, chosen); err != nil {
		return nil, err
	}
	if err := p.checkSize(selected, chosen); err != nil {
		return nil, err
	}
	groups, err = p.expand(selected, chosen)
	if err == nil && len(groups) == 0 && len(p.exclusions) > 0 {
		err = fmt.Errorf("the profile %s excludes every cell of the selection; choose other versions, or change its exclusions", p.Profile)
	}
	return groups, err
}
