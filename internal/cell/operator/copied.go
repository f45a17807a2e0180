package operator

import (
	"context"
	"errors"

	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
)

// Created is what the harness knows of operators whose objects are in a copy of a cluster. They have never run there.
type Created struct {
	Kinds    []string
	Releases map[string]createdRelease
}

type createdRelease struct {
	Workloads []*install.Workload
	Converted []string
}

// Create creates the objects of the script's operators, on a cluster that is to be copied.
func (in *Installation) Create(ctx context.Context) (Created, error) {
	releases := map[string]createdRelease{}
	for _, axis := range inOrder(in.Script) {
		o := in.newOperator(axis)
		if err := o.create(ctx); err != nil {
			return Created{}, err
		}
		releases[axis] = createdRelease{o.Workloads, o.Converted}
	}
	if in.CertManager != nil {
		return Created{}, errors.New("its clusters would share the keys of its Certificates")
	}
	return Created{in.Kinds, releases}, nil
}

// TakeOver leaves to Install only the wait for the operators that a copy has brought.
func (in *Installation) TakeOver(created Created) {
	in.Kinds = created.Kinds
	for axis, release := range created.Releases {
		o := in.newOperator(axis)
		o.Workloads, o.Converted = release.Workloads, release.Converted
	}
}
