package kind

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/kuberepro/kuberepro/internal/model/nodeimage"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

const tagListLimit = 10 * time.Second

// NodeImageReleases lists the Kubernetes releases that have an official node image, oldest first and without
// pre-releases. When the registry cannot be asked, it returns the pinned ones together with the error.
func (*backend) NodeImageReleases(ctx context.Context) ([]string, error) {
	address := onDockerHub(nodeimage.Repository)
	releases, err := listReleases(ctx, address)
	if err != nil {
		return releasesOf(nodeimage.Tags()), fmt.Errorf("listing the tags of %s: %w", address, err)
	}
	return releases, nil
}

func listReleases(ctx context.Context, address string) ([]string, error) {
	repository, err := name.NewRepository(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, tagListLimit)
	defer cancel()
	tags, err := remote.List(repository, remote.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	releases := releasesOf(tags)
	if len(releases) == 0 {
		// A mirror may list only what it has served so far.
		return nil, fmt.Errorf("none of its %d tags is a release", len(tags))
	}
	return releases, nil
}

func releasesOf(tags []string) []string {
	var releases []string
	for _, release := range version.ParseReleases(tags) {
		if !strings.Contains(release.String(), "-") {
			releases = append(releases, release.String())
		}
	}
	return releases
}
