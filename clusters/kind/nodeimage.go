package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/kuberepro/kuberepro/clusters"
)

// officialImage pins the digest where it is known, because kind pushes a tag again for each of its own releases.
func officialImage(kubernetes string) string {
	tagged := "kindest/node:v" + kubernetes
	for _, pinned := range []string{
		defaults.Image,
		"kindest/node:v1.32.3@sha256:b36e76b4ad37b88539ce5e07425f77b29f73a8eaaebf3f1a8bc9c764401d118c",
	} {
		if strings.HasPrefix(pinned, tagged+"@") {
			tagged = pinned
		}
	}
	return cmp.Or(strings.TrimRight(os.Getenv("KUBEREPRO_MIRROR_DOCKER_HUB"), "/"), "docker.io") + "/" + tagged
}

func (b *backend) NodeImage(ctx context.Context, request clusters.ImageRequest) (clusters.NodeImage, error) {
	engine, err := b.engine()
	if err != nil {
		return clusters.NodeImage{}, err
	}
	official := officialImage(request.Kubernetes)
	pullErr := errors.New("upstream is not among the sources")
	if request.MayPull {
		id, err := engine.imageID(ctx, official)
		if err != nil {
			request.Report("pulling " + official)
			if _, err = engine.run(ctx, "pull", official); err == nil {
				id, err = engine.imageID(ctx, official)
			}
		}
		if pullErr = err; err == nil {
			return clusters.NodeImage{Name: official, Digest: id, Official: true}, nil
		}
	}
	local, err := b.localImage(ctx, engine, request)
	if err != nil {
		return clusters.NodeImage{}, fmt.Errorf("the official node image: %w; a node image made here: %w", pullErr, err)
	}
	id, err := engine.imageID(ctx, local)
	return clusters.NodeImage{Name: local, Digest: id}, err
}
