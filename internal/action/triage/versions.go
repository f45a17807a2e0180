package triage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// maxLookups bounds the search among releases that a source lists and cannot give.
const maxLookups = 12

// oldest gives the first release of a program that a cell can run. Kubernetes before 1.20 does not start with the flags of the embedded backend.
var oldest = map[string]version.Version{program.Kubernetes: version.MustParse("1.20.0"), program.Helm: version.MustParse(command.OldestHelm)}

func canStart(axis string, release version.Version) bool {
	first, limited := oldest[axis]
	return !limited || version.Compare(release, first) >= 0
}

// chooser picks releases that match the versions in a report and need no compiling.
type chooser struct {
	draft *importer.Draft
	// releases lists those of an axis, oldest first, and isAvailable says whether one is cached or can be downloaded.
	releases    func(ctx context.Context, axis string) []version.Version
	isAvailable func(ctx context.Context, axis string, release version.Version) bool
	// given holds the user's own choices, and chosen those with the report's.
	given, chosen map[string][]string
	builds        []string
	steppedBack   bool
	olderTried    int
}

func newChooser(selection plan.Selection, draft *importer.Draft) (*chooser, error) {
	given, err := plan.ParseWith(selection.With)
	if err != nil {
		return nil, err
	}
	environment, err := plan.OpenEnvironment(selection)
	if err != nil {
		return nil, err
	}
	c := &chooser{draft: draft, given: given, chosen: maps.Clone(given), builds: selection.Build}
	c.releases = func(ctx context.Context, axis string) []version.Version {
		listed, _ := environment.StoreFor(program.BuiltIn()[axis]).Choose(ctx, axis, version.Version{}, "*", slices.Clone) // Without any, the profile decides.
		return listed.Releases
	}
	c.isAvailable = func(ctx context.Context, axis string, release version.Version) bool {
		return environment.StoreFor(program.BuiltIn()[axis]).Offers(ctx, artifacts.Request{Program: axis, Version: release}, false) == nil
	}
	return c, nil
}

func (c *chooser) isBuilt(axis string) bool {
	return slices.ContainsFunc(c.builds, func(build string) bool { return strings.HasPrefix(build, axis+"=") })
}

func (c *chooser) isFree(axis string) bool {
	return !c.isBuilt(axis) && !slices.ContainsFunc(program.BuiltIn().Alternatives(axis), func(other string) bool { return c.given[other] != nil })
}

// first returns the first candidate that the scenario allows, that goes with the other choices, and that can be had.
func (c *chooser) first(ctx context.Context, axis string, candidates []version.Version) (version.Version, bool) {
	allowed, err := version.ParseSet(c.draft.Needs[axis])
	together := map[string]version.Version{}
	for other, list := range c.chosen {
		together[other], _ = version.Parse(list[0]) // A range goes with everything.
	}
	maps.DeleteFunc(together, func(_ string, release version.Version) bool { return !release.Exact() })
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(release version.Version) bool {
		together[axis] = release
		return release.Untagged() || !canStart(axis, release) || err == nil && c.draft.Needs[axis] != "" && !allowed.Contains(release) || program.BuiltIn().Unsupported(together) != ""
	})
	for _, release := range candidates[:min(len(candidates), maxLookups)] {
		if c.isAvailable(ctx, axis, release) {
			return release, true
		}
	}
	return version.Version{}, false
}

func (c *chooser) nearest(ctx context.Context, axis string, wanted version.Version) (version.Version, bool) {
	// No source has to list anything for a release that is cached.
	if wanted.Exact() {
		if release, found := c.first(ctx, axis, []version.Version{wanted}); found {
			return release, true
		}
	}
	releases := c.releases(ctx, axis)
	return c.first(ctx, axis, append(wanted.Pick(releases), wanted.Neighbours(releases)...))
}

// chooseReported picks a release for each version in the report, and returns a sentence for each that differs.
// The subjects come first, so that Kubernetes is fitted to them.
func (c *chooser) chooseReported(ctx context.Context) (sentences []string) {
	done := map[string]bool{}
	for _, axis := range slices.Concat(c.draft.Subjects, slices.Sorted(maps.Keys(c.draft.Versions))) {
		wanted, err := version.Parse(c.draft.Versions[axis])
		if done[axis] || err != nil || !c.isFree(axis) {
			continue
		}
		done[axis] = true
		release, found := c.nearest(ctx, axis, wanted)
		if !found {
			sentences = append(sentences, fmt.Sprintf("The report has %s %s. No release near it can be had without compiling, so the default one runs.", axis, wanted))
			continue
		}
		c.chosen[axis] = []string{release.String()}
		if !wanted.Covers(release) {
			sentences = append(sentences, fmt.Sprintf("The report has %s %s. The nearest release that can be had and started is %s.", axis, wanted, release))
		}
	}
	return append(sentences, c.chooseByDate(ctx)...)
}

// stepBack moves each subject that runs on a later release than the reporter's to the one before, once.
func (c *chooser) stepBack(ctx context.Context) (moved bool) {
	if c.steppedBack {
		return false
	}
	c.steppedBack = true
	for _, axis := range c.draft.Subjects {
		wanted, err := version.Parse(c.draft.Versions[axis])
		if err != nil || !c.isFree(axis) || c.chosen[axis] == nil {
			continue
		}
		running := version.MustParse(c.chosen[axis][0])
		older := slices.DeleteFunc(version.Stable(c.releases(ctx, axis)), func(release version.Version) bool {
			return version.Compare(running, wanted) <= 0 || version.Compare(release, running) >= 0
		})
		if release, found := c.first(ctx, axis, wanted.Neighbours(older)); found {
			c.chosen[axis], moved = []string{release.String()}, true
		}
	}
	return moved
}

// withNewest adds the newest release of each subject to the versions of a cell. The user's own lists stay whole.
// They get it only if a later release is needed, and they have none.
func (c *chooser) withNewest(ctx context.Context, ran map[string]string, needed bool) map[string][]string {
	versions := listsOf(ran)
	for axis, list := range c.given {
		versions[axis] = slices.Clone(list)
		needed = needed && !slices.ContainsFunc(list, func(given string) bool { return compareReleases(given, ran[axis]) > 0 })
	}
	for _, axis := range c.draft.Subjects {
		running, err := version.Parse(ran[axis])
		if err != nil || c.isBuilt(axis) || !c.isFree(axis) && !needed {
			continue
		}
		newer := slices.DeleteFunc(version.Stable(c.releases(ctx, axis)), func(release version.Version) bool { return version.Compare(release, running) <= 0 })
		slices.Reverse(newer)
		if release, found := c.first(ctx, axis, newer); found {
			versions[axis] = append(versions[axis], release.String())
		}
	}
	return versions
}

// compareReleases is 0 for what cannot be compared.
func compareReleases(a, b string) int {
	first, firstErr := version.Parse(a)
	second, secondErr := version.Parse(b)
	if firstErr != nil || secondErr != nil || first.Untagged() != second.Untagged() {
		return 0
	}
	return version.Compare(first, second)
}

// isLater reports whether a cell has a later release than another of some program, and the same or a later one of each.
func isLater(cell, than map[string]string) bool {
	for axis, release := range cell {
		if release != than[axis] && compareReleases(release, than[axis]) <= 0 {
			return false
		}
	}
	return !maps.Equal(cell, than)
}

func listsOf(versions map[string]string) map[string][]string {
	lists := map[string][]string{}
	for axis, release := range versions {
		lists[axis] = []string{release}
	}
	return lists
}
