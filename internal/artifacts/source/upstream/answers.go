package upstream

import (
	"context"
	"errors"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Answer is what one address said when it was asked for a piece of a release, or for a list of releases.
type Answer struct {
	Address, Asked string
	Err            error
}

// AskEveryAddress asks each of a program's addresses for its releases and for their files, even after one has them.
// Without releases it asks for the newest that is listed.
func AskEveryAddress(ctx context.Context, getenv func(string) string, definition *program.Definition, releases []version.Version) (answers []Answer) {
	u := New(getenv)
	listed, _ := u.listing(definition, version.Version{})
	for _, address := range listed.addresses {
		found, err := listed.read(ctx, address)
		stable := version.Stable(found)
		if err == nil && len(stable) == 0 {
			err = errors.New("it lists none")
		}
		if len(releases) == 0 && err == nil {
			releases = stable[len(stable)-1:]
		}
		answers = append(answers, Answer{withoutPassword(address), "the releases of " + definition.Name, err})
	}
	for _, release := range releases {
		asked := definition.Name + " " + release.String()
		parts, err := u.parts(source.Job{Program: definition, Version: release, Platform: cache.Platform{OS: "linux", Arch: "amd64"}})
		if err != nil {
			answers = append(answers, Answer{Asked: asked, Err: err})
		}
		for _, p := range parts {
			for _, address := range p.addresses {
				answers = append(answers, Answer{withoutPassword(address), asked + ": " + p.name, p.probe(ctx, address)})
			}
		}
	}
	return answers
}
