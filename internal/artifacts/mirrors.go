package artifacts

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

// siteKind is what a mirror stands in for.
type siteKind int

const (
	webSite siteKind = iota
	chartRepository
	imageRegistry
)

// checkMirrors never repeats an address, since a password cannot be found in one that does not parse.
func checkMirrors(getenv func(string) string, definition *program.Definition) error {
	for project, kind := range map[string]siteKind{
		definition.Download.Mirror: webSite, definition.CRDs.Mirror: webSite,
		definition.Repositories.Mirror: chartRepository, definition.Image.Registries.Mirror: imageRegistry,
	} {
		for i, mirror := range strings.Fields(getenv(mirrorPrefix + project)) {
			if fix := mirrorFix(kind, mirror); fix != "" {
				return fmt.Errorf("%s%s: address %d cannot be used; %s", mirrorPrefix, project, i+1, fix)
			}
		}
	}
	return nil
}

func mirrorFix(kind siteKind, mirror string) string {
	folder, isOCI := strings.CutPrefix(mirror, ociPrefix)
	if kind != chartRepository {
		folder, isOCI = mirror, kind == imageRegistry
	}
	if isOCI {
		_, err := name.NewRepository(strings.TrimRight(folder, "/") + "/some/image")
		if err != nil || strings.Contains(folder, "@") || strings.Contains(folder, "//") {
			return "write a registry as HOST or HOST/FOLDER, with no user or password"
		}
		return ""
	}
	parsed, err := url.Parse(mirror)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) || strings.Contains(withoutPassword(mirror), "@") {
		return "write https://HOST/FOLDER or https://USER:PASSWORD@HOST/FOLDER, with the password percent-encoded"
	}
	return ""
}
