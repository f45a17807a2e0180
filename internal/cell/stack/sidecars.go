package stack

import (
	"context"
	"errors"

	"github.com/kuberepro/kuberepro/internal/cell/injector"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// ErrNoNativeSidecars marks a Kubernetes that would drop a native sidecar's restartPolicy.
var ErrNoNativeSidecars = errors.New("native sidecars need Kubernetes 1.29 or later")

// Inject has the harness's webhook add a sidecar to the new pods of a namespace. It is safe for concurrent use.
func (s *Stack) Inject(ctx context.Context, namespace, kind string) (err error) {
	release, err := version.Parse(s.Programs[program.Kubernetes].Version)
	if err == nil && kind == injector.Native && version.Compare(release, version.MustParse("1.29")) < 0 && !s.Script.Cluster.FeatureGates["SidecarContainers"] {
		return ErrNoNativeSidecars
	}
	s.injecting.Lock()
	defer s.injecting.Unlock()
	if s.injector == nil {
		s.injector, err = injector.Start(ctx)
		if err != nil {
			return err
		}
		s.Allow(s.injector.Address)
	}
	s.StandIn("a sidecar that the harness's own webhook injects")
	return s.injector.Enable(ctx, s.Client.Typed, namespace, kind)
}
