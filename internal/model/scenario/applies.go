package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

func allows(names yamlfile.Texts, name string) bool {
	return len(names) == 0 || slices.Contains(names.Values(), name)
}

func (o onlyFormat) allows(backend, profile string) bool {
	return allows(o.Profile, profile) && allows(o.Backend, backend)
}

// Listed reports whether a variant is part of a run that does not name it.
func (s *Scenario) Listed(variant, backend, profile string) bool {
	return s.variant(variant).format.Only.allows(backend, profile)
}

// ListedWhole reports whether a built-in scenario is part of a run that names none.
func (s *Scenario) ListedWhole(backend, profile string) bool {
	return s.format.Only.allows(backend, profile)
}

// IsRequirement is false for a variant that patches a program or shows a misuse: neither says anything about a stack.
func (s *Scenario) IsRequirement(variant string) bool {
	format := s.variant(variant).format
	return !format.Misuse && !slices.ContainsFunc(slices.Concat(s.format.Install, format.Install), func(entry yamlfile.Entry[installFormat]) bool {
		return len(entry.Value.Patches) > 0
	})
}

// Inapplicable says why a variant does not apply to this backend or these versions, or returns "".
func (s *Scenario) Inapplicable(variant, backend string, versions Versions) string {
	for _, backends := range []yamlfile.Texts{s.format.Backends, s.variant(variant).format.Backends} {
		if !allows(backends, backend) {
			return "it runs only with --backend " + strings.Join(backends.Values(), " or ")
		}
	}
	return s.UnmetNeed(variant, versions)
}

// UnmetNeed says which need of a variant these versions do not meet, or returns "".
func (s *Scenario) UnmetNeed(variant string, versions Versions) string {
	for _, needs := range []map[string]version.Set{s.needs, s.variant(variant).needs} {
		for _, axis := range slices.Sorted(maps.Keys(needs)) {
			// An untagged commit cannot be ranked, so it gets its chance.
			if release, chosen := versions[axis]; chosen && !release.Untagged() && !needs[axis].Contains(release) {
				return fmt.Sprintf("it needs %s %s, and this is %s", axis, needs[axis], release)
			}
		}
	}
	return ""
}
