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

// builds are those of a selection, and what was worked out for them.
type builds struct {
	all []build
	// workedOut holds the definitions that a scenario has asked for.
	workedOut [][]byte
}

func openBuilds(ctx context.Context, values []string) (*builds, error) {
	opened := &builds{}
	for _, value := range values {
		axis, path, hasPath := strings.Cut(value, "=")
		if !hasPath || axis == "" {
			return nil, fmt.Errorf("--build %s: write AXIS=PATH, such as my-operator=.", value) //nolint:revive,staticcheck // The dot is a folder.
		}
		if definition := program.BuiltIn()[axis]; definition != nil && (definition.Role == program.Cluster || axis == program.Kubectl || !definition.IsAxis()) {
			return nil, fmt.Errorf("--build %s: %s needs its own build scripts; run those, and use `kuberepro artifacts import`", value, axis)
		}
		from, err := checkout.Open(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("--build %s: %w", value, err)
		}
		if slices.ContainsFunc(opened.all, func(other build) bool { return other.axis == axis && other.Version == from.Version }) {
			return nil, fmt.Errorf("--build %s: another build of %s is also %s, and results could not tell them apart; commit one of them", value, axis, from.Version)
		}
		opened.all = append(opened.all, build{axis, value, from})
	}
	return opened, nil
}

// LayoutError says why no definition could be worked out from a checkout.
type LayoutError struct{ error }

func (b *builds) loader(ctx context.Context) library.Loader {
	loader := library.Loader{WorkOut: map[string]func() ([]byte, error){}}
	for _, one := range b.all {
		loader.WorkOut[one.axis] = sync.OnceValues(func() ([]byte, error) { return b.workOut(ctx, one.axis) })
	}
	return loader
}

var defaultLine = regexp.MustCompile(`(?m)^default: .*$`)

// workOut refuses checkouts of one axis that differ in their layout, since one definition would build or install the wrong thing for one of them.
func (b *builds) workOut(ctx context.Context, axis string) (definition []byte, _ error) {
	for _, one := range b.all {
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
	b.workedOut = append(b.workedOut, definition)
	return definition, nil
}

// addBuilds refuses one that would not run, since its user would take the verdicts for that build's.
func (p *planner) addBuilds(named axes, selected []*scenario.Scenario) error {
	var used []string
	for _, s := range selected {
		used = append(used, s.Fillers()...)
	}
	for _, one := range p.builds.all {
		if !slices.Contains(used, one.axis) {
			return fmt.Errorf("--build %s: no selected scenario uses %s; they use %s. Name one of those, or add %[2]s to a scenario's needs",
				one.written, one.axis, strings.Join(slices.Compact(slices.Sorted(slices.Values(used))), ", "))
		}
		named[one.axis] = append(named[one.axis], choice{program: one.axis, Choice: profile.Choice{Version: one.Version}, named: true, checkout: one.Checkout})
	}
	return nil
}

// knownVersions are those by which the known behaviour is looked up. A build that has left its release behind is none of them.
func knownVersions(choices []choice) scenario.Versions {
	versions := versionsOf(choices)
	for _, c := range choices {
		if c.checkout != nil && !c.checkout.IsRelease {
			versions[c.program] = checkout.Unranked
		}
	}
	return versions
}
