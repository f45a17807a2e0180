package scenario

import (
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

// measurement says that some variants were run on every combination of some releases.
type measurement struct {
	// variants is nil for all those of the line.
	variants []string
	releases map[string][]version.Version
}

// parseMeasured reads a line's measured. Without it, the exact releases in the line's when count as run.
func (l *loader) parseMeasured(line knownLine, formats []whenFormat, variants []string) (all []measurement) {
	for _, format := range formats {
		parsed := l.parseWhen(format, variants)
		if len(parsed.axes) == 0 {
			l.failf(l.atLine(line.line), "measured names no release; write it like [{kubernetes: [1.32.3, 1.33.4]}]")
		}
		for _, axis := range slices.Sorted(maps.Keys(line.when.axes)) {
			if parsed.axes[axis] == nil {
				l.failf(l.atLine(line.line), "the line depends on %s, so measured must say which of its releases were run", axis)
			}
		}
		for _, entry := range format {
			for _, item := range entry.Value {
				l.checkMeasured(line.when, entry.Key.Value, item)
			}
		}
		all = append(all, namedIn(parsed))
	}
	if formats == nil && len(line.when.axes) > 0 {
		all = append(all, namedIn(line.when))
	}
	return all
}

func namedIn(w when) measurement {
	named := measurement{variants: w.variants, releases: map[string][]version.Version{}}
	for axis, sets := range w.axes {
		named.releases[axis] = nil
		for _, set := range sets {
			named.releases[axis] = append(named.releases[axis], set.Named()...)
		}
	}
	return named
}

// checkMeasured refuses a variant or a release that the line does not cover.
func (l *loader) checkMeasured(line when, key string, item text) {
	covered := line.matchesVariant(item.Value)
	if key != "variant" {
		release, err := version.Parse(item.Value)
		if err != nil || !release.Exact() {
			l.failf(l.at(item), "%q is not one release; under measured, list each release that was run, like 1.32.3", item.Value)
			return
		}
		covered = line.axes[key] == nil || slices.ContainsFunc(line.axes[key], func(set version.Set) bool { return set.Contains(release) })
	}
	if !covered {
		l.failf(l.at(item), "this line's when does not cover %s %s; move it to the line that does", key, item.Value)
	}
}

// Known is what the table of known behaviour says of one variant on some versions.
type Known struct {
	// Outcome is empty if no line matches.
	Outcome reports.Outcome
	// RunOn lists the combinations of releases on which the variant is recorded to have had that outcome.
	RunOn []map[string][]version.Version
}

// Known returns the first line of known behaviour that matches.
func (s *Scenario) Known(variant string, versions Versions) Known {
	for _, line := range s.known {
		if !line.when.matches(variant, versions) {
			continue
		}
		known := Known{Outcome: line.outcome}
		for _, run := range line.measured {
			vague := slices.ContainsFunc(slices.Collect(maps.Values(run.releases)), func(releases []version.Version) bool { return releases == nil })
			if !vague && (run.variants == nil || slices.Contains(run.variants, variant)) {
				known.RunOn = append(known.RunOn, run.releases)
			}
		}
		return known
	}
	return Known{}
}

// KnownSets returns the sets of versions that the lines of a variant name, by axis.
func (s *Scenario) KnownSets(variant string) map[string][]version.Set {
	sets := map[string][]version.Set{}
	for _, line := range s.known {
		for axis, named := range line.when.axes {
			if line.when.matchesVariant(variant) {
				sets[axis] = append(sets[axis], named...)
			}
		}
	}
	return sets
}

// KnownAs reports whether some line gives a variant this outcome.
func (s *Scenario) KnownAs(variant string, outcome reports.Outcome) bool {
	return slices.ContainsFunc(s.known, func(line knownLine) bool { return line.outcome == outcome && line.when.matchesVariant(variant) })
}

// NeededSets returns what the scenario, and then a variant, need of an axis.
func (s *Scenario) NeededSets(variant, axis string) (sets []version.Set) {
	for _, needs := range []map[string]version.Set{s.needs, s.variant(variant).needs} {
		if set, needed := needs[axis]; needed {
			sets = append(sets, set)
		}
	}
	return sets
}
