package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/once"
)

// upstream downloads each project's official release.
type upstream struct {
	getenv func(string) string
	web    *downloader
	// indexes holds each Helm repository's index, which may have several megabytes.
	indexes *once.Map[*repo.IndexFile]
}

func newUpstream(getenv func(string) string) upstream {
	return upstream{getenv: getenv, web: newDownloader(), indexes: &once.Map[*repo.IndexFile]{}}
}

func (upstream) name() string { return "upstream" }

// part is a piece of a release that any one of its addresses can give.
type part struct {
	name      string
	addresses addresses
	// probe asks whether the files are there, and never takes an index's word for it.
	probe func(ctx context.Context, address string) error
	// fetch lays the piece out in the job's folder. The origin of an entry is that of its last part.
	fetch func(ctx context.Context, address string) (origin string, err error)
}

func (u upstream) offers(ctx context.Context, job job) error {
	parts, err := u.parts(job)
	if err != nil {
		return err
	}
	return probeParts(ctx, parts)
}

func (u upstream) fetch(ctx context.Context, job job) (string, error) {
	parts, err := u.parts(job)
	if err != nil {
		return "", err
	}
	return fetchParts(ctx, parts)
}

func probeParts(ctx context.Context, parts []part) error {
	for _, p := range parts {
		if err := p.addresses.first(ctx, func(address string) error { return p.probe(ctx, address) }); err != nil {
			return err
		}
	}
	return nil
}

func fetchParts(ctx context.Context, parts []part) (origin string, err error) {
	for _, p := range parts {
		err := p.addresses.first(ctx, func(address string) (err error) {
			origin, err = p.fetch(ctx, address)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return origin, nil
}

// parts follows the definition. What holds the executable comes last, and so gives the origin.
func (u upstream) parts(job job) (parts []part, err error) {
	definition := job.program
	switch {
	case definition.Image.Name == "" && definition.Download.Path == "":
		return nil, errNotCarried
	case job.version.Untagged():
		return nil, idle("has only releases, and " + job.version.String() + " is a commit")
	}
	if err := checkMirrors(u.getenv, definition); err != nil {
		return nil, err
	}
	if definition.Role == program.AddOns {
		return []part{u.addOnsPart(job)}, nil
	}
	for _, chart := range definition.Charts {
		parts = append(parts, u.chartPart(job, u.at(definition.Repositories), chart, definition.StoredChart(chart)))
	}
	if definition.Manifests != "" && definition.Charts == nil {
		parts = append(parts, u.filePart(job, "manifests", addresses{job.fill(definition.Manifests)}, manifestsPath(job.dir)))
	}
	if crds := definition.CRDs; crds.Path != "" {
		parts = append(parts, u.filePart(job, "CRDs", u.at(crds.Sites).under(job.fill(crds.Path)), filepath.Join(crdsPath(job.dir), "crds.yaml")))
	}
	switch {
	case definition.Image.Name != "":
		return append(parts, u.imageParts(job)...), nil
	case strings.Contains(definition.Download.Path, "{executable}"):
		return append(parts, u.executablesPart(job)), nil
	}
	return append(parts, u.archivePart(job)), nil
}

const checkedBySum = "the published SHA-256 sums"

// archivePart is an archive that holds the program's executables.
func (u upstream) archivePart(job job) part {
	archive := job.fill(job.program.Download.Path)
	sums := job.fill(job.program.Download.Sums)
	return part{
		name:      "archive",
		addresses: u.at(job.program.Download.Sites),
		probe: func(ctx context.Context, base string) error {
			return u.web.probe(ctx, base+"/"+sums, base+"/"+archive)
		},
		fetch: func(ctx context.Context, base string) (string, error) {
			saved := filepath.Join(job.scratch, filepath.Base(archive))
			if err := u.web.verified(ctx, saved, base+"/"+archive, base+"/"+sums, job.report); err != nil {
				return "", err
			}
			for _, binary := range job.program.Executables {
				if err := extractBinary(binaryPath(job.dir, binary), saved, binary); err != nil {
					return "", err
				}
			}
			job.checked(checkedBySum)
			return withoutPassword(base + "/" + archive), nil
		},
	}
}

// executablesPart is a file for each executable.
func (u upstream) executablesPart(job job) part {
	download := job.program.Download
	address := func(base, path, binary string) string {
		return base + "/" + strings.ReplaceAll(job.fill(path), "{executable}", binary)
	}
	return part{
		name:      "executables",
		addresses: u.at(download.Sites),
		probe: func(ctx context.Context, base string) error {
			var files []string
			for _, binary := range job.program.Executables {
				files = append(files, address(base, download.Sums, binary), address(base, download.Path, binary))
			}
			return u.web.probe(ctx, files...)
		},
		fetch: func(ctx context.Context, base string) (string, error) {
			for _, binary := range job.program.Executables {
				err := u.web.verified(ctx, binaryPath(job.dir, binary), address(base, download.Path, binary), address(base, download.Sums, binary), job.report)
				if err != nil {
					return "", err
				}
			}
			job.checked(checkedBySum)
			return withoutPassword(address(base, download.Path, "")), nil
		},
	}
}

// filePart is a file of manifests, for which no project publishes a checksum.
func (u upstream) filePart(job job, name string, at addresses, to string) part {
	return part{
		name:      name,
		addresses: at,
		probe:     func(ctx context.Context, address string) error { return u.web.probe(ctx, address) },
		fetch: func(ctx context.Context, address string) (string, error) {
			if err := u.web.get(ctx, address, job.report, func(body io.Reader) error { return writeFile(to, body) }); err != nil {
				return "", err
			}
			if err := checkManifests(to); err != nil {
				return "", fmt.Errorf("%s: %w", withoutPassword(address), err)
			}
			job.checked(name + ": only that it holds manifests, since no sum is published")
			return withoutPassword(address), nil
		},
	}
}

// checkManifests keeps a proxy's sign-in page out of the cache.
func checkManifests(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	documents := yaml.NewYAMLToJSONDecoder(file)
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
