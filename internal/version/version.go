// Package version parses and orders the versions of the programs under test.
package version

import (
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

// Untagged reports whether v is a commit whose place among the releases is unknown.
func (v Version) Untagged() bool { return untagged.MatchString(v.text) }

// Compare orders versions by semantic-version precedence.
func Compare(a, b Version) int { return a.first.Compare(&b.first) }

// Covers reports whether release is v itself or lies in the series v.
func (v Version) Covers(release Version) bool {
	if v.Exact() {
		return v == release
	}
	return v.first.Major() == release.first.Major() && (v.parts == 1 || v.first.Minor() == release.first.Minor())
}

// Newest picks the newest release that v covers, and a pre-release only when there is nothing else.
func (v Version) Newest(releases []Version) (Version, bool) {
	covered := slices.DeleteFunc(slices.Clone(releases), func(r Version) bool { return !v.Covers(r) })
	stable := slices.DeleteFunc(slices.Clone(covered), func(r Version) bool { return r.first.Prerelease() != "" })
	if len(stable) > 0 {
		covered = stable
	}
	if len(covered) == 0 {
		return Version{}, false
	}
	return slices.MaxFunc(covered, Compare), true
}
