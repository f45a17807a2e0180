package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/reports"
)

// imageKey files an image under its full repository and its tag or digest, so that redis and docker.io/library/redis:latest are one.
func (s *Store) imageKey(image string) (cache.Key, error) {
	reference, err := name.ParseReference(image)
	if err != nil || !cache.ValidTag(reference.Identifier()) {
		return cache.Key{}, fmt.Errorf("%q is not the name of an image; write it as a pod does, such as redis:7 or quay.io/team/app:1.2", image)
	}
	registry := strings.Replace(reference.Context().RegistryStr(), name.DefaultRegistry, "docker.io", 1)
	return cache.Key{Platform: s.platform, Name: registry + "/" + reference.Context().RepositoryStr(), Version: reference.Identifier()}, nil
}

// ImageName returns the name by which a pod asks for an artifact, or "" if that is no image.
func ImageName(artifact reports.Artifact) string {
	switch {
	case !strings.Contains(artifact.Name, "/"):
		return ""
	case strings.Contains(artifact.Version, ":"):
		return artifact.Name + "@" + artifact.Version
	}
	return artifact.Name + ":" + artifact.Version
}

// ImageDigest returns the digest of an image in the cache, or "" if it is not there.
func (s *Store) ImageDigest(image string) string {
	key, err := s.imageKey(image)
	if err != nil {
		return ""
	}
	imported, _ := cache.Read(s.Path(cache.Imports, key))
	fetched, _ := cache.Read(s.Path(cache.Fetched, key))
	return cmp.Or(imported.Manifest, fetched.Manifest)
}

// Image returns an image that a pod names: an imported one, else a cached one, else the one in its registry.
func (s *Store) Image(ctx context.Context, image string, report func(string)) (Entry, error) {
	key, err := s.imageKey(image)
	if err != nil {
		return Entry{}, err
	}
	if entry, found, err := s.peek(key); found {
		return entry, err
	}
	unlock, err := s.Lock(ctx, key, report)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()
	unavailable := &UnavailableError{Program: "the image", Version: image}
	entry, found, err := s.lookUp(key, unavailable, report)
	registry, _, _ := strings.Cut(key.Name, "/")
	switch {
	case found:
		return entry, err
	case strings.HasSuffix(registry, ".invalid"):
		err = source.Gone(errors.New("no registry can have this name"))
	case !s.MayDownload():
		err = errors.New("it is not in KUBEREPRO_SOURCES")
	default:
		entry, err = s.Fill(key, s.downloads.Name(), func(entry *Entry, _ string) error {
			return s.downloads.PullImage(ctx, entry, s.platform, report)
		})
	}
	if err == nil || ctx.Err() != nil {
		return entry, context.Cause(ctx)
	}
	unavailable.add(s.downloads.Name(), err)
	if !strings.Contains(image, "@") {
		unavailable.Attempts = append(unavailable.Attempts, "to use your own, run `kuberepro artifacts import --as "+image+" ARCHIVE`")
	}
	return Entry{}, unavailable
}

// ImportImage puts the image in an archive from `docker save` in place of the image with a name.
func (s *Store) ImportImage(ctx context.Context, as, archive string) (Entry, error) {
	key, err := s.imageKey(as)
	switch {
	case err != nil:
		return Entry{}, fmt.Errorf("--as: %w", err)
	case strings.Contains(as, "@"):
		return Entry{}, errors.New("--as: a digest names one image, which no other can replace; give the pod and --as a tag")
	case placeholder.Is(as):
		return Entry{}, errors.New("--as: names under example.invalid are placeholders, which run no program; choose another name")
	}
	image, config, err := openArchive(archive, as)
	if err != nil {
		return Entry{}, err
	}
	key.Platform = cache.Platform{OS: config.OS, Arch: config.Architecture}
	if key.Platform.OS != "linux" || !slices.Contains(cache.Platforms(), key.Platform) {
		return Entry{}, fmt.Errorf("%s holds an image for %q, and nodes run only linux-amd64 or linux-arm64", archive, key.Platform)
	}
	unlock, err := s.Lock(ctx, key, nil)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()
	return s.Fill(key, Imported, func(entry *Entry, _ string) error {
		// The label gives each name a digest of its own. For an image with several names the kubelet
		// reports any one, and an operator that compares it with the spec waits for ever.
		settings := config.Config
		settings.Labels = map[string]string{}
		maps.Copy(settings.Labels, config.Config.Labels)
		settings.Labels["kuberepro.imported-as"] = key.Name + ":" + key.Version
		labelled, err := mutate.Config(image, settings)
		if err == nil {
			err = entry.SaveLayout(labelled, nil)
		}
		if err != nil {
			return fmt.Errorf("%s: %w; save the image again", archive, err)
		}
		entry.Origin = filepath.Base(archive)
		return nil
	})
}

// openArchive opens the only image in an archive, or of several the one with a name.
func openArchive(archive, named string) (image v1.Image, config *v1.ConfigFile, err error) {
	if _, err := os.Stat(archive); err != nil {
		return nil, nil, err
	}
	var tag *name.Tag
	listed, err := tarball.LoadManifest(func() (io.ReadCloser, error) { return os.Open(archive) })
	if wanted, unnamed := name.NewTag(named); len(listed) > 1 && unnamed == nil {
		tag = &wanted
	}
	if err == nil {
		image, err = tarball.ImageFromPath(archive, tag)
	}
	if err == nil {
		config, err = image.ConfigFile()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w; make it with `docker save` or `podman save`, from one image, and do not compress it", archive, err)
	}
	return image, config, nil
}

// RemoveImage takes an image out of the cache: its import if there is one, and otherwise its download.
func (s *Store) RemoveImage(ctx context.Context, image string) error {
	key, err := s.imageKey(image)
	if err != nil {
		return err
	}
	found, err := s.Delete(ctx, key.Name, key.Version)
	if !found {
		return fmt.Errorf("the image %s is not in the cache; `kuberepro artifacts list` shows what is", image)
	}
	return err
}
