package affects

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/existing"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// given is one release of an axis, or a series or a range that holds the release in use.
type given struct {
	set version.Set
	// exact is the zero value for a series or a range.
	exact version.Version
}

func parseGiven(text string) (parsed given, err error) {
	if strings.TrimSpace(text) == "latest" {
		return parsed, errors.New("affects asks no source which release is the latest; name a release or a series")
	}
	if !strings.ContainsAny(text, "<>=*|") {
		named, err := version.Parse(text)
		if err != nil {
			return parsed, err
		}
		text = named.String()
		if named.Exact() {
			parsed.exact = named
		}
	}
	parsed.set, err = version.ParseSet(text)
	if err == nil && len(parsed.samples(nil)) == 0 {
		err = fmt.Errorf("%q holds no release; correct its bounds, or name a pre-release exactly", text)
	}
	return parsed, err
}

var (
	vendorSuffix = regexp.MustCompile(`^(\s*v?\d+\.\d+\.\d+)[-+]\S+\s*$`)
	// ownSuffix is that of a pre-release, or of a commit in Go's form.
	ownSuffix = regexp.MustCompile(`-(alpha|beta|rc|dev|pre)([^a-z]|$)|[-.]\d{14}-`)
)

// withoutVendor reads 1.33.4-eks-1, 1.33.4+k3s1 or 1.26.0-asm.3 as that release, and not as one before it.
func withoutVendor(text string) string {
	if ownSuffix.MatchString(text) {
		return text
	}
	return vendorSuffix.ReplaceAllString(text, "$1")
}

// samples returns a release for each stretch of the given ones that some sets tell apart.
func (g given) samples(sets []version.Set) []version.Version {
	if g.exact.Exact() {
		return []version.Version{g.exact}
	}
	return slices.DeleteFunc(version.StableSamples(append(slices.Clip(sets), g.set)...), func(release version.Version) bool { return !g.set.Contains(release) })
}

// stack is what someone runs.
type stack struct {
	versions map[string][]given
	// absent holds the programs that the user says they do not run.
	absent map[string]bool
	// notFound holds the operators for which a cluster has no Deployment. They may still run outside it, as a managed Istio does.
	notFound map[string]bool
}

// none is the version of a program that is not in use.
const none = "none"

func newStack() stack { return stack{map[string][]given{}, map[string]bool{}, map[string]bool{}} }

func parseStack(flag string, values []string, catalog program.Catalog) (stack, error) {
	parsed := newStack()
	for _, value := range values {
		axis, list, hasVersions := strings.Cut(value, "=")
		axis = strings.TrimSpace(axis)
		if !hasVersions {
			return parsed, fmt.Errorf("%s %s: write AXIS=VERSION, such as kubernetes=1.33.4; the axes are %s", flag, value, strings.Join(catalog.Axes(), ", "))
		}
		if !slices.Contains(catalog.Axes(), axis) {
			return parsed, fmt.Errorf("%s %s: %w", flag, value, suggest.Unknown("axis", axis, catalog.Axes()))
		}
		if list == none && axis != program.Kubernetes {
			parsed.absent[axis] = true
			continue
		}
		for text := range strings.SplitSeq(list, ",") {
			one, err := parseGiven(withoutVendor(text))
			if err != nil {
				return parsed, fmt.Errorf("%s %s: %w", flag, value, err)
			}
			parsed.versions[axis] = append(parsed.versions[axis], one)
		}
	}
	for axis := range parsed.absent {
		if parsed.versions[axis] != nil {
			return parsed, fmt.Errorf("%s gives %s both a version and %s; drop one", flag, axis, none)
		}
	}
	return parsed, nil
}

// under lays another stack over this one. Naming one of the programs that fill a place replaces them all.
func (s stack) under(top stack, catalog program.Catalog) stack {
	joined := stack{maps.Clone(s.versions), maps.Clone(s.absent), maps.Clone(s.notFound)}
	for axis := range top.versions {
		for _, alternative := range catalog.Alternatives(axis) {
			delete(joined.versions, alternative)
			delete(joined.absent, alternative)
			delete(joined.notFound, alternative)
		}
	}
	for axis := range top.absent {
		delete(joined.versions, axis)
		delete(joined.notFound, axis)
		joined.absent[axis] = true
	}
	maps.Copy(joined.versions, top.versions)
	return joined
}

func (s stack) labels() map[string][]string {
	labels := map[string][]string{}
	for axis := range s.absent {
		labels[axis] = []string{none}
	}
	for axis, all := range s.versions {
		for _, one := range all {
			labels[axis] = append(labels[axis], one.set.String())
		}
	}
	return labels
}

// inventoried is a backend that can tell which of some operators its cluster runs.
type inventoried interface {
	clusters.InstalledBackend
	LookFor(program.Catalog)
}

func readCluster(ctx context.Context, question Question, catalog program.Catalog) (stack, clusters.Inventory, error) {
	backend := existing.New(question.Kubeconfig, question.Context).(inventoried)
	backend.LookFor(catalog)
	inventory, err := backend.Inventory(ctx)
	found := newStack()
	for axis, installed := range inventory.Programs {
		if one, unreadable := parseGiven(withoutVendor(installed.Version)); unreadable == nil {
			found.versions[axis] = []given{one}
		} else if installed.NotRunning {
			found.notFound[axis] = true
		}
	}
	return found, inventory, err
}

// notesBeside says what a cluster's stack leaves open, or has differently from the versions that the user named.
func (s stack) notesBeside(named stack, inventory clusters.Inventory) []string {
	notes := []string{"Versions were read from " + inventory.Name + "."}
	for _, axis := range slices.Sorted(maps.Keys(inventory.Programs)) {
		switch installed, isNamed := inventory.Programs[axis], named.versions[axis] != nil || named.absent[axis]; {
		case isNamed && s.versions[axis] != nil:
			notes = append(notes, fmt.Sprintf("The cluster runs %s %s, and --with takes its place.", axis, installed.Version))
		case isNamed, s.versions[axis] != nil, s.notFound[axis]:
		default:
			notes = append(notes, fmt.Sprintf("Give --with %s=VERSION: %s.", axis, installed.Evidence))
		}
	}
	return notes
}

// unused keeps silence about a program from being read as its health.
func unused(scenarios []*scenario.Scenario, question Question) (notes []string) {
	for _, value := range slices.Concat(question.With, question.To) {
		axis, _, _ := strings.Cut(value, "=")
		axis = strings.TrimSpace(axis)
		note := "No scenario here uses " + axis + ", so nothing is known of its bugs."
		if !slices.Contains(notes, note) && !slices.ContainsFunc(scenarios, func(s *scenario.Scenario) bool { return slices.Contains(s.Fillers(), axis) }) {
			notes = append(notes, note)
		}
	}
	return notes
}
