package affects

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/existing"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// given is one release of an axis, or a series or a range that holds the release in use.
type given struct {
	set version.Set
	// exact is the zero value for a series or a range.
	exact version.Version
}

// parseGiven reads 1.33.4-eks-1, 1.33.4+k3s1 or 1.26.0-asm.3 as that release, and not as one before it.
func parseGiven(text string) (given, error) {
	if !ownSuffix.MatchString(text) {
		text = vendorSuffix.ReplaceAllString(text, "$1")
	}
	choice, err := profile.ParseChoice(text)
	if err != nil {
		return given{}, err
	}
	var parsed given
	if choice.Version.Exact() {
		parsed.exact = choice.Version
	}
	if parsed.set, err = version.ParseSet(choice.Label()); err != nil {
		return parsed, errors.New("affects asks no source which release is the latest; name a release or a series")
	}
	if len(parsed.samples(nil)) == 0 {
		return parsed, fmt.Errorf("%q holds no release; correct its bounds, or name a pre-release exactly", text)
	}
	return parsed, nil
}

var (
	vendorSuffix = regexp.MustCompile(`^(\s*v?\d+\.\d+\.\d+)[-+]\S+\s*$`)
	// ownSuffix is that of a pre-release, or of a commit in Go's form.
	ownSuffix = regexp.MustCompile(`-(alpha|beta|rc|dev|pre)([^a-z]|$)|[-.]\d{14}-`)
)

// samples returns one of the given releases from each interval between the bounds of some sets.
func (g given) samples(sets []version.Set) []version.Version {
	if g.exact.Exact() {
		return []version.Version{g.exact}
	}
	return slices.DeleteFunc(version.StableSamples(append(slices.Clip(sets), g.set)...), func(release version.Version) bool { return !g.set.Contains(release) })
}

// first is the lowest of the given releases.
func (g given) first() version.Version { return g.samples(nil)[0] }

func compareGiven(a, b given) int { return version.Compare(a.first(), b.first()) }

// stack is what someone runs, by axis.
type stack map[string]usage

// usage is how a program is used: in some versions, or for one of two reasons in none.
type usage struct {
	versions []given
	// none is set if the user says that they do not run the program, and unlisted too if they say so by leaving it out of a profile.
	none, unlisted bool
	// notFound is set for a program that does not show in the cluster. It may still run outside it, as a managed Istio does.
	notFound bool
}

func (u usage) oldest() given { return slices.MinFunc(u.versions, compareGiven) }
func (u usage) newest() given { return slices.MaxFunc(u.versions, compareGiven) }

// none is the version of a program that is not in use.
const none = "none"

func parseStack(flag string, values []string, catalog program.Catalog) (stack, error) {
	named, err := profile.ParseFlag(flag, values, checkAxis(catalog), func(axis, text string) (*given, error) {
		if text == none && axis != program.Kubernetes {
			return nil, nil
		}
		one, err := parseGiven(text)
		return &one, err
	})
	parsed := stack{}
	for axis, all := range named {
		used := usage{none: slices.Contains(all, nil)}
		for _, one := range slices.DeleteFunc(all, func(one *given) bool { return one == nil }) {
			used.versions = append(used.versions, *one)
		}
		if parsed[axis] = used; used.none && used.versions != nil {
			return nil, fmt.Errorf("%s gives %s both a version and %s; drop one", flag, axis, none)
		}
	}
	return parsed, err
}

func checkAxis(catalog program.Catalog) func(string) error {
	return func(axis string) error {
		if !slices.Contains(catalog.Axes(), axis) {
			return suggest.Unknown("axis", axis, catalog.Axes())
		}
		return nil
	}
}

// overriddenBy returns the stack with the programs of another in place of its own, and of their alternatives.
func (s stack) overriddenBy(top stack, catalog program.Catalog) stack {
	joined := maps.Clone(s)
	for axis, used := range top {
		if !used.none {
			maps.DeleteFunc(joined, func(other string, _ usage) bool { return catalog.Place(other) == catalog.Place(axis) })
		}
	}
	maps.Copy(joined, top)
	return joined
}

// with returns a copy of the stack in which a program has a release or a series.
func (s stack) with(axis string, release version.Version) stack {
	one, _ := parseGiven(release.String()) // It is a version.
	changed := maps.Clone(s)
	changed[axis] = usage{versions: []given{one}}
	return changed
}

// complete takes the stack for all that someone runs, and gives every other program a usage that says why it has no version.
func (s stack) complete(catalog program.Catalog, others usage) {
	var named []string
	for axis, used := range s {
		if used.versions != nil {
			named = append(named, axis)
		}
	}
	for _, axis := range catalog.Axes() {
		if _, known := s[axis]; !known && !profile.InStack(catalog, named, axis) {
			s[axis] = others
		}
	}
}

// readProfile returns the versions in a profile.
func readProfile(name string, catalog program.Catalog) (stack, error) {
	loaded, err := profile.Load(name, checkAxis(catalog))
	found := stack{}
	for axis, choices := range loaded.Versions {
		for _, choice := range choices {
			one, err := parseGiven(choice.Label())
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, axis, err)
			}
			found[axis] = usage{versions: append(found[axis].versions, one)}
		}
	}
	return found, err
}

func (s stack) labels() map[string][]string {
	labels := map[string][]string{}
	for axis, used := range s {
		if used.none && !used.unlisted {
			labels[axis] = []string{none}
		}
		for _, one := range used.versions {
			labels[axis] = append(labels[axis], one.set.String())
		}
	}
	return labels
}

// readCluster returns what a cluster runs, and notes on what it leaves open or has differently from the named versions.
func readCluster(ctx context.Context, question Question, named stack, catalog program.Catalog) (stack, []string, error) {
	backend := existing.New(question.Kubeconfig, question.Context)
	backend.(interface{ LookFor(program.Catalog) }).LookFor(catalog)
	inventory, err := backend.(clusters.InstalledBackend).Inventory(ctx)
	found, notes := stack{}, []string{"Versions were read from " + inventory.Name + "."}
	for _, axis := range slices.Sorted(maps.Keys(inventory.Programs)) {
		installed := inventory.Programs[axis]
		_, isNamed := named[axis]
		switch one, unreadable := parseGiven(installed.Version); {
		case unreadable == nil && isNamed:
			notes = append(notes, fmt.Sprintf("The cluster runs %s %s, and --with takes its place.", axis, installed.Version))
		case unreadable == nil:
			found[axis] = usage{versions: []given{one}}
		case installed.NotRunning:
			found[axis] = usage{notFound: true}
		case !isNamed:
			found[axis] = usage{} // It runs, in a version that is not known.
			notes = append(notes, fmt.Sprintf("Give --with %s=VERSION: %s.", axis, installed.Evidence))
		}
	}
	return found, notes, err
}
