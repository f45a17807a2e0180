package plan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// choice is one version of one program.
type choice struct {
	program string
	profile.Choice
	// unresolved is why a series could not be turned into a release.
	unresolved error
	// missing is why an existing cluster has no version of the program.
	missing string
	// follows is set for a kubectl that nobody chose, which is that of each cell's Kubernetes.
	follows bool
	// named is set for a version from --with.
	named bool
	// lookedUp is set for a release that a series or a range was turned into.
	lookedUp bool
	// replaces is set for a release that runs in place of the default profile's.
	replaces *replaced
	// checkout is set for a version from --build.
	checkout *checkout.Checkout
}

func (c choice) String() string { return c.program + " " + c.Label() }

// axes maps each axis to the versions that a run covers.
type axes map[string][]choice

func axesOf(p profile.Profile) axes {
	converted := axes{}
	for axis, choices := range p.Versions {
		for _, c := range choices {
			converted[axis] = append(converted[axis], choice{program: axis, Choice: c})
		}
	}
	return converted
}

// resolve turns each series and range into releases, and drops versions that then repeat.
func (p *planner) resolve(ctx context.Context, chosen axes) error {
	// The size is checked before any source is asked, and again once ranges have become lists.
	if err := p.checkSize(chosen); err != nil {
		return err
	}
	for _, axis := range slices.Sorted(maps.Keys(chosen)) {
		var resolved []choice
		for _, c := range chosen[axis] {
			found, err := p.lookUp(ctx, c)
			if _, unavailable := errors.AsType[*artifacts.UnavailableError](err); err != nil && !unavailable {
				return err
			}
			for _, exact := range found {
				at := slices.IndexFunc(resolved, func(other choice) bool { return other.Label() == exact.Label() })
				if at < 0 {
					resolved = append(resolved, exact)
				} else if exact.lookedUp {
					resolved[at].lookedUp = true
				}
			}
		}
		chosen[axis] = resolved
	}
	if p.takesDefault() && !p.Selection.Unsupported && chosen[program.Kubernetes] != nil {
		p.fitKubernetes(ctx, chosen)
	}
	p.noteReplacements(chosen)
	p.pin(chosen)
	return cmp.Or(context.Cause(ctx), p.checkSize(chosen))
}

// pin records each axis that the profile's name alone would not choose again.
func (p *planner) pin(chosen axes) {
	for _, axis := range slices.Sorted(maps.Keys(chosen)) {
		// Naming one alternative replaces the others, so all of them are pinned.
		pin := slices.ContainsFunc(p.catalog.Alternatives(axis)[1:], func(other string) bool { return chosen[other] != nil })
		var labels []string
		for _, c := range chosen[axis] {
			if c.checkout != nil {
				continue
			}
			pin = pin || c.named || c.lookedUp || c.replaces != nil
			labels = append(labels, c.Label())
		}
		if pin {
			p.pins = append(p.pins, "--with="+axis+"="+strings.Join(labels, ","))
		}
	}
}

// lookUp asks the sources for the releases in a series or a range. After an error it returns the choice itself, marked unresolved.
func (p *planner) lookUp(ctx context.Context, c choice) (found []choice, err error) {
	if c.follows || c.missing != "" || c.Range == nil && c.Version.Exact() {
		return []choice{c}, nil
	}
	pick := c.Pick
	if c.program == program.Kubernetes {
		pick = p.amongNodeImages(ctx, pick)
	}
	releases, err := p.choose(ctx, c.program, c.Version, c.Label(), pick)
	if err != nil {
		c.unresolved = err
		p.note(err.Error() + ".")
		return []choice{c}, err
	}
	for _, release := range releases {
		found = append(found, choice{program: c.program, Choice: profile.Choice{Version: release, Optional: c.Optional}, named: c.named, lookedUp: true})
	}
	return found, nil
}

// ParseWith reads the values of --with, for any axis, and returns the versions of each.
func ParseWith(values []string) (map[string][]string, error) {
	return profile.ParseFlag("--with", values, func(string) error { return nil }, func(_, text string) (string, error) {
		parsed, err := profile.ParseChoice(text)
		return parsed.Label(), err
	})
}

// Releases lists the releases of an axis that the sources offer or the cache holds, oldest first.
// Notes then names any source that failed to give its list.
func (p *Plan) Releases(ctx context.Context, axis string) ([]string, error) {
	if !slices.Contains(p.catalog.Axes(), axis) {
		return nil, suggest.Unknown("axis", axis, p.catalog.Axes())
	}
	releases, err := p.choose(ctx, axis, version.Version{}, "*", slices.Clone)
	names := make([]string, len(releases))
	for i, release := range releases {
		names[i] = release.String()
	}
	return names, err
}

// choose picks among the releases on offer, and notes each source that gave no list.
func (p *Plan) choose(ctx context.Context, axis string, series version.Version, label string, pick func([]version.Version) []version.Version) ([]version.Version, error) {
	chosen, err := p.storeFor(axis).Choose(ctx, axis, series, label, pick)
	for _, failure := range chosen.Unheard {
		p.note("Releases of " + axis + " may be missing, because a source did not list them all: " + failure + ".")
	}
	return chosen.Releases, err
}

// note adds a sentence to the Notes, once.
func (p *Plan) note(sentence string) {
	if !slices.Contains(p.Notes, sentence) {
		p.Notes = append(p.Notes, sentence)
	}
}
