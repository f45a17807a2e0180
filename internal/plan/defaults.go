package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// replaced describes a release of the default profile in whose place another runs.
type replaced struct {
	release version.Version
	why     string
	// answers is what the sources said, if the release is gone.
	answers error
}

func (c choice) standIn() string {
	return fmt.Sprintf("%s in place of %s, which %s", c, c.replaces.release, c.replaces.why)
}

// takesDefault reports whether the versions are kuberepro's choice, and so may be replaced.
func (p *planner) takesDefault() bool { return p.Selection.Profile == "" && !p.Existing() }

// defaultProfile chooses the profile reported if it can be had without compiling, and otherwise packages.
// It also returns that profile's versions, with each release that is gone replaced by the nearest.
func (p *planner) defaultProfile(ctx context.Context, named axes) (string, axes, error) {
	versions, lacking := p.obtainable(ctx, profile.Reported, named, false)
	if len(lacking) == 0 {
		p.note("Profile reported: the default, because all of it is cached or can be downloaded.")
		return profile.Reported, versions, context.Cause(ctx)
	}
	note := "Profile packages: the default on this machine."
	if used := slices.DeleteFunc(slices.Sorted(maps.Keys(lacking)), func(axis string) bool { return !p.uses(axis) }); len(used) > 0 {
		note = fmt.Sprintf("Profile packages: the default, because in the profile reported %v.", lacking[used[0]])
	}
	p.note(note)
	// What cannot be had here shows in the matrix, as unavailable.
	versions, _ = p.obtainable(ctx, profile.Packages, named, true)
	return profile.Packages, versions, context.Cause(ctx)
}

// obtainable returns a built-in profile's versions with each that is gone replaced, and an error for each axis that cannot be had.
func (p *planner) obtainable(ctx context.Context, name string, named axes, mayCompile bool) (axes, map[string]error) {
	loaded, _ := profile.Load(name, p.checkAxis) // A test loads the built-in profiles.
	versions, lacking := axesOf(loaded), map[string]error{}
	kubernetes := versions[program.Kubernetes][0].Version
	_, takesImages := p.Backend.(clusters.ImageBackend)
	var asking sync.WaitGroup
	var mu sync.Mutex
	for axis, choices := range versions {
		// A node image may be in the engine alone.
		if axis == program.Kubernetes && (takesImages || named[axis] != nil) {
			continue
		}
		asking.Go(func() {
			if err := p.replaceGone(ctx, choices, kubernetes, mayCompile); err != nil {
				mu.Lock()
				defer mu.Unlock()
				lacking[axis] = err
			}
		})
	}
	asking.Wait()
	return versions, lacking
}

// replaceGonePreReleases replaces each pre-release of a named built-in profile that is gone, since projects delete those in time.
func (p *planner) replaceGonePreReleases(ctx context.Context, chosen axes) {
	if !slices.Contains(profile.Names(), p.Selection.Profile) || chosen[program.Kubernetes] == nil {
		return
	}
	for axis, choices := range chosen {
		_, installed := p.inventory.Programs[axis]
		for i, c := range choices {
			if !installed && !c.named && c.Version.IsPreRelease() {
				// One that cannot be replaced shows in the matrix, as unavailable.
				_ = p.replaceGone(ctx, choices[i:i+1], chosen[program.Kubernetes][0].Version, true)
			}
		}
	}
}

// replaceGone replaces each release of one axis that no source offers any more. It stops at the first that it cannot replace.
func (p *planner) replaceGone(ctx context.Context, choices []choice, kubernetes version.Version, mayCompile bool) error {
	for i, c := range choices {
		store := p.storeFor(c.program)
		lacking := store.Offers(ctx, artifacts.Request{Program: c.program, Version: c.Version, Pinned: c.Version.Untagged()}, mayCompile)
		if lacking == nil {
			continue
		}
		if !artifacts.IsGone(lacking) {
			return lacking
		}
		nearest, found := store.Nearest(ctx, c.program, c.Version, mayCompile, func(release version.Version) bool {
			taken := slices.ContainsFunc(choices, func(other choice) bool { return other.Version == release })
			return !taken && p.supports(c.program, release, kubernetes)
		})
		if !found {
			return lacking
		}
		choices[i].Version = nearest
		choices[i].replaces = &replaced{c.Version, "is gone", lacking}
	}
	return nil
}

func (p *planner) supports(axis string, release, kubernetes version.Version) bool {
	return axis == program.Kubernetes || p.catalog.Unsupported(map[string]version.Version{program.Kubernetes: kubernetes, axis: release}) == ""
}

// fitKubernetes gives each Kubernetes that the user named a release of every other program that supports it.
// Otherwise a default run on a newer Kubernetes would skip every scenario whose operator is older than that.
func (p *planner) fitKubernetes(ctx context.Context, chosen axes) {
	for _, axis := range slices.Sorted(maps.Keys(chosen)) {
		own := chosen[axis][0]
		if own.named {
			continue
		}
		for _, kubernetes := range chosen[program.Kubernetes] {
			fits := func(release version.Version) bool { return p.supports(axis, release, kubernetes.Version) }
			if kubernetes.unresolved != nil || slices.ContainsFunc(chosen[axis], func(c choice) bool { return fits(c.Version) }) {
				continue
			}
			if nearest, found := p.storeFor(axis).Nearest(ctx, axis, own.Version, false, fits); found {
				replaces := cmp.Or(own.replaces, &replaced{release: own.Version, why: "does not support kubernetes " + kubernetes.Label()})
				chosen[axis] = append(chosen[axis], choice{program: axis, Choice: profile.Choice{Version: nearest}, replaces: replaces})
			}
		}
		useful := slices.DeleteFunc(slices.Clone(chosen[axis]), func(c choice) bool {
			return !slices.ContainsFunc(chosen[program.Kubernetes], func(kubernetes choice) bool { return p.supports(axis, c.Version, kubernetes.Version) })
		})
		if len(useful) > 0 {
			chosen[axis] = useful
		}
	}
}

// noteReplacements tells the user of each release that runs in place of the profile's.
func (p *planner) noteReplacements(chosen axes) {
	for _, axis := range slices.Sorted(maps.Keys(chosen)) {
		for _, c := range chosen[axis] {
			if c.replaces == nil {
				continue
			}
			note := "Running " + c.standIn() + ". It is the nearest release that can be had"
			if c.replaces.answers != nil {
				note += " (" + c.replaces.answers.Error() + ")"
			}
			p.note(note + ".")
		}
	}
}
