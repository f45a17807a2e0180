package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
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

// parseWith reads values such as "kubernetes=1.32,1.33".
func parseWith(values []string, checkAxis func(string) error) (axes, error) {
	named := axes{}
	for _, value := range values {
		axis, list, hasVersions := strings.Cut(value, "=")
		axis = strings.TrimSpace(axis)
		if !hasVersions {
			return nil, fmt.Errorf("--with %s: write AXIS=VERSION, such as kubernetes=1.33; the axes are %s", value, strings.Join(program.BuiltIn().Axes(), ", "))
		}
		if err := checkAxis(axis); err != nil {
			return nil, fmt.Errorf("--with %s: %w", value, err)
		}
		for text := range strings.SplitSeq(list, ",") {
			parsed, err := profile.ParseChoice(text)
			if err != nil {
				return nil, fmt.Errorf("--with %s: %w", value, err)
			}
			named[axis] = append(named[axis], choice{program: axis, Choice: parsed, named: true})
		}
	}
	return named, nil
}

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
	return context.Cause(ctx)
}

// pin records each axis that the profile's name alone would not choose again.
func (p *planner) pin(chosen axes) {
	for _, axis := range slices.Sorted(maps.Keys(chosen)) {
		// Naming one of the programs that fill a place replaces them all.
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

// lookUp returns at least one choice, which is the unresolved one if there is an error.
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
	named, err := parseWith(values, func(string) error { return nil })
	versions := map[string][]string{}
	for axis, choices := range named {
		for _, c := range choices {
			versions[axis] = append(versions[axis], c.Label())
		}
	}
	return versions, err
}
