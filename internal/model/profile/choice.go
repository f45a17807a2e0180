package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Choice is one version on an axis, or a range of them.
type Choice struct {
	Version version.Version
	// Range is set in place of Version until it has been looked up.
	Range *Range
	// Optional keeps the version's being unavailable out of the exit code.
	Optional bool
}

// Range picks among the releases on offer. It takes no pre-release.
type Range struct {
	Text string
	set  version.Set
	// EveryPatch takes them all, and not only the newest of each minor version.
	EveryPatch bool
}

const latest = "latest"

// ParseChoice reads a version, a series, a set of versions, or "latest".
func ParseChoice(text string) (choice Choice, err error) {
	text = strings.TrimSpace(text)
	if text != latest && !strings.ContainsAny(text, "<>=*|") {
		choice.Version, err = version.Parse(text)
		return choice, err
	}
	choice.Range = &Range{Text: text}
	if text == latest {
		text = "*"
	}
	choice.Range.set, err = version.ParseSet(text)
	return choice, err
}

// Label is the version, or the range as it was written.
func (c Choice) Label() string {
	if c.Range != nil {
		return c.Range.Text
	}
	return c.Version.String()
}

// Pick chooses from sorted releases: what the range takes, or the newest of the series.
func (c Choice) Pick(releases []version.Version) []version.Version {
	if c.Range != nil {
		return c.Range.Pick(releases)
	}
	return c.Version.Pick(releases)
}

// Pick chooses from sorted releases: the newest of each minor version, or of all for "latest".
func (r Range) Pick(releases []version.Version) (picked []version.Version) {
	for _, release := range slices.DeleteFunc(version.Stable(releases), func(release version.Version) bool { return !r.set.Contains(release) }) {
		picked = append(slices.DeleteFunc(picked, func(older version.Version) bool {
			return r.Text == latest || !r.EveryPatch && older.Series() == release.Series()
		}), release)
	}
	return picked
}

// ParseFlag reads the values of a flag such as --with, each written AXIS=V1,V2, and returns the versions of each axis.
func ParseFlag[V any](flag string, values []string, checkAxis func(string) error, parse func(axis, text string) (V, error)) (map[string][]V, error) {
	named := map[string][]V{}
	for _, value := range values {
		axis, list, hasVersions := strings.Cut(value, "=")
		axis = strings.TrimSpace(axis)
		if !hasVersions {
			return nil, fmt.Errorf("%s %s: write AXIS=VERSION, such as kubernetes=1.33; the axes are %s", flag, value, strings.Join(program.BuiltIn().Axes(), ", "))
		}
		for text := range strings.SplitSeq(list, ",") {
			parsed, err := parse(axis, text)
			if err := cmp.Or(checkAxis(axis), err); err != nil {
				return nil, fmt.Errorf("%s %s: %w", flag, value, err)
			}
			named[axis] = append(named[axis], parsed)
		}
	}
	return named, nil
}

// Exclusion matches the cells that meet all of it.
type Exclusion struct {
	Scenarios []string
	axes      version.Constraint
}

// Matches reports whether a scenario is left out on these versions. One that lacks an axis of the exclusion is not.
func (e Exclusion) Matches(scenario string, versions map[string]version.Version) bool {
	return e.axes.Matches(versions) && (e.Scenarios == nil || slices.Contains(e.Scenarios, scenario))
}
