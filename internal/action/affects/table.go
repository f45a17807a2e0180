package affects

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

// maxSamples bounds the combinations of releases that are looked up for one scenario.
const maxSamples = 20_000

// table is the known behaviour of some variants of a scenario.
type table struct {
	*scenario.Scenario
	variants []string
}

// tableOf leaves out the variants that patch a program or show a misuse.
func tableOf(s *scenario.Scenario) table {
	return table{s, slices.DeleteFunc(s.Variants(), func(variant string) bool { return !s.IsRequirement(variant) })}
}

func (t table) isRequirementOnly() bool {
	knownAs := func(outcome reports.Outcome) bool {
		return slices.ContainsFunc(t.variants, func(variant string) bool { return t.KnownAs(variant, outcome) })
	}
	return knownAs(reports.Absent) && !knownAs(reports.Reproduced)
}

// sets returns the version sets that the lines of known behaviour name for an axis, and if asked those under needs.
func (t table) sets(axis string, withNeeds bool) (sets []version.Set) {
	for _, variant := range t.variants {
		sets = append(sets, t.KnownSets(variant)[axis]...)
		if withNeeds {
			sets = append(sets, t.NeededSets(variant, axis)...)
		}
	}
	return sets
}

// measuredOn returns the releases of an axis that the scenario is recorded to have run on.
func (t table) measuredOn(axis string) (releases []version.Version) {
	for _, sample := range t.samples(nil) {
		for _, variant := range t.variants {
			for _, run := range t.Known(variant, sample).RunOn {
				releases = append(releases, run[axis]...)
			}
		}
	}
	return releases
}

// choice has one given version for each axis of a scenario that was given.
type choice map[string]given

// combine lists every way to give each axis of the scenario, or one of its alternatives, one of its values.
// An axis with no values is left out. It returns nil if there are too many ways.
func combine[M ~map[string]V, V any](s *scenario.Scenario, valuesOf func(axis string) []V) []M {
	all := []M{{}}
	for _, place := range s.Axes() {
		var longer []M
		for _, axis := range s.Programs.Alternatives(place) {
			for _, value := range valuesOf(axis) {
				if len(longer)+len(all) > maxSamples {
					return nil
				}
				longer = append(longer, extend(all, axis, value)...)
			}
		}
		if longer != nil {
			all = longer
		}
	}
	return all
}

// samples lists exact releases that stand for all that a choice leaves open.
func (t table) samples(c choice) []scenario.Versions {
	return combine[scenario.Versions](t.Scenario, func(axis string) []version.Version {
		if one, is := c[axis]; is {
			return one.samples(t.sets(axis, true))
		} else if sets := t.sets(axis, false); sets != nil && !t.isGiven(c, t.Programs.Place(axis)) {
			return version.StableSamples(sets...)
		}
		return nil
	})
}

// extend returns copies of some maps that also hold an axis.
func extend[M ~map[string]V, V any](all []M, axis string, value V) []M {
	longer := make([]M, len(all))
	for i, one := range all {
		longer[i] = maps.Clone(one)
		longer[i][axis] = value
	}
	return longer
}

// isGiven reports whether a choice has a version for an axis, or for one of its alternatives.
func (t table) isGiven(c choice, place string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c)), func(axis string) bool { return t.Programs.Place(axis) == place })
}

// lookup is what the table says of one sample.
type lookup struct {
	state  State
	reason string
	// variants are those that have the bug, or if none has it those that are known not to.
	variants []string
	sample   scenario.Versions
	// inapplicable is set if the sample does not meet the scenario's needs.
	inapplicable bool
}

// lookUp reads the known behaviour on one sample. It takes the scenario's needs on an axis that was not given as met.
func (t table) lookUp(c choice, sample scenario.Versions) lookup {
	named := maps.Clone(sample)
	maps.DeleteFunc(named, func(axis string, _ version.Version) bool {
		_, is := c[axis]
		return !is
	})
	by, unmet := map[reports.Outcome][]string{}, ""
	// A variant that would have the bug, and cannot run on these versions, does not show that it is gone.
	droppedOut := false
	for _, variant := range t.variants {
		outcome := t.Expected(variant, sample)
		if t.UnmetNeed(variant, named) != "" {
			droppedOut = droppedOut || outcome == reports.Reproduced
			unmet = cmp.Or(unmet, strings.Join(t.needs(variant, func(axis string) bool {
				return named[axis].Exact() && t.UnmetNeed(variant, scenario.Versions{axis: named[axis]}) != ""
			}), " and "))
		} else if outcome != "" || t.Workaround(variant) == "" {
			by[outcome] = append(by[outcome], variant)
		}
	}
	// Healthy workarounds alone do not show that the bug is gone, unless there are no other variants.
	isPlain := func(variant string) bool { return t.Workaround(variant) == "" }
	showsAbsence := slices.ContainsFunc(by[reports.Absent], isPlain) || by[reports.Absent] != nil && !slices.ContainsFunc(t.variants, isPlain)
	switch {
	case by[reports.Reproduced] != nil:
		return lookup{state: Affected, variants: by[reports.Reproduced], sample: sample}
	case by[""] == nil && !droppedOut && showsAbsence:
		return lookup{state: Unaffected, variants: by[reports.Absent], sample: sample}
	case by[""] == nil && unmet != "":
		return lookup{state: Undecided, reason: "the scenario needs " + unmet + ", and says nothing of other versions", sample: sample, inapplicable: by[reports.Absent] == nil}
	}
	return lookup{state: Undecided, reason: "nothing is known of " + t.describe(c), sample: sample}
}

// needs words what a variant needs of some axes.
func (t table) needs(variant string, wanted func(axis string) bool) (needs []string) {
	for _, axis := range t.Axes() {
		if !wanted(axis) {
			continue
		}
		words := []string{axis}
		for _, set := range t.NeededSets(variant, axis) {
			if set.String() != "*" {
				words = append(words, set.String())
			}
		}
		// Everyone runs some Kubernetes.
		if len(words) > 1 || axis != program.Kubernetes {
			needs = append(needs, strings.Join(words, " "))
		}
	}
	return needs
}

// describe names the given versions that the lines tell apart.
func (t table) describe(c choice) string {
	var parts []string
	for _, axis := range slices.Sorted(maps.Keys(c)) {
		if slices.ContainsFunc(t.Programs.Alternatives(axis), func(other string) bool { return t.sets(other, false) != nil }) {
			parts = append(parts, axis+" "+c[axis].set.String())
		}
	}
	return cmp.Or(strings.Join(parts, " with "), "these versions")
}

// assess gives a state only if every sample has it. It also returns the first sample's lookup.
func (t table) assess(c choice) (Finding, lookup) {
	var lookups []lookup
	for _, sample := range t.samples(c) {
		lookups = append(lookups, t.lookUp(c, sample))
	}
	if lookups == nil {
		return tooMany(), lookup{}
	}
	first := lookups[0]
	if !slices.ContainsFunc(lookups, func(r lookup) bool { return r.state != first.state }) {
		return Finding{State: first.state, Reason: first.reason, inapplicable: first.inapplicable, Grounds: t.grounds(c, first)}, first
	}
	finding := Finding{State: Undecided}
	var reasons []string
	for _, place := range t.Axes() {
		switch {
		case !t.dependsOn(place, lookups):
		case !t.isGiven(c, place):
			finding.Missing = append(finding.Missing, place)
			reasons = append(reasons, "the version of "+place+", which was not given")
		default:
			reasons = append(reasons, "the exact release of "+place)
		}
	}
	finding.Reason = "it depends on " + strings.Join(reasons, ", and on ")
	return finding, lookup{}
}

func tooMany() Finding {
	return Finding{State: Undecided, Reason: fmt.Sprintf("there are more than %d combinations of versions to look up; give one release of each axis", maxSamples)}
}

// dependsOn reports whether two samples that differ only in one place have different states.
func (t table) dependsOn(place string, lookups []lookup) bool {
	states, fillers := map[string]State{}, t.Programs.Alternatives(place)
	for _, r := range lookups {
		others := maps.Clone(r.sample)
		maps.DeleteFunc(others, func(axis string, _ version.Version) bool { return slices.Contains(fillers, axis) })
		// fmt prints a map in the order of its keys.
		key := fmt.Sprint(others)
		if state, seen := states[key]; seen && state != r.state {
			return true
		}
		states[key] = r.state
	}
	return false
}
