package artifacts

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// listing says where a program's releases are listed, and how one such address is read.
type listing struct {
	addresses addresses
	read      func(ctx context.Context, address string) ([]version.Version, error)
}

func (u upstream) releases(ctx context.Context, _ Platform, definition *program.Definition, series version.Version) (releases []version.Version, err error) {
	if err := checkMirrors(u.getenv, definition); err != nil {
		return nil, err
	}
	listed, carried := u.listing(definition, series)
	if !carried {
		return nil, errNotCarried
	}
	err = listed.addresses.first(ctx, func(address string) error {
		found, err := listed.read(ctx, address)
		// Part of a list is kept in case no address gives a whole one.
		if err == nil || len(found) > len(releases) {
			releases = found
		}
		return err
	})
	return releases, err
}

func (u upstream) listing(definition *program.Definition, series version.Version) (listed listing, carried bool) {
	index := definition.Download.Index
	switch {
	case definition.Download.IndexFormat == program.KubernetesIndex:
		return listing{u.at(index.Sites), func(ctx context.Context, base string) ([]version.Version, error) {
			return u.kubernetesReleases(ctx, base, series)
		}}, true
	case definition.Download.IndexFormat == program.HashiCorpIndex:
		return listing{u.at(index.Sites).under(index.Path), u.hashicorpReleases}, true
	case definition.Download.IndexFormat == program.OpenTofuIndex:
		return listing{u.at(index.Sites).under(index.Path), u.openTofuReleases}, true
	case definition.Download.IndexFormat == program.GitHubTagsIndex:
		return listing{u.at(index.Sites).under(index.Path), u.taggedReleases}, true
	case definition.Role == program.AddOns:
		return listing{}, false
	case definition.Charts != nil:
		return listing{u.at(definition.Repositories), func(ctx context.Context, repository string) ([]version.Version, error) {
			return u.chartReleases(ctx, repository, definition.Charts[0])
		}}, true
	}
	if definition.Image.Name == "" {
		return listing{}, false
	}
	return listing{u.images(definition.Image.Registries, definition.Image.Name), u.imageReleases}, true
}

// imageReleases reads the versions out of the tags that fit a pattern such as repository:v{version}.
func (u upstream) imageReleases(ctx context.Context, pattern string) ([]version.Version, error) {
	at := strings.LastIndex(pattern, ":")
	before, after, _ := strings.Cut(pattern[at+1:], "{version}")
	tags, err := u.web.tags(ctx, pattern[:max(0, at)])
	var releases []string
	for _, tag := range tags {
		if strings.HasPrefix(tag, before) && strings.HasSuffix(tag, after) {
			releases = append(releases, strings.TrimSuffix(strings.TrimPrefix(tag, before), after))
		}
	}
	return version.ParseReleases(releases), err
}

func (u upstream) hashicorpReleases(ctx context.Context, address string) ([]version.Version, error) {
	index, err := readIndex[hashicorpIndex](ctx, u.web, address)
	return version.ParseReleases(slices.Collect(maps.Keys(index.Versions))), err
}

type hashicorpIndex struct{ Versions map[string]struct{} }

type openTofuIndex struct{ Versions []struct{ ID string } }

type gitHubTags []struct{ Ref string }

func (u upstream) taggedReleases(ctx context.Context, address string) ([]version.Version, error) {
	index, err := readIndex[gitHubTags](ctx, u.web, address)
	var tags []string
	for _, tag := range index {
		tags = append(tags, strings.TrimPrefix(tag.Ref, "refs/tags/"))
	}
	return version.ParseReleases(tags), err
}

func readIndex[T hashicorpIndex | openTofuIndex | gitHubTags](ctx context.Context, web *downloader, address string) (index T, err error) {
	body, err := web.text(ctx, address)
	if err != nil {
		return index, err
	}
	if err := json.Unmarshal(body, &index); err != nil {
		return index, fmt.Errorf("%s is not a release index: %w", withoutPassword(address), err)
	}
	return index, nil
}

func (u upstream) openTofuReleases(ctx context.Context, address string) ([]version.Version, error) {
	index, err := readIndex[openTofuIndex](ctx, u.web, address)
	var ids []string
	for _, release := range index.Versions {
		ids = append(ids, release.ID)
	}
	return version.ParseReleases(ids), err
}

const (
	// oldestMinor is where the search for every series of Kubernetes stops.
	oldestMinor = 23
	// maxPatch keeps a mirror's nonsense from becoming a list of millions.
	maxPatch = 99
)

// kubernetesReleases has no index to read, only a file that names the newest patch of each series.
// Patches are numbered from 0 without gaps, but for the rare one whose release failed.
func (u upstream) kubernetesReleases(ctx context.Context, base string, series version.Version) ([]version.Version, error) {
	if parts := strings.Split(series.String(), "."); len(parts) > 1 {
		return u.kubernetesPatches(ctx, base+"/stable-"+parts[0]+"."+parts[1]+".txt")
	}
	releases, err := u.kubernetesPatches(ctx, base+"/stable.txt")
	if err != nil {
		return nil, err
	}
	var failed failures
	for minor := int(releases[0].Minor()) - 1; minor >= oldestMinor; minor-- {
		patches, err := u.kubernetesPatches(ctx, fmt.Sprintf("%s/stable-1.%d.txt", base, minor))
		releases = append(patches, releases...)
		// A mirror need not have every series.
		if err != nil && !IsGone(err) {
			failed = append(failed, err)
		}
	}
	if failed != nil {
		return releases, failed
	}
	return releases, nil
}

// kubernetesPatches lists a series up to the release that a file names.
func (u upstream) kubernetesPatches(ctx context.Context, address string) ([]version.Version, error) {
	text, err := u.web.text(ctx, address)
	if err != nil {
		return nil, err
	}
	newest, err := version.Parse(string(text))
	if err != nil || !newest.Exact() || max(newest.Minor(), newest.Patch()) > maxPatch {
		return nil, fmt.Errorf("%s names no release of Kubernetes", withoutPassword(address))
	}
	var names []string
	for patch := range newest.Patch() {
		names = append(names, fmt.Sprintf("%d.%d.%d", newest.Major(), newest.Minor(), patch))
	}
	return version.ParseReleases(append(names, newest.String())), nil
}
