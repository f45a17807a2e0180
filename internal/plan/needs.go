package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Need is one program that a cell cannot run without.
type Need struct {
	Program *program.Definition
	// Acceptable holds versions, best first. Only a backend accepts more than one.
	Acceptable []version.Version
	// Label is how the version was asked for.
	Label string
	// Unresolved is why a series could not be turned into a release.
	Unresolved error
	// Pinned is set for a commit that a profile names.
	Pinned bool
	// AsImage is set for a Kubernetes that comes as a node image.
	AsImage bool
	// Earlier is set for a release from which the cell upgrades.
	Earlier bool
	// Via is set for a release that the cell upgrades to on the way. Several of one program come in their order.
	Via bool
	// Optional keeps its lack out of the exit code.
	Optional bool
	// Checkout is set for a version that is built from one.
	Checkout *checkout.Checkout
}

func (n Need) String() string {
	if n.AsImage {
		return "node image " + n.Label
	}
	return n.Program.Name + " " + n.Label
}

// Key is equal for needs that the same files meet.
func (n Need) Key() string { return n.String() + n.Program.SourceHash() }

// AnyOf is a need for one of some exact releases, which must be valid.
func AnyOf(definition *program.Definition, releases ...string) Need {
	need := Need{Program: definition, Label: strings.Join(releases, " or ")}
	for _, release := range releases {
		need.Acceptable = append(need.Acceptable, version.MustParse(release))
	}
	return need
}

// releaseBackend is a backend whose own programs depend on the release of Kubernetes.
type releaseBackend interface {
	ProgramsFor(kubernetes string) map[string][]string
}

// addNeeds lists the programs that a cell must obtain, which leaves out what the user's own cluster runs.
func (p *planner) addNeeds(cell *Cell) {
	_, takesImages := p.Backend.(clusters.ImageBackend)
	cell.Installed = map[string]clusters.Installed{}
	for _, c := range cell.choices {
		if installed, is := p.inventory.Programs[c.program]; is {
			cell.Installed[c.program] = installed
			continue
		}
		p.addNeed(cell, Need{
			Program: cell.Script.Programs[c.program], Acceptable: []version.Version{c.Version}, Label: c.Label(), Unresolved: c.unresolved,
			Pinned: p.pinned[c.String()], Optional: c.Optional, Checkout: c.checkout, AsImage: takesImages && c.program == program.Kubernetes && c.unresolved == nil,
		})
	}
	for _, axis := range slices.Sorted(maps.Keys(cell.Script.Earlier)) {
		need := AnyOf(cell.Script.Programs[axis], cell.Script.Earlier[axis])
		need.Earlier = true
		p.addNeed(cell, need)
		for _, release := range cell.Script.Via[axis] {
			p.addVia(cell, axis, release)
		}
	}
	ofBackend := p.Backend.Info().Programs
	if backend, is := p.Backend.(releaseBackend); is {
		ofBackend = backend.ProgramsFor(cell.Releases()[program.Kubernetes].String())
	}
	for _, name := range slices.Sorted(maps.Keys(ofBackend)) {
		p.addNeed(cell, AnyOf(program.BuiltIn()[name], ofBackend[name]...))
	}
}

// addNeed adds a program, and the add-ons of the same release if the cell installs any.
func (p *Plan) addNeed(cell *Cell, need Need) {
	cell.Needs = append(cell.Needs, need)
	if need.Unresolved == nil && len(cell.Script.Install[need.Program.Name].AddOns) > 0 {
		need.Program = need.Program.AddOns
		if need.Checkout != nil {
			need = AnyOf(need.Program, need.Checkout.Release.String())
		}
		// A build of the user's seldom comes with add-ons, so they count only if their variant was named.
		need.Optional = len(p.Selection.Variants) == 0
		cell.Needs = append(cell.Needs, need)
	}
}

// AddUpgrade has a cell obtain a release to which its guest will upgrade. Of a series or a range it takes the newest.
func (p *Plan) AddUpgrade(ctx context.Context, cell *Cell, axis, text string) (version.Version, error) {
	wanted, err := profile.ParseChoice(text)
	releases := []version.Version{wanted.Version}
	if err == nil && !wanted.Version.Exact() {
		releases, err = p.choose(ctx, axis, wanted.Version, wanted.Label(), wanted.Pick)
	}
	if err != nil {
		return version.Version{}, err
	}
	release := releases[len(releases)-1]
	p.addVia(cell, axis, release.String())
	return release, nil
}

func (p *Plan) addVia(cell *Cell, axis, release string) {
	need := AnyOf(cell.Script.Programs[axis], release)
	need.Via = true
	p.addNeed(cell, need)
}
