package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// chooseVersions returns the releases of each axis that the scenarios use.
// Each of these overrides the one before: a program's default, the profile packages, the selected profile, and --with.
func (p *planner) chooseVersions(ctx context.Context) (axes, error) {
	named, err := profile.ParseFlag("--with", p.Selection.With, p.checkAxis, func(axis, text string) (choice, error) {
		parsed, err := profile.ParseChoice(text)
		return choice{program: axis, Choice: parsed, named: true}, err
	})
	if err == nil {
		err = p.addBuilds(named)
	}
	name, replacements := cmp.Or(p.Selection.Profile, profile.Packages), axes{}
	if err == nil && p.takesDefault() {
		name, replacements, err = p.defaultProfile(ctx, named)
	}
	if err != nil {
		return nil, err
	}
	chosen := axes{program.Kubectl: {{program: program.Kubectl, follows: true}}}
	for axis, definition := range p.catalog {
		if definition.Default != (version.Version{}) {
			chosen[axis] = []choice{{program: axis, Choice: profile.Choice{Version: definition.Default}}}
		}
	}
	if err := cmp.Or(p.applyProfile(chosen, profile.Packages), p.applyProfile(chosen, name)); err != nil {
		return nil, err
	}
	p.noteUnknownExclusions()
	p.override(chosen, replacements)
	p.override(chosen, named)
	if err := p.takeInstalled(ctx, chosen, named); err != nil {
		return nil, err
	}
	if p.Selection.All {
		p.keepScenariosOfStack(named, chosen)
	}
	maps.DeleteFunc(chosen, func(axis string, _ []choice) bool { return !p.uses(axis) })
	p.replaceGonePreReleases(ctx, chosen)
	for _, axis := range slices.Sorted(maps.Keys(named)) {
		if !p.uses(axis) {
			p.note("No selected scenario needs " + axis + ", so its versions are not used.")
		}
	}
	return chosen, p.resolve(ctx, chosen)
}

// applyProfile overrides the chosen versions with those of a profile, and takes its exclusions.
func (p *planner) applyProfile(chosen axes, name string) error {
	loaded, err := profile.Load(name, p.checkAxis)
	if err != nil {
		return err
	}
	p.Profile, p.exclusions, p.pins = loaded.Name, loaded.Exclusions, []string{"--profile=" + name}
	versions := axesOf(loaded)
	// A built-in profile's version of a tool does not apply to a scenario's own program of the same name.
	maps.DeleteFunc(versions, func(axis string, _ []choice) bool {
		return slices.Contains(profile.Names(), name) && program.BuiltIn().Plays(axis, program.Tool) && !p.catalog[axis].BuiltIn
	})
	p.override(chosen, versions)
	p.profileAxes = slices.Collect(maps.Keys(versions))
	for _, c := range slices.Concat(slices.Collect(maps.Values(chosen))...) {
		// A module lists its releases, and no commits. Only a profile can vouch for one of those.
		p.pinned[c.String()] = c.Range == nil && c.Version.Untagged()
	}
	return nil
}

// followKubernetes gives a kubectl that nobody chose the version of the cell's Kubernetes.
func followKubernetes(choices []choice) []choice {
	at := slices.IndexFunc(choices, func(c choice) bool { return c.follows })
	if at >= 0 {
		kubernetes := choices[slices.IndexFunc(choices, func(c choice) bool { return c.program == program.Kubernetes })]
		choices[at] = choice{program: program.Kubectl, Choice: kubernetes.Choice, unresolved: kubernetes.unresolved, missing: kubernetes.missing}
	}
	return choices
}

// noteUnknownExclusions names the excluded scenarios that do not exist. That is no error, since a profile may serve other runs.
func (p *planner) noteUnknownExclusions() {
	known := library.Names()
	for _, s := range p.Scenarios {
		known = append(known, s.Name)
	}
	for _, exclusion := range p.exclusions {
		for _, name := range exclusion.Scenarios {
			if !slices.Contains(known, name) {
				p.note("The profile excludes an " + suggest.Unknown("scenario", name, known).Error() + ".")
			}
		}
	}
}
