// Package nodeimage names kind's official node images. Only some patch releases of Kubernetes have one.
package nodeimage

import (
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Repository is on Docker Hub.
const Repository = "kindest/node"

// Name is the image of a release, with its digest if it is pinned.
func Name(kubernetes string) string {
	tagged := Repository + ":v" + kubernetes
	for _, image := range pinned {
		if strings.HasPrefix(image, tagged+"@") {
			return image
		}
	}
	return tagged
}

// Tags are those of the pinned images.
func Tags() []string {
	var tags []string
	for _, image := range pinned {
		tag, _, _ := strings.Cut(strings.TrimPrefix(image, Repository+":"), "@")
		tags = append(tags, tag)
	}
	return tags
}

// Nearest returns the closest release of the same minor version that has a pinned image, or "" if there is none.
func Nearest(kubernetes string) string {
	wanted, err := version.Parse(kubernetes)
	if err != nil {
		return ""
	}
	if slices.Contains(Tags(), "v"+kubernetes) {
		return kubernetes
	}
	for _, release := range wanted.Neighbours(version.ParseReleases(Tags())) {
		if release.Minor() == wanted.Minor() {
			return release.String()
		}
	}
	return ""
}
