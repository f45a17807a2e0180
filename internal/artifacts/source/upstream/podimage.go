package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

var notInVariable = regexp.MustCompile(`[^A-Z0-9]`)

// PullImage fills the entry of an image that a pod names, from its registry or from that registry's mirrors.
// Its error is marked as gone if the registry has answered that it does not give the image.
func (u Source) PullImage(ctx context.Context, entry *cache.Entry, platform cache.Platform, report func(string)) error {
	registry, repository, _ := strings.Cut(entry.Name, "/")
	sites := program.Sites{Official: []string{registry}, Mirror: notInVariable.ReplaceAllString(strings.ToUpper(registry), "_")}
	if registry == "docker.io" {
		sites.Mirror = "DOCKER_HUB"
	}
	if err := u.checkMirror(sites.Mirror, checkRegistry); err != nil {
		return err
	}
	separator, byDigest := ":", strings.Contains(entry.Version, ":")
	if byDigest {
		separator = "@"
	}
	return u.at(sites).under(repository+separator+entry.Version).first(ctx, func(address string) error {
		report("pulling " + address)
		image, named, err := u.web.openImage(ctx, address, platform)
		// A registry such as Docker Hub gives this answer also for a repository that does not exist.
		if answer, is := errors.AsType[*transport.Error](err); is && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden) {
			return source.Gone(fmt.Errorf("%s: the registry denies access; check the name, or log in with docker or podman", address))
		}
		if err == nil {
			if !byDigest || !named.MediaType.IsIndex() {
				named = nil
			}
			err = entry.SaveLayout(image, named)
		}
		entry.Origin, entry.Checked = address, checkedImage
		return registryError(address, err)
	})
}
