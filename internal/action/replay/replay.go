// Package replay runs the cells of earlier results again, and compares the outcomes.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

// Replay is a plan that runs the cells of earlier results again.
type Replay struct {
	*plan.Plan
	// Of maps the ID of each earlier cell that is replayed to the IDs of the cells that take its place.
	Of map[string][]string

	gate *trust.Gate
	// builds holds the values of --build for each axis.
	builds map[string][]string
}

// Open plans the replay of a bundle, and also returns the results in it.
func Open(ctx context.Context, file string, selection plan.Selection, gate *trust.Gate) (*Replay, reports.Results, error) {
	dir, earlier, err := bundle.Open(file)
	if err != nil {
		return nil, earlier, err
	}
	defer func() { _ = dir.Remove() }()
	replay, err := New(ctx, dir.Path, selection, gate)
	if err != nil && !errors.Is(err, trust.ErrNoConsent) {
		err = fmt.Errorf("%s: %s", file, strings.ReplaceAll(err.Error(), dir.Path+"/", ""))
	}
	return replay, earlier, err
}

// New plans every cell that ran in the results in dir, from the copy of the scenario that is kept with it.
// Of the selection it takes With and Build, which replace versions, and Backend.
func New(ctx context.Context, dir string, selection plan.Selection, gate *trust.Gate) (*Replay, error) {
	results, err := reports.Read(dir)
	if err != nil {
		return nil, err
	}
	swaps, err := plan.ParseWith(selection.With)
	if err != nil {
		return nil, err
	}
	replay := &Replay{gate: gate, Of: map[string][]string{}, builds: map[string][]string{}}
	for _, build := range selection.Build {
		axis, _, _ := strings.Cut(build, "=")
		replay.builds[axis] = append(replay.builds[axis], build)
		swaps[axis] = append([]string{}, swaps[axis]...)
	}
	ran := slices.DeleteFunc(results.Cells, func(cell reports.Cell) bool { return cell.IsControl() || cell.Seconds == 0 })
	// The default backend suits any other results: a cell that needed a real node moves again.
	if selection.Backend == "" && !slices.ContainsFunc(ran, func(cell reports.Cell) bool { return cell.Backend != "kind" }) {
		selection.Backend = "kind"
	}
	for _, cell := range ran {
		if err := replay.planAgain(ctx, cell, dir, selection.Backend, swaps); err != nil {
			return nil, err
		}
	}
	if replay.Plan == nil {
		return nil, errors.New("no cell of these results ran, so there is nothing to replay")
	}
	for axis := range swaps {
		if !slices.ContainsFunc(replay.Cells, func(cell *plan.Cell) bool { return cell.Versions[axis] != "" }) {
			return nil, fmt.Errorf("--with %s: no cell of these results uses it; they use %s", axis, strings.Join(slices.Sorted(maps.Keys(replay.Cells[0].Versions)), ", "))
		}
	}
	gate.Admit(replay.Plan)
	return replay, nil
}

func scenarioOf(cell reports.Cell, dir string) (*scenario.Scenario, error) {
	folder := filepath.Join(dir, "cells", cell.ID, "scenario")
	if library.HoldsScenario(folder) {
		return library.Alone(folder)
	}
	if cell.Variant == scenario.CommandVariant {
		return nil, errors.New("these are the results of a command, which is not in them; run `kuberepro exec` again")
	}
	if !slices.Contains(library.Names(), cell.Scenario) {
		return nil, suggest.Unknown("scenario", cell.Scenario, library.Names())
	}
	return library.BuiltIn(cell.Scenario)
}

func (r *Replay) planAgain(ctx context.Context, cell reports.Cell, dir, backend string, swaps map[string][]string) error {
	s, err := scenarioOf(cell, dir)
	if err == nil {
		err = r.gate.Programs(s)
	}
	if err != nil {
		return err
	}
	ways := []map[string][]string{swaps}
	// Redaction may have taken the bug out of the scenario. Only the original versions can show that it has not.
	if len(swaps) > 0 && s.Digest != cell.ScenarioDigest {
		ways = slices.Insert(ways, 0, nil)
	}
	for _, swapped := range ways {
		var builds []string
		for _, axis := range s.Fillers() {
			if swapped != nil {
				builds = append(builds, r.builds[axis]...)
			}
		}
		again, err := plan.Of(ctx, plan.Selection{
			Build:    builds,
			Variants: []string{cell.Variant}, Profile: profile.Packages, With: versionsOf(cell, s.Programs, swapped),
			Backend: backend, Unsupported: true, Nodes: cell.Nodes, FeatureGates: cell.FeatureGates,
		}, []*scenario.Scenario{s})
		if err != nil {
			return err
		}
		r.add(cell, again)
	}
	return nil
}

// versionsOf gives a cell's versions as values of --with. An axis may also be swapped for a program that fills the same place.
func versionsOf(cell reports.Cell, catalog program.Catalog, swaps map[string][]string) (with []string) {
	for axis, release := range cell.Versions {
		for _, alternative := range catalog.Alternatives(axis) {
			if swaps[axis] == nil && swaps[alternative] != nil {
				axis = alternative
			}
		}
		if swaps[axis] != nil && len(swaps[axis]) == 0 {
			continue // Only a build takes its place.
		}
		with = append(with, axis+"="+cmp.Or(strings.Join(swaps[axis], ","), release))
	}
	return with
}

func (r *Replay) add(earlier reports.Cell, again *plan.Plan) {
	if r.Plan == nil {
		r.Plan = new(*again)
		r.Cells = nil
		r.Notes = nil
		r.Profile = "replay"
	}
	for _, cell := range again.Cells {
		if !cell.IsControl() && !slices.Contains(r.Of[earlier.ID], cell.ID) {
			r.Of[earlier.ID] = append(r.Of[earlier.ID], cell.ID)
		}
		if !slices.ContainsFunc(r.Cells, func(other *plan.Cell) bool { return other.ID == cell.ID }) {
			cell.Position = len(r.Cells) + 1
			r.Cells = append(r.Cells, cell)
		}
	}
}
