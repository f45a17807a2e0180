package harness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/harness/internal/artifact"
	"github.com/kuberepro/kuberepro/harness/internal/profile"
	"github.com/kuberepro/kuberepro/harness/internal/scenario"
	"github.com/kuberepro/kuberepro/internal/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

// maxCells is weeks of work on one machine, so a plan past it is a mistake.
const maxCells = 100_000

// Selection chooses cells. The zero value is every built-in scenario on the default profile.
type Selection struct {
	// Scenarios are names of built-in scenarios, or folders.
	Scenarios []string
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
}

// Plan is a checked selection, expanded to cells.
type Plan struct {
	selection Selection
	profile   string
	notes     []string
	backend   clusters.Backend
	store     *artifact.Store
	// pinned holds the commits that a profile names, as choice.String gives them.
	pinned map[string]bool
	cells  []*plannedCell
}

// NewPlan checks all of the input and starts nothing. It asks the sources only to resolve a series such as 1.32.
func NewPlan(ctx context.Context, selection Selection) (*Plan, error) {
	p := &Plan{selection: selection, pinned: map[string]bool{}}
	if selection.Repeat < 0 {
		return nil, fmt.Errorf("--repeat is %d; give 1 or more", selection.Repeat)
	}
	shard, shards, err := parseShard(selection.Shard)
	if err != nil {
		return nil, err
	}
	selected, err := selectScenarios(selection)
	if err != nil {
		return nil, err
	}
	if p.backend, err = chooseBackend(selection.Backend); err != nil {
		return nil, err
	}
	if p.store, err = artifact.Open(os.Getenv); err != nil {
		return nil, err
	}
	chosen, err := p.chooseVersions(selected)
	if err != nil {
		return nil, err
	}
	if err := p.checkSize(selected, chosen); err != nil {
		return nil, err
	}
	if err := chosen.resolve(ctx, p.store); err != nil {
		return nil, err
	}
	groups, err := p.expand(selected, chosen)
	for i, group := range groups {
		if i%shards == shard-1 {
			p.cells = append(p.cells, group...)
		}
	}
	return p, err
}

// Cells lists the cells without outcomes, each control before its variants.
func (p *Plan) Cells() []reports.Cell {
	cells := make([]reports.Cell, len(p.cells))
	for i, planned := range p.cells {
		cells[i] = planned.Cell
	}
	return cells
}

// Notes are sentences on how the selection was understood.
func (p *Plan) Notes() []string { return slices.Clone(p.notes) }

func parseShard(text string) (shard, shards int, err error) {
	if text == "" {
		return 1, 1, nil
	}
	first, second, _ := strings.Cut(text, "/")
	shard, _ = strconv.Atoi(first)
	shards, _ = strconv.Atoi(second)
	if shard < 1 || shard > shards {
		return 0, 0, fmt.Errorf("--shard is %q; write I/N with I from 1 to N, such as 2/3", text)
	}
	return shard, shards, nil
}

func selectScenarios(selection Selection) ([]*scenario.Scenario, error) {
	loaded, err := loadScenarios(selection.Scenarios)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, s := range loaded {
		known = append(known, s.Variants()...)
	}
	for _, name := range selection.Variants {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--variant: %w", suggest.Unknown("variant", name, known))
		}
	}
	return slices.DeleteFunc(loaded, func(s *scenario.Scenario) bool { return !slices.ContainsFunc(s.Variants(), selection.includes) }), nil
}

func (s Selection) includes(variant string) bool {
	return len(s.Variants) == 0 || slices.Contains(s.Variants, variant)
}

// chooseVersions lays the named profile over the default one, and --with over both.
func (p *Plan) chooseVersions(selected []*scenario.Scenario) (axes, error) {
	named, err := parseWith(p.selection.With)
	if err != nil {
		return nil, err
	}
	chosen := axes{}
	for _, name := range []string{profile.Default, cmp.Or(p.selection.Profile, profile.Default)} {
		loaded, err := profile.Load(name)
		if err != nil {
			return nil, err
		}
		p.profile = loaded.Name
		chosen.override(axesOf(loaded))
		for _, c := range slices.Concat(slices.Collect(maps.Values(chosen))...) {
			// A module lists its releases, and no commits. Only a profile can vouch for one of those.
			p.pinned[c.String()] = c.Version.Untagged()
		}
	}
	if p.selection.Profile == "" {
		p.notes = append(p.notes, "Profile "+p.profile+": the default.")
	}
	chosen.override(named)
	for _, axis := range slices.Sorted(maps.Keys(chosen)) {
		if !slices.ContainsFunc(selected, func(s *scenario.Scenario) bool { return needs(s, axis) }) {
			delete(chosen, axis)
			if named[axis] != nil {
				p.notes = append(p.notes, "No selected scenario needs "+axis+", so its versions are not used.")
			}
		}
	}
	return chosen, nil
}

func (p *Plan) checkSize(selected []*scenario.Scenario, chosen axes) error {
	total := 0.0
	for _, s := range selected {
		count := float64(max(1, p.selection.Repeat)) * float64(len(s.Variants()))
		for _, axis := range s.Axes() {
			count *= float64(len(chosen.choicesFor(axis)))
		}
		total += count
	}
	if total > maxCells {
		return fmt.Errorf("the selection has %.0f cells besides controls, and the limit is %d; name fewer versions or repeats", total, maxCells)
	}
	return nil
}
