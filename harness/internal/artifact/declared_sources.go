package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/kuberepro/kuberepro/internal/version"
)

// declaredModule compiles a declared axis from its Go module.
type declaredModule struct{ Declaration }

func (declaredModule) name() string { return gomod{}.name() }

func (d declaredModule) releases(ctx context.Context, _ Platform, _ string, _ version.Version) ([]version.Version, error) {
	if d.Module == "" {
		return nil, errors.New("the scenario names no module")
	}
	return moduleReleases(ctx, d.Module)
}

func (d declaredModule) fetch(ctx context.Context, job job) (string, error) {
	if d.Module == "" {
		return "", errors.New("the scenario names no module")
	}
	moduleDir, err := obtainModule(ctx, job, d.Module)
	if err != nil {
		return "", err
	}
	if d.ModuleFiles != "" {
		if err := saveInstallation(job.dir, filepath.Join(moduleDir, d.ModuleFiles)); err != nil {
			return "", fmt.Errorf("module.files: %w", err)
		}
	}
	return d.Module + "@v" + job.version.String(), markGoRefusal(compileAsDependency(ctx, job, d.Module, path.Join(d.Module, d.Command)))
}

// declaredDownloads takes a declared axis from its Helm repository or its file of manifests, and its image.
type declaredDownloads struct {
	upstream
	Declaration
}

var errNoImage = errors.New("the scenario names no image")

func (d declaredDownloads) releases(ctx context.Context, _ Platform, _ string, _ version.Version) ([]version.Version, error) {
	if d.Image == "" {
		return nil, errNoImage
	}
	if d.Repository != "" {
		index, err := d.readIndexAt(ctx, d.Repository)
		return index.releases(d.Chart), err
	}
	return imageReleases(ctx, d.Image)
}

func (d declaredDownloads) fetch(ctx context.Context, job job) (string, error) {
	if d.Image == "" {
		return "", errNoImage
	}
	fill := strings.NewReplacer("{version}", job.version.String()).Replace
	var err error
	if d.Repository != "" {
		err = d.fetchDeclaredChart(ctx, job)
	} else if d.Manifests != "" {
		err = d.web.get(ctx, fill(d.Manifests), job.report, func(body io.Reader) error { return writeFile(manifestsPath(job.dir), body) })
	}
	if err != nil {
		return "", err
	}
	return pullImage(ctx, job, fill(d.Image), d.Executable)
}

func (d declaredDownloads) fetchDeclaredChart(ctx context.Context, job job) error {
	index, err := d.readIndexAt(ctx, d.Repository)
	if err == nil {
		err = d.fetchChart(ctx, job, index, d.Chart, job.version)
	}
	if err != nil {
		return err
	}
	if d.Chart == declaredProgram {
		return nil
	}
	return os.Rename(chartPath(job.dir, d.Chart), chartPath(job.dir, declaredProgram))
}

// imageReleases reads the versions out of the tags that fit a pattern such as repository:v{version}.
func imageReleases(ctx context.Context, pattern string) ([]version.Version, error) {
	at := strings.LastIndex(pattern, ":")
	before, after, _ := strings.Cut(pattern[at+1:], "{version}")
	repository, err := name.NewRepository(pattern[:max(0, at)])
	if err != nil {
		return nil, err
	}
	tags, err := remote.List(repository, remote.WithContext(ctx))
	var releases []string
	for _, tag := range tags {
		if strings.HasPrefix(tag, before) && strings.HasSuffix(tag, after) {
			releases = append(releases, strings.TrimSuffix(strings.TrimPrefix(tag, before), after))
		}
	}
	return version.ParseReleases(releases), err
}
