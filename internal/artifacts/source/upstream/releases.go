package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// listing says where a program's releases are listed, and how one such address is read.
type listing struct {
	addresses addresses
	read      func(ctx context.Context, address string) ([]version.Version, error)
}

// Releases implements source.Source.
func (u Source) Releases(ctx context.Context, job source.Job) (releases []version.Version, err error) {
	if err := u.CheckMirrors(job.Program); err != nil {
		return nil, err
	}
	listed, carried := u.listing(job.Program, job.Version)
	if !carried {
		return nil, source.NotCarried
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

func (u Source) listing(definition *program.Definition, series version.Version) (listed listing, carried bool) {
	index := definition.Download.Index
	switch {
	case definition.Download.IndexFormat == program.KubernetesIndex:
		return listing{u.at(index.Sites), func(ctx context.Context, base string) ([]version.Version, error) {
			return u.kubernetesReleases(ctx, base, series)
		}}, true
	case indexFormats[definition.Download.IndexFormat] != nil:
		return listing{u.at(index.Sites).under(index.Path), func(ctx context.Context, address string) ([]version.Version, error) {
			body, err := u.web.text(ctx, u.withGitHubToken(address))
			if err != nil {
				return nil, err
			}
			names, err := indexFormats[definition.Download.IndexFormat](body)
			if err != nil {
				return nil, fmt.Errorf("%s is not a release index: %w", withoutPassword(address), err)
			}
			return version.ParseReleases(names), nil
		}}, true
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
func (u Source) imageReleases(ctx context.Context, pattern string) ([]version.Version, error) {
	at := strings.LastIndex(pattern, ":")
	before, after, _ := strings.Cut(pattern[at+1:], "{version}")
	tags, err := u.Tags(ctx, pattern[:max(0, at)])
	var releases []string
	for _, tag := range tags {
		if strings.HasPrefix(tag, before) && strings.HasSuffix(tag, after) {
			releases = append(releases, strings.TrimSuffix(strings.TrimPrefix(tag, before), after))
		}
	}
	return version.ParseReleases(releases), err
}

// withGitHubToken adds GITHUB_TOKEN to an address of GitHub's API, which otherwise answers 60 requests an hour.
func (u Source) withGitHubToken(address string) string {
	rest, isGitHub := strings.CutPrefix(address, "https://api.github.com/")
	if token := u.getenv("GITHUB_TOKEN"); isGitHub && token != "" {
		return "https://" + url.UserPassword("x-access-token", token).String() + "@api.github.com/" + rest
	}
	return address
}

// indexFormats read the names of the releases out of each kind of JSON index.
var indexFormats = map[string]func(body []byte) (names []string, err error){
	program.HashiCorpIndex: func(body []byte) ([]string, error) {
		var index struct{ Versions map[string]struct{} }
		err := json.Unmarshal(body, &index)
		return slices.Collect(maps.Keys(index.Versions)), err
	},
	program.OpenTofuIndex: func(body []byte) (names []string, err error) {
		var index struct{ Versions []struct{ ID string } }
		err = json.Unmarshal(body, &index)
		for _, release := range index.Versions {
			names = append(names, release.ID)
		}
		return names, err
	},
	program.GitHubTagsIndex: func(body []byte) (names []string, err error) {
		var tags []struct{ Ref string }
		err = json.Unmarshal(body, &tags)
		for _, tag := range tags {
			names = append(names, strings.TrimPrefix(tag.Ref, "refs/tags/"))
		}
		return names, err
	},
}

const (
	// oldestMinor is where the search for every series of Kubernetes stops.
	oldestMinor = 23
	// maxPatch keeps a mirror's nonsense from becoming a list of millions.
	maxPatch = 99
)

// kubernetesReleases has no index to read, only a file that names the newest patch of each series.
// Patches are numbered from 0 without gaps, but for the rare one whose release failed.
func (u Source) kubernetesReleases(ctx context.Context, base string, series version.Version) ([]version.Version, error) {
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
		if err != nil && !source.IsGone(err) {
			failed = append(failed, err)
		}
	}
	if failed != nil {
		return releases, failed
	}
	return releases, nil
}

// kubernetesPatches lists a series up to the release that a file names.
func (u Source) kubernetesPatches(ctx context.Context, address string) ([]version.Version, error) {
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
