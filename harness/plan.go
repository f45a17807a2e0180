package harness

import (
	"context"
	"slices"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// Selection chooses cells. The zero value is every built-in scenario on the default profile.
type Selection struct {
	// Scenarios are names of built-in scenarios, or folders.
	Scenarios []string
	// All takes every built-in scenario that applies to the programs which With, Build, Profile or the cluster give.
	All bool
	// Variants keeps only these variants.
	Variants []string
	// Profile is a built-in profile or a file.
	Profile string
	// With replaces axes of the profile, each as "AXIS=V1,V2".
	With    []string
	Backend string
	// Repeat is the number of attempts at each cell. Zero means one.
	Repeat int
	// Shard is "I/N": the I-th of N parts, counting from 1.
	Shard string
	// Durations is a folder of earlier results, by whose times the shards are balanced. Every shard must get the same.
	Durations string
	// Pairwise covers every pair of versions, and not every combination.
	Pairwise bool
	// Unsupported also runs programs on a Kubernetes that they do not support.
	Unsupported bool
	// Conform takes the scenarios as requirements, which are all expected to be met. Groups narrows it.
	Conform bool
	Groups  []string
	// Nodes and FeatureGates apply to every cluster, where the scenario does not say otherwise.
	Nodes        int
	FeatureGates map[string]bool
	// Kubeconfig chooses the existing backend, and Context a context other than its current one.
	Kubeconfig, Context string
	// StandInImage takes the place of the images under example.invalid on the existing backend.
	StandInImage string
	// Build adds versions that are built from checkouts, each as "AXIS=PATH".
	Build []string
}

// Plan is a checked selection, expanded to cells.
type Plan struct {
	plan *plan.Plan
}

// NewPlan checks all of the input and starts nothing. It asks the sources only to choose the default
// profile and to resolve a series such as 1.32, and an existing cluster for its versions.
func NewPlan(ctx context.Context, selection Selection) (*Plan, error) {
	made, err := plan.New(ctx, plan.Selection(selection))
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
	return run.Pull(ctx, p.plan, forward(progress))
}
