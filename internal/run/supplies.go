package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/reports"
)

// supplies are the programs of one cell, or why it cannot have them all.
type supplies struct {
	entries map[string]artifacts.Entry
	// earlier holds the releases from which the cell upgrades.
	earlier map[string]artifacts.Entry
	// via holds those that it upgrades to on the way.
	via       []artifacts.Entry
	nodeImage clusters.NodeImage
	// others are what else an export must hold: the parts of the node image, and the pods' images.
	others []artifacts.Entry
	err    error
	// optional is set when only optional versions are lacking.
	optional bool
}

func (s *supplier) supply(ctx context.Context, planned *plan.Cell) supplies {
	if planned.Skip != "" {
		return supplies{}
	}
	got := supplies{entries: map[string]artifacts.Entry{}, earlier: map[string]artifacts.Entry{}, optional: true}
	for name, installed := range planned.Installed {
		got.entries[name] = artifacts.Entry{Name: name, Version: installed.Version, Source: existingSource, Origin: installed.Evidence}
	}
	for i, result := range s.obtainAll(ctx, planned.Needs) {
		switch need := planned.Needs[i]; {
		case result.err != nil:
			got.err = errors.Join(got.err, result.err)
			got.optional = got.optional && need.Optional
		case need.Via:
			got.via = append(got.via, result.entry)
		case need.Earlier:
			got.earlier[need.Program.Name] = result.entry
		case need.AsImage:
			got.nodeImage, got.others = result.nodeImage, result.parts
			fallthrough
		default:
			got.entries[need.Program.Name] = result.entry
		}
	}
	got.optional = got.optional && got.err != nil
	return got
}

func (s supplies) artifacts() []reports.Artifact {
	var artifacts []reports.Artifact
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		artifacts = append(artifacts, s.entries[name].Artifact())
	}
	for _, name := range slices.Sorted(maps.Keys(s.earlier)) {
		artifact := s.earlier[name].Artifact()
		artifact.Name += " before the upgrade"
		artifacts = append(artifacts, artifact)
	}
	for _, entry := range s.via {
		artifact := entry.Artifact()
		artifact.Name += " after an upgrade"
		artifacts = append(artifacts, artifact)
	}
	return artifacts
}

// Prepare obtains the programs of a cell, for a caller that runs it on a cluster of its own.
func Prepare(ctx context.Context, environment plan.Environment, planned *plan.Cell, progress func(Event)) (cell.Spec, error) {
	from := &supplier{Environment: environment, progress: progress}
	got := from.supply(ctx, planned)
	return cell.Spec{
		Script: planned.Script, Backend: environment.Backend, Confined: environment.Confined, Programs: got.entries, Earlier: got.earlier, Via: got.via, NodeImage: got.nodeImage,
		Images: from.images(), CRDs: install.NewCRDCache(environment.Store.Derived()), Copies: environment.Store.Copies(),
	}, got.err
}

// Builds compiles the checkouts of a plan. Its answer changes when what they give does.
func Builds(ctx context.Context, p *plan.Plan, progress func(Event)) string {
	from := &supplier{Environment: p.Environment, progress: progress}
	var built []string
	for _, planned := range p.Cells {
		for _, need := range planned.Needs {
			if need.Checkout != nil {
				got := from.obtain(ctx, need)
				built = append(built, fmt.Sprint(got.entry.Digest, got.err))
			}
		}
	}
	return strings.Join(built, " ")
}
