package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
)

func (d *downloader) registryOptions(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(d.transport)}
}

// registryError names what was asked for, and marks the answer that it does not exist.
func registryError(asked string, err error) error {
	if err == nil {
		return nil
	}
	if answer, is := errors.AsType[*transport.Error](err); is && answer.StatusCode == http.StatusNotFound {
		err = source.Gone(errors.New("the registry does not have it"))
	}
	return fmt.Errorf("%s: %w", asked, err)
}

// probeManifest asks with HEAD, which Docker Hub does not count as a pull.
func (d *downloader) probeManifest(ctx context.Context, tagged string) error {
	reference, err := name.ParseReference(tagged)
	if err == nil {
		_, err = remote.Head(reference, d.registryOptions(ctx)...)
	}
	return registryError(tagged, err)
}

// Tags lists the tags of a repository of images or charts.
func (u Source) Tags(ctx context.Context, untagged string) ([]string, error) {
	repository, err := name.NewRepository(untagged)
	if err != nil {
		return nil, err
	}
	tags, err := remote.List(repository, u.web.registryOptions(ctx)...)
	return tags, registryError(untagged, err)
}

// pullImage saves an image for the job's architecture, and returns that copy and its name by digest.
func (d *downloader) pullImage(ctx context.Context, job source.Job, file, tagged string) (saved v1.Image, origin string, err error) {
	defer func() { err = registryError(tagged, err) }()
	reference, err := name.ParseReference(tagged)
	if err != nil {
		return nil, "", err
	}
	job.Report("pulling " + tagged)
	platform := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: job.Platform.Arch})
	image, err := remote.Image(reference, append(d.registryOptions(ctx), platform)...)
	if err != nil {
		return nil, "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return nil, "", err
	}
	saved, err = writeImage(file, job.Program.Name, image)
	return saved, tagged + "@" + digest.String(), err
}

// pullChart saves the archive of a chart that Helm has pushed to a registry.
func (d *downloader) pullChart(ctx context.Context, to, tagged string) (err error) {
	defer func() { err = registryError(tagged, err) }()
	reference, err := name.ParseReference(tagged)
	if err != nil {
		return err
	}
	pushed, err := remote.Image(reference, d.registryOptions(ctx)...)
	if err != nil {
		return err
	}
	manifest, err := pushed.Manifest()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(manifest.Layers, func(layer v1.Descriptor) bool {
		return layer.MediaType == registry.ChartLayerMediaType || layer.MediaType == registry.LegacyChartLayerMediaType
	})
	if at < 0 {
		return errors.New("it is not a Helm chart")
	}
	layer, err := pushed.LayerByDigest(manifest.Layers[at].Digest)
	if err != nil {
		return err
	}
	archive, err := layer.Compressed()
	if err != nil {
		return err
	}
	return errors.Join(files.Write(to, archive), archive.Close())
}
