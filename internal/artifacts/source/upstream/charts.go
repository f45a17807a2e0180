package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/manifests"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

const ociPrefix = registry.OCIScheme + "://"

// chartIndex reads a Helm repository's index as Helm does, once in a run.
func (u Source) chartIndex(ctx context.Context, repository string) (*repo.IndexFile, error) {
	return u.indexes.Do(ctx, repository, func() (*repo.IndexFile, error) {
		address, err := repo.ResolveReferenceURL(repository, "index.yaml")
		if err != nil {
			return nil, errors.New("the address of the Helm repository is not a URL")
		}
		body, err := u.web.text(ctx, address)
		if err != nil {
			return nil, err
		}
		// Helm reads an index only from a file.
		file, err := os.CreateTemp("", "kuberepro-index-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.Write(body)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		index, err := repo.LoadIndexFile(file.Name())
		if err != nil {
			return nil, fmt.Errorf("%s is not a Helm index: %s", withoutPassword(address), strings.ReplaceAll(err.Error(), file.Name(), "it"))
		}
		return index, nil
	})
}

func (u Source) chartReleases(ctx context.Context, repository, name string) ([]version.Version, error) {
	if folder, isOCI := strings.CutPrefix(repository, ociPrefix); isOCI {
		tags, err := u.Tags(ctx, path.Join(folder, name))
		return version.ParseReleases(tags), err
	}
	index, err := u.chartIndex(ctx, repository)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, chart := range index.Entries[name] {
		versions = append(versions, chart.Version)
	}
	return version.ParseReleases(versions), nil
}

// locateChart returns the addresses of a chart's archive, and the digest that the index gives for it, if any.
func (u Source) locateChart(ctx context.Context, job source.Job, repository, name string) (archives addresses, digest string, err error) {
	release := job.Version
	if strings.HasPrefix(repository, ociPrefix) {
		return addresses{strings.TrimRight(repository, "/") + "/" + name + ":" + release.String()}, "", nil
	}
	index, err := u.chartIndex(ctx, repository)
	if err != nil {
		return nil, "", err
	}
	chart, err := index.Get(name, release.String())
	if err != nil {
		listed, _ := u.chartReleases(ctx, repository, name) // The index has been read.
		return nil, "", fmt.Errorf("%s %w", withoutPassword(repository), source.NotListed(release, listed))
	}
	if len(chart.URLs) == 0 {
		return nil, "", source.Gone(fmt.Errorf("%s gives no address for %s", withoutPassword(repository), release))
	}
	for _, reference := range chart.URLs {
		archive, err := repo.ResolveReferenceURL(repository, reference)
		if err != nil {
			return nil, "", err
		}
		if strings.HasPrefix(archive, ociPrefix) && !strings.Contains(path.Base(archive), ":") {
			// A tag cannot hold a plus sign.
			archive += ":" + strings.ReplaceAll(chart.Version, "+", "_")
		}
		// The official indexes hold absolute addresses, so a plain copy of one still leads to the internet.
		isMirror := !slices.Contains(job.Program.Repositories.Official, repository)
		if isMirror && strings.HasPrefix(reference, "http") && !strings.HasPrefix(archive, withoutPassword(repository)+"/") {
			archives = append(archives, repository+"/"+path.Base(archive))
		}
		archives = append(archives, withPasswordOf(repository, archive))
	}
	return archives, strings.TrimPrefix(chart.Digest, "sha256:"), nil
}

// withPasswordOf sends a repository's credentials where Helm does: to its own scheme, host and port, and nowhere else.
func withPasswordOf(repository, archive string) string {
	from, fromErr := url.Parse(repository)
	to, toErr := url.Parse(archive)
	if fromErr != nil || toErr != nil || to.User != nil || from.Scheme != to.Scheme || from.Host != to.Host {
		return archive
	}
	to.User = from.User
	return to.String()
}

// chartPart is a chart that goes into the entry under the name as.
func (u Source) chartPart(job source.Job, repositories addresses, name, as string) part {
	probe := func(ctx context.Context, repository string) error {
		archives, _, err := u.locateChart(ctx, job, repository, name)
		if err != nil {
			return err
		}
		return archives.first(ctx, func(archive string) error {
			if reference, isOCI := strings.CutPrefix(archive, ociPrefix); isOCI {
				return u.web.probeManifest(ctx, reference)
			}
			return u.web.probe(ctx, archive)
		})
	}
	fetch := func(ctx context.Context, repository string) (string, error) {
		job.Report("reading the Helm repository")
		archives, digest, err := u.locateChart(ctx, job, repository, name)
		if err != nil {
			return "", err
		}
		saved := filepath.Join(job.Scratch, name+".tgz")
		return withoutPassword(repository), archives.first(ctx, func(archive string) error {
			checked, err := u.downloadChart(ctx, saved, archive, digest, job.Report)
			if err != nil {
				return err
			}
			if err := unpackChart(cache.ChartPath(job.Dir, as), saved, name, job.Version); err != nil {
				return fmt.Errorf("%s: %w", withoutPassword(archive), err)
			}
			job.Checked(fmt.Sprintf("the chart %s from %s: %s", name, withoutPassword(repository), checked))
			return nil
		})
	}
	return part{name: "chart " + name, addresses: repositories, probe: probe, fetch: fetch}
}

// downloadChart says what it could check. Like Helm it takes an archive whose digest is not the index's,
// since projects upload charts again under the same version.
func (u Source) downloadChart(ctx context.Context, to, archive, digest string, report func(string)) (checked string, err error) {
	if reference, isOCI := strings.CutPrefix(archive, ociPrefix); isOCI {
		report("pulling " + reference)
		return "the registry's digest", u.web.pullChart(ctx, to, reference)
	}
	if err := u.web.save(ctx, to, archive, report); err != nil {
		return "", err
	}
	actual, err := files.SHA256(to)
	switch {
	case digest == "":
		return "only its name and version, since the index gives no digest", err
	case !strings.EqualFold(actual, digest):
		return fmt.Sprintf("only its name and version, since its digest is %.12s and the index gives %.12s", actual, digest), err
	}
	return "the index's digest", err
}

// unpackChart refuses another chart or another version, whose verdict would go under the wrong name.
func unpackChart(to, archive, name string, release version.Version) error {
	loaded, err := loader.LoadFile(archive)
	if err != nil {
		return fmt.Errorf("it is not a Helm chart: %s", strings.ReplaceAll(err.Error(), archive, filepath.Base(archive)))
	}
	found, _, _ := strings.Cut(strings.TrimPrefix(loaded.Metadata.Version, "v"), "+")
	if loaded.Name() != name || found != release.String() {
		return fmt.Errorf("it holds the chart %s %s, and not %s %s", loaded.Name(), loaded.Metadata.Version, name, release)
	}
	return manifests.WriteChart(to, loaded)
}
