package version

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Set is a union of ranges, such as ">=0.9 <0.9.3 || 1.0.1".
//
// Constraints in semver libraries leave pre-releases out of ranges and rank a
// pseudo-version below 0.0.1. Both would give a table the wrong line.
type Set struct {
	text   string
	ranges [][]bound
}

type bound struct {
	operator string
	version  Version
}

var (
	spaceAfterOperator = regexp.MustCompile(`([<>=])\s+`)
	operatorPrefix     = regexp.MustCompile(`^(<=|>=|!=|<|>|=)?`)
)

// ParseSet reads ranges joined by "||". A range is "*", or bounds that must all hold.
func ParseSet(text string) (Set, error) {
	set := Set{text: strings.TrimSpace(text)}
	for alternative := range strings.SplitSeq(text, "||") {
		words := strings.Fields(spaceAfterOperator.ReplaceAllString(strings.ReplaceAll(alternative, ",", " "), "$1"))
		if len(words) == 0 {
			return Set{}, fmt.Errorf(`%q has an empty range; write "*" for every version`, text)
		}
		bounds, err := parseBounds(words)
		if err != nil {
			return Set{}, fmt.Errorf(`%q is not a version set like ">=0.9 <0.9.3 || 1.0.1": %w`, text, err)
		}
		set.ranges = append(set.ranges, bounds)
	}
	return set, nil
}

func parseBounds(words []string) ([]bound, error) {
	var bounds []bound
	named := 0
	for _, word := range words {
		if word == "*" {
			continue
		}
		operator := operatorPrefix.FindString(word)
		v, err := Parse(word[len(operator):])
		if err != nil {
			return nil, err
		}
		if operator == "" || operator == "=" {
			named++
			if named > 1 {
				return nil, fmt.Errorf("no release is two versions at once; put || before %s", word)
			}
		}
		bounds = append(bounds, bound{operator, v})
	}
	return bounds, nil
}

func (s Set) String() string { return s.text }

// Contains reports whether the release is in the set.
func (s Set) Contains(release Version) bool {
	return slices.ContainsFunc(s.ranges, func(bounds []bound) bool {
		return !slices.ContainsFunc(bounds, func(b bound) bool { return !b.holds(release) })
	})
}

func (b bound) holds(release Version) bool {
	if release.Untagged() != b.version.Untagged() {
		return b.operator == "!="
	}
	order := Compare(release, b.version)
	if b.version.Covers(release) {
		order = 0
	}
	switch b.operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return order != 0
	default:
		return order == 0
	}
}

// Samples returns the releases at and just after each bound. Between two samples, membership of the set does not change.
func (s Set) Samples() []Version {
	texts := []string{"0.0.0-0", "0.0.0-00000000000000-0", "0.0.0-99999999999999-0"}
	for _, b := range slices.Concat(s.ranges...) {
		first := b.version.first
		next := fmt.Sprintf("%d.%d.%d-0", first.Major(), first.Minor(), first.Patch()+1)
		switch {
		case b.version.parts == 1:
			next = fmt.Sprintf("%d.0.0-0", first.Major()+1)
		case b.version.parts == 2:
			next = fmt.Sprintf("%d.%d.0-0", first.Major(), first.Minor()+1)
		case first.Prerelease() != "":
			next = first.String() + ".0"
		}
		texts = append(texts, first.String(), next)
	}
	return ParseReleases(texts)
}

// Constraint gives, for each of some axes, the sets of which one must hold its version.
type Constraint map[string][]Set

// Matches reports whether every axis of the constraint has a version that it allows.
func (c Constraint) Matches(versions map[string]Version) bool {
	for axis, sets := range c {
		release, chosen := versions[axis]
		if !chosen || !slices.ContainsFunc(sets, func(set Set) bool { return set.Contains(release) }) {
			return false
		}
	}
	return true
}

// Named returns the releases that the set names one by one, as "0.9.4 || >=1.1" names 0.9.4.
func (s Set) Named() (releases []Version) {
	for _, bounds := range s.ranges {
		if len(bounds) == 1 && bounds[0].version.Exact() && (bounds[0].operator == "" || bounds[0].operator == "=") {
			releases = append(releases, bounds[0].version)
		}
	}
	return releases
}

// StableSamples returns the samples of several sets in order, with each pre-release replaced by its release.
func StableSamples(sets ...Set) []Version {
	texts := []string{"0.0.0"}
	for _, set := range sets {
		for _, sample := range set.Samples() {
			texts = append(texts, fmt.Sprintf("%d.%d.%d", sample.Major(), sample.Minor(), sample.Patch()))
		}
	}
	return ParseReleases(slices.Compact(texts))
}
