package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/nodeimage"
)

// restoredImage is the name under which an official image travels, since an archive loses its digest.
const restoredImage = "localhost/kuberepro/kindest-node:v"

// onDockerHub takes the first mirror, if there is one.
func onDockerHub(image string) string {
	registries := append(strings.Fields(os.Getenv("KUBEREPRO_MIRROR_DOCKER_HUB")), "docker.io")
	return strings.TrimRight(registries[0], "/") + "/" + image
}

func (b *backend) NodeImage(ctx context.Context, request clusters.ImageRequest) (clusters.NodeImage, error) {
	engine, err := b.engine()
	if err != nil {
		return clusters.NodeImage{}, err
	}
	official := onDockerHub(nodeimage.Name(request.Kubernetes))
	pullErr := errors.New("upstream is not among the sources")
	if id, err := engine.imageID(ctx, restoredImage+request.Kubernetes); err == nil && !request.Imported {
		return clusters.NodeImage{Name: restoredImage + request.Kubernetes, Digest: id, Official: true}, nil
	}
	if request.MayPull {
		id, err := engine.imageID(ctx, official)
		if err != nil {
			request.Report("pulling " + official)
			_, err = engine.run(ctx, "pull", official)
			if err == nil {
				id, err = engine.imageID(ctx, official)
			}
		}
		pullErr = err
		if err == nil {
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

func (b *backend) SaveNodeImage(ctx context.Context, image clusters.NodeImage, file string) error {
	engine, err := b.engine()
	if err != nil {
		return err
	}
	name := image.Name
	if image.Official {
		tagged, _, _ := strings.Cut(image.Name, "@")
		name = restoredImage + tagged[strings.LastIndex(tagged, ":v")+2:]
		if _, err := engine.run(ctx, "tag", image.Name, name); err != nil {
			return err
		}
	}
	_, err = engine.run(ctx, "save", "--output", file, name)
	return err
}

func (b *backend) LoadNodeImage(ctx context.Context, archive io.Reader) error {
	engine, err := b.engine()
	if err != nil {
		return err
	}
	return engine.load(ctx, archive)
}
