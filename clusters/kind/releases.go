package kind

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts/source/upstream"
	"github.com/kuberepro/kuberepro/internal/model/nodeimage"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

const tagListLimit = 10 * time.Second

// NodeImageReleases lists the Kubernetes releases that have an official node image, oldest first and without
// pre-releases. When the registry cannot be asked, it returns the pinned ones together with the error.
func (*backend) NodeImageReleases(ctx context.Context) ([]string, error) {
	address := onDockerHub(nodeimage.Repository)
	ctx, cancel := context.WithTimeout(ctx, tagListLimit)
	defer cancel()
	tags, err := upstream.New(os.Getenv).Tags(ctx, address)
	if err == nil && len(releasesOf(tags)) == 0 {
		// A mirror may list only what it has served so far.
		err = fmt.Errorf("%s: none of its %d tags is a release", address, len(tags))
	}
	if err != nil {
		return releasesOf(nodeimage.Tags()), fmt.Errorf("listing the tags of %w", err)
	}
	return releasesOf(tags), nil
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
