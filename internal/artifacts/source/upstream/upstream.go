// Package upstream downloads each project's official releases, from its own sites or from the user's mirrors.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/once"
)

// Source downloads official releases.
type Source struct {
	getenv func(string) string
	web    *downloader
	// indexes holds each Helm repository's index, which may have several megabytes.
	indexes *once.Map[*repo.IndexFile]
}

// New returns the source, which reads its mirrors from the KUBEREPRO_MIRROR_ variables.
func New(getenv func(string) string) Source {
	return Source{getenv: getenv, web: newDownloader(), indexes: &once.Map[*repo.IndexFile]{}}
}

// Name implements source.Source.
func (Source) Name() string { return "upstream" }

// part is a piece of a release that any one of its addresses can give.
type part struct {
	name      string
	addresses addresses
	// probe asks whether the files are there, and never takes an index's word for it.
	probe func(ctx context.Context, address string) error
	// fetch lays the piece out in the job's folder. The origin of an entry is that of its last part.
	fetch func(ctx context.Context, address string) (origin string, err error)
}

// Offers implements source.Source.
func (u Source) Offers(ctx context.Context, job source.Job) error {
	parts, err := u.parts(job)
	for _, p := range parts {
		if err := p.addresses.first(ctx, func(address string) error { return p.probe(ctx, address) }); err != nil {
			return err
		}
	}
	return err
}

// Fetch implements source.Source.
func (u Source) Fetch(ctx context.Context, job source.Job) (origin string, err error) {
	parts, err := u.parts(job)
	for _, p := range parts {
		err := p.addresses.first(ctx, func(address string) (err error) {
			origin, err = p.fetch(ctx, address)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return origin, err
}

// parts follows the definition. What holds the executable comes last, and so gives the origin.
func (u Source) parts(job source.Job) (parts []part, err error) {
	definition := job.Program
	switch {
	case definition.Image.Name == "" && definition.Download.Path == "":
		return nil, source.NotCarried
	case job.Version.Untagged():
		return nil, source.Unused("has only releases, and " + job.Version.String() + " is a commit")
	}
	if err := u.CheckMirrors(definition); err != nil {
		return nil, err
	}
	if definition.Role == program.AddOns {
		return []part{u.addOnsPart(job)}, nil
	}
	for _, chart := range definition.Charts {
		parts = append(parts, u.chartPart(job, u.at(definition.Repositories), chart, definition.StoredChart(chart)))
	}
	if definition.Manifests != "" && definition.Charts == nil {
		parts = append(parts, u.filePart(job, "manifests", addresses{job.Fill(definition.Manifests)}, cache.ManifestsPath(job.Dir)))
	}
	if crds := definition.CRDs; crds.Path != "" {
		parts = append(parts, u.filePart(job, "CRDs", u.at(crds.Sites).under(job.Fill(crds.Path)), cache.CRDPath(job.Dir, "crds.yaml")))
	}
	if definition.Image.Name != "" {
		return append(parts, u.imageParts(job)...), nil
	}
	return append(parts, u.executablesPart(job)), nil
}

// executablesPart is a file for each executable, or one archive that holds them all.
func (u Source) executablesPart(job source.Job) part {
	download := job.Program.Download
	address := func(base, path, binary string) string {
		return base + "/" + strings.ReplaceAll(job.Fill(path), "{executable}", binary)
	}
	name, downloads := "executables", job.Program.Executables
	archived := !strings.Contains(download.Path, "{executable}")
	if archived {
		name, downloads = "archive", []string{filepath.Base(job.Fill(download.Path))}
	}
	probe := func(ctx context.Context, base string) error {
		var addresses []string
		for _, file := range downloads {
			addresses = append(addresses, address(base, download.Sums, file), address(base, download.Path, file))
		}
		return u.web.probe(ctx, addresses...)
	}
	fetch := func(ctx context.Context, base string) (string, error) {
		for _, file := range downloads {
			saved := cache.BinaryPath(job.Dir, file)
			if archived {
				saved = filepath.Join(job.Scratch, file)
			}
			err := u.web.verified(ctx, saved, address(base, download.Path, file), address(base, download.Sums, file), job.Report)
			if err == nil && archived {
				err = extractBinaries(job, saved)
			}
			if err != nil {
				return "", err
			}
		}
		job.Checked("the published SHA-256 sums")
		return withoutPassword(address(base, download.Path, "")), nil
	}
	return part{name: name, addresses: u.at(download.Sites), probe: probe, fetch: fetch}
}

// filePart is a file of manifests, for which no project publishes a checksum.
func (u Source) filePart(job source.Job, name string, at addresses, to string) part {
	return part{
		name:      name,
		addresses: at,
		probe:     func(ctx context.Context, address string) error { return u.web.probe(ctx, address) },
		fetch: func(ctx context.Context, address string) (string, error) {
			if err := u.web.save(ctx, to, address, job.Report); err != nil {
				return "", err
			}
			if err := files.Read(to, checkManifests); err != nil {
				return "", fmt.Errorf("%s: %w", withoutPassword(address), err)
			}
			job.Checked(name + ": only that it holds manifests, since no sum is published")
			return withoutPassword(address), nil
		},
	}
}

// checkManifests keeps a proxy's sign-in page out of the cache.
func checkManifests(content io.Reader) error {
	documents := yaml.NewYAMLToJSONDecoder(content)
	for objects := 0; ; {
		var object *struct{ Kind string }
		err := documents.Decode(&object)
		switch {
		case errors.Is(err, io.EOF) && objects > 0:
			return nil
		case err != nil || object != nil && object.Kind == "":
			return errors.New("it is not a file of Kubernetes manifests")
		case object != nil:
			objects++
		}
	}
}
