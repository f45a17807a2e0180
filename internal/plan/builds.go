package plan

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
)

// build is one value of --build.
type build struct {
	axis, written string
	*checkout.Checkout
}

// openBuilds opens the checkouts of --build. The loader that it returns derives a definition from them for a program that has none.
func (p *planner) openBuilds(ctx context.Context) (library.Loader, error) {
	loader := library.Loader{WorkOut: map[string]func() ([]byte, error){}}
	for _, value := range p.Selection.Build {
		axis, path, hasPath := strings.Cut(value, "=")
		if !hasPath || axis == "" {
			return loader, fmt.Errorf("--build %s: write AXIS=PATH, such as my-operator=.", value) //nolint:revive,staticcheck // The dot is a folder.
		}
		if definition := program.BuiltIn()[axis]; definition != nil && (definition.Role == program.Cluster || axis == program.Kubectl || !definition.IsAxis()) {
			return loader, fmt.Errorf("--build %s: %s needs its own build scripts; run those, and use `kuberepro artifacts import`", value, axis)
		}
		from, err := checkout.Open(ctx, path)
		if err != nil {
			return loader, fmt.Errorf("--build %s: %w", value, err)
		}
		if slices.ContainsFunc(p.builds, func(other build) bool { return other.axis == axis && other.Version == from.Version }) {
			return loader, fmt.Errorf("--build %s: another build of %s is also %s, and results could not tell them apart; commit one of them", value, axis, from.Version)
		}
		p.builds = append(p.builds, build{axis, value, from})
		loader.WorkOut[axis] = sync.OnceValues(func() ([]byte, error) { return p.deriveDefinition(ctx, axis) })
	}
	return loader, nil
}

// LayoutError says why no definition could be worked out from a checkout.
type LayoutError struct{ error }

var defaultLine = regexp.MustCompile(`(?m)^default: .*$`)

// deriveDefinition makes the definition of a program from the layout of its checkouts.
// They must all give the same, since one definition builds and installs them all.
func (p *planner) deriveDefinition(ctx context.Context, axis string) (definition []byte, _ error) {
	for _, one := range p.builds {
		if one.axis != axis {
			continue
		}
		next, err := artifacts.WorkOut(ctx, axis, one.Checkout)
		if err != nil {
			return nil, LayoutError{fmt.Errorf("--build %s: %w", one.written, err)}
		}
		if definition != nil && !bytes.Equal(defaultLine.ReplaceAll(definition, nil), defaultLine.ReplaceAll(next, nil)) {
			return nil, fmt.Errorf("--build %s needs another definition than the other build of %s; run them one at a time:\n\n%s\n%s", one.written, axis, definition, next)
		}
		definition = next
	}
	p.WorkedOut = append(p.WorkedOut, definition)
	return definition, nil
}

// addBuilds adds each build to the named versions. It refuses one that no scenario uses, since its user would take the verdicts for that build's.
func (p *planner) addBuilds(named axes) error {
	var used []string
	for _, s := range p.Scenarios {
		used = append(used, s.Fillers()...)
	}
	for _, one := range p.builds {
		if !slices.Contains(used, one.axis) {
			return fmt.Errorf("--build %s: no selected scenario uses %s; they use %s. Name one of those, or add %[2]s to a scenario's needs",
				one.written, one.axis, strings.Join(slices.Compact(slices.Sorted(slices.Values(used))), ", "))
		}
		named[one.axis] = append(named[one.axis], choice{program: one.axis, Choice: profile.Choice{Version: one.Version}, named: true, checkout: one.Checkout})
	}
	return nil
}

// knownVersions returns the versions by which known behaviour is looked up. A build with commits after its release matches no release.
func knownVersions(choices []choice) scenario.Versions {
	versions := versionsOf(choices)
	for _, c := range choices {
		if c.checkout != nil && !c.checkout.IsRelease {
			versions[c.program] = checkout.Unranked
		}
	}
	return versions
}
