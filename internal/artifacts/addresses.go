package artifacts

import (
	"context"
	"strings"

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
func (u upstream) at(sites program.Sites) addresses {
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
func (u upstream) images(registries program.Sites, name string) addresses {
	if found := u.at(registries); len(found) > 0 {
		return found.under(name)
	}
	return addresses{name}
}
