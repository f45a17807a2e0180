package harness

import (
	"context"
	"slices"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// Selection chooses cells, with a field for each flag of `kuberepro run`, such as Scenarios, Variants, Profile, With and Backend.
// The zero value is every built-in scenario on the default profile.
type Selection = plan.Selection

// Plan is a checked selection, expanded to cells.
type Plan struct {
	plan *plan.Plan
}

// NewPlan checks all of the input and starts nothing. It asks the sources only to choose the default
// profile and to resolve a series such as 1.32, and an existing cluster for its versions.
func NewPlan(ctx context.Context, selection Selection) (*Plan, error) {
	made, err := plan.New(ctx, selection)
	if err != nil {
		return nil, err
	}
	return &Plan{plan: made}, nil
}

// Backend is the name of the plan's backend.
func (p *Plan) Backend() string { return p.plan.Backend.Info().Name }

// Pins are the flags with which another run gets the same profile, versions and feature gates, whatever is released meanwhile.
func (p *Plan) Pins() []string { return p.plan.Pins() }

// Cells lists the cells, each control before its variants. Only those that will be skipped have an outcome.
func (p *Plan) Cells() []reports.Cell { return p.plan.Listing() }

// Notes are sentences on how the selection was understood.
func (p *Plan) Notes() []string { return slices.Clone(p.plan.Notes) }

// Footprint says what a run would create in the user's own cluster. It is empty on the other backends.
func (p *Plan) Footprint() string { return p.plan.Footprint() }

// Pull obtains every program and image that the plan needs, so that it can then run with no network.
// It returns an error that names each version that is lacking and not optional.
func (p *Plan) Pull(ctx context.Context, progress func(Event)) error {
	return run.Pull(ctx, p.plan, progress)
}
