// Package version parses and orders the versions of the programs under test.
package version

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Version is an exact release (1.32.3, 1.1.0-beta.5) or a series (1.32, 3).
// Versions can be compared with == and used as map keys.
type Version struct {
	text  string
	parts int
	// first is the release itself, or the lowest pre-release of a series.
	first semver.Version
}

var (
	syntax = regexp.MustCompile(`^\d+(\.\d+(\.\d+(-[0-9A-Za-z.-]+)?)?)?$`)
	// untagged matches Go pseudo-versions that descend from no release tag.
	untagged = regexp.MustCompile(`^0\.0\.0-\d{14}-[0-9a-f]+$`)
)

// Parse reads a version, with or without a leading v.
func Parse(text string) (Version, error) {
	bare := strings.TrimPrefix(strings.TrimSpace(text), "v")
	core, _, _ := strings.Cut(bare, "-")
	parts := strings.Count(core, ".") + 1
	full := bare
	if parts < 3 {
		full += strings.Repeat(".0", 3-parts) + "-0"
	}
	first, err := semver.StrictNewVersion(full)
	if err != nil || !syntax.MatchString(bare) {
		return Version{}, fmt.Errorf("%q is not a version; write it like 1.32, 1.32.3 or 1.1.0-beta.5", text)
	}
	return Version{text: bare, parts: parts, first: *first}, nil
}

// MustParse is Parse for versions written in the source.
func MustParse(text string) Version {
	v, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return v
}

// ParseReleases keeps the exact versions of a listing, oldest first, each once.
func ParseReleases(texts []string) []Version {
	var releases []Version
	for _, text := range texts {
		if v, err := Parse(text); err == nil && v.Exact() {
			releases = append(releases, v)
		}
	}
	slices.SortFunc(releases, Compare)
	return slices.Compact(releases)
}

func (v Version) String() string { return v.text }

// Exact reports whether v names one release rather than a series.
func (v Version) Exact() bool { return v.parts == 3 }

// Major is the first number.
func (v Version) Major() uint64 { return v.first.Major() }

// Minor is the second number.
func (v Version) Minor() uint64 { return v.first.Minor() }

// Patch is the third number.
func (v Version) Patch() uint64 { return v.first.Patch() }

// Series is the minor version that v belongs to, such as 1.32.
func (v Version) Series() Version { return MustParse(fmt.Sprint(v.Major(), ".", v.Minor())) }

// Untagged reports whether v is a commit whose place among the releases is unknown.
func (v Version) Untagged() bool { return untagged.MatchString(v.text) }

// IsPreRelease reports whether v is a tagged pre-release, such as 1.1.0-beta.5.
func (v Version) IsPreRelease() bool { return v.Exact() && v.first.Prerelease() != "" && !v.Untagged() }

// Compare orders versions by semantic-version precedence.
func Compare(a, b Version) int { return a.first.Compare(&b.first) }

// Covers reports whether release is v itself or lies in the series v.
func (v Version) Covers(release Version) bool {
	if v.Exact() {
		return v == release
	}
	return v.first.Major() == release.first.Major() && (v.parts == 1 || v.first.Minor() == release.first.Minor())
}

// Pick returns the newest release that v covers, or an empty list. It takes a pre-release only when there is nothing else.
func (v Version) Pick(releases []Version) []Version {
	covered := slices.DeleteFunc(slices.Clone(releases), func(r Version) bool { return !v.Covers(r) })
	if stable := Stable(covered); len(stable) > 0 {
		covered = stable
	}
	slices.SortFunc(covered, Compare)
	return covered[max(0, len(covered)-1):]
}

// Join writes versions with a separator between them.
func Join(versions []Version, separator string) string {
	texts := make([]string, len(versions))
	for i, v := range versions {
		texts[i] = v.text
	}
	return strings.Join(texts, separator)
}

// Stable leaves out the pre-releases.
func Stable(releases []Version) []Version {
	return slices.DeleteFunc(slices.Clone(releases), func(r Version) bool { return r.first.Prerelease() != "" })
}

// Neighbours orders the releases that could stand for v, nearest first, and of two as near the newer first.
// A pre-release stands only for another of the same release, and for a commit the newest release is nearest.
func (v Version) Neighbours(releases []Version) []Version {
	apart := func(a, b uint64) uint64 { return max(a, b) - min(a, b) }
	distance := func(r Version) []uint64 {
		switch {
		case v.Untagged():
			return nil
		case r.Major() != v.Major():
			return []uint64{apart(r.Major(), v.Major())}
		case r.Minor() != v.Minor():
			return []uint64{0, apart(r.Minor(), v.Minor())}
		}
		return []uint64{0, 0, apart(r.Patch(), v.Patch())}
	}
	near := slices.DeleteFunc(slices.Clone(releases), func(r Version) bool {
		sibling := v.first.Prerelease() != "" && slices.Equal(distance(r), []uint64{0, 0, 0})
		return r == v || r.first.Prerelease() != "" && !sibling
	})
	slices.SortFunc(near, func(a, b Version) int {
		order := Compare(b, a)
		// In a later major version, the earliest series is the nearest.
		if !v.Untagged() && a.Major() > v.Major() {
			order = cmp.Or(cmp.Compare(a.Minor(), b.Minor()), order)
		}
		return cmp.Or(slices.Compare(distance(a), distance(b)), cmp.Compare(b.Major(), a.Major()), order)
	})
	return near
}
