package cell

import (
	"context"

	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
)

// Lab is a cluster on which a search acts for itself, from several goroutines. What it sees there is no verdict.
type Lab struct {
	*stack.Stack
	*observe.Recorder
	// Context ends when a part of the cluster fails.
	Context  context.Context
	StandIns func() []string
	Close    func() error
}

// OpenLab is Open.
func OpenLab(ctx context.Context, spec Spec) (*Lab, error) {
	c, err := Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	return &Lab{Stack: c.Stack(), Recorder: c.Recorder(), Context: c.ctx, StandIns: c.StandIns, Close: c.Close}, nil
}

// Reused is Cluster.
type Reused struct {
	*Cluster
	Last bool
}

// Reuse is Open.
func Reuse(ctx context.Context, spec Spec) (*Reused, error) {
	c, err := Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	return &Reused{Cluster: c}, nil
}
