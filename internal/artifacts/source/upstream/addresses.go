package upstream

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

const mirrorPrefix = "KUBEREPRO_MIRROR_"

// addresses are places with the same files, best first.
type addresses []string

// first tries each address until one works. If none does, the error holds what each of them said.
func (a addresses) first(ctx context.Context, try func(address string) error) error {
	var failed failures
	for _, address := range a {
		err := try(address)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failed = append(failed, err)
	}
	return failed
}

// failures holds what each address said. The first is the project's own, so only its word that a file is gone counts.
type failures []error

func (f failures) Unwrap() error { return f[0] }

func (f failures) Error() string {
	texts := make([]string, len(f))
	for i, err := range f {
		texts[i] = err.Error()
	}
	return strings.Join(texts, ", and ")
}

// at lets a KUBEREPRO_MIRROR_ variable replace a whole list, so that a mirror's user reaches no other host.
func (u Source) at(sites program.Sites) addresses {
	mirrors := strings.Fields(u.getenv(mirrorPrefix + sites.Mirror))
	if len(mirrors) == 0 || sites.Mirror == "" {
		return sites.Official
	}
	for i, mirror := range mirrors {
		mirrors[i] = strings.TrimRight(mirror, "/")
	}
	return mirrors
}

// under names one file or image at each of the addresses.
func (a addresses) under(path string) (full addresses) {
	for _, address := range a {
		full = append(full, address+"/"+path)
	}
	return full
}

// images names an image in each of its registries. Without any, the name is whole already.
func (u Source) images(registries program.Sites, name string) addresses {
	if found := u.at(registries); len(found) > 0 {
		return found.under(name)
	}
	return addresses{name}
}

// CheckMirrors checks the variables that name a program's mirrors. It never repeats an address, which may hold a password.
func (u Source) CheckMirrors(definition *program.Definition) error {
	for project, check := range map[string]func(string) string{
		definition.Download.Mirror: checkSite, definition.CRDs.Mirror: checkSite,
		definition.Repositories.Mirror: checkRepository, definition.Image.Registries.Mirror: checkRegistry,
	} {
		if err := u.checkMirror(project, check); err != nil {
			return err
		}
	}
	return nil
}

func (u Source) checkMirror(project string, check func(mirror string) (fix string)) error {
	for i, mirror := range strings.Fields(u.getenv(mirrorPrefix + project)) {
		if fix := check(mirror); fix != "" {
			return fmt.Errorf("%s%s: address %d cannot be used; %s", mirrorPrefix, project, i+1, fix)
		}
	}
	return nil
}

func checkRepository(mirror string) (fix string) {
	if folder, isOCI := strings.CutPrefix(mirror, ociPrefix); isOCI {
		return checkRegistry(folder)
	}
	return checkSite(mirror)
}

func checkRegistry(mirror string) (fix string) {
	_, err := name.NewRepository(strings.TrimRight(mirror, "/") + "/some/image")
	if err != nil || strings.Contains(mirror, "@") || strings.Contains(mirror, "//") {
		return "write a registry as HOST or HOST/FOLDER, with no user or password; log in to it with docker or podman"
	}
	return ""
}

func checkSite(mirror string) (fix string) {
	parsed, err := url.Parse(mirror)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) || strings.Contains(withoutPassword(mirror), "@") {
		return "write https://HOST/FOLDER or https://USER:PASSWORD@HOST/FOLDER, with the password percent-encoded"
	}
	return ""
}
