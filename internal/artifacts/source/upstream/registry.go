package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
)

// registryOptions give the user's login, and leave retries to the downloader, which honours Retry-After.
func (d *downloader) registryOptions(ctx context.Context) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx), remote.WithAuthFromKeychain(logins{}), remote.WithTransport(d.registries), remote.WithRetryStatusCodes(),
	}
}

// logins are those of docker login and podman login.
type logins struct{}

// Resolve goes on without a login if none can be read, as when a credential helper has been uninstalled. Most images need none.
func (logins) Resolve(registry authn.Resource) (authn.Authenticator, error) {
	if login, err := authn.DefaultKeychain.Resolve(registry); err == nil {
		return login, nil
	}
	return authn.Anonymous, nil
}

// openImage returns the image for a platform, and the manifest or the index that the name leads to.
func (d *downloader) openImage(ctx context.Context, address string, platform cache.Platform) (v1.Image, *remote.Descriptor, error) {
	reference, err := name.ParseReference(address)
	if err != nil {
		return nil, nil, err
	}
	named, err := remote.Get(reference, append(d.registryOptions(ctx), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: platform.Arch}))...)
	if err != nil {
		return nil, nil, err
	}
	image, err := named.Image()
	return image, named, err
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
	job.Report("pulling " + tagged)
	image, _, err := d.openImage(ctx, tagged, job.Platform)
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
