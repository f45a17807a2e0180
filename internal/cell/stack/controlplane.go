package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// ControlPlane is a cluster whose parts the cell runs itself.
type ControlPlane interface {
	Access() clusters.Access
	// AwaitControllers returns once the controller manager does its work.
	AwaitControllers(ctx context.Context) error
	ExpectCrashes(parts []string)
	HasCrashed(part string) bool
	// Recover returns once an API server that has crashed answers again.
	Recover(ctx context.Context) error
	Upgrade(ctx context.Context, release string, binaries map[string]string) error
	// AddNode returns once the node takes pods.
	AddNode(ctx context.Context, name string, labels map[string]string) error
}

// Crashed reports whether an operator or a part of the control plane has crashed as the scenario allows.
func (s *Stack) Crashed(ctx context.Context, name string) (bool, error) {
	if !slices.Contains(condition.ControlPlane(), name) || s.Script.Install[name].MayCrashWith != nil {
		return s.Installation.Crashed(ctx, name)
	}
	if s.ControlPlane == nil || !slices.Contains(s.Script.MayCrash(), name) {
		return false, fmt.Errorf("write the name out, as crashed('%s'), so that the crash can be expected", name)
	}
	return s.ControlPlane.HasCrashed(name), s.ControlPlane.Recover(ctx)
}

// CrashedPart names a part of the control plane that has crashed, or returns "".
func (s *Stack) CrashedPart() string {
	for _, part := range condition.ControlPlane() {
		if s.ControlPlane != nil && s.ControlPlane.HasCrashed(part) {
			return part
		}
	}
	return ""
}

// FirstCrashed names an operator or a part of the control plane that has crashed, or returns "".
func (s *Stack) FirstCrashed() string { return cmp.Or(s.Installation.FirstCrashed(), s.CrashedPart()) }

func (s *Stack) upgradeKubernetes(ctx context.Context) error {
	entry := s.Programs[program.Kubernetes]
	err := s.RestartAround(ctx, "the upgrade of Kubernetes", func() error {
		return s.ControlPlane.Upgrade(ctx, entry.Version, entry.Binaries())
	})
	if err != nil {
		return err
	}
	for _, name := range s.ControlPlane.Access().StandIns {
		s.StandIn(name)
	}
	s.APIServer = fmt.Sprint(entry.Digest, s.Script.Cluster.FeatureGates)
	s.Client.Rediscover()
	return s.ConfirmKubernetes()
}

// ConfirmKubernetes asks the API server for its version.
func (s *Stack) ConfirmKubernetes() error {
	server, err := s.Client.Typed.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	return s.ConfirmVersion(program.Kubernetes, server.GitVersion)
}
