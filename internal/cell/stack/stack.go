// Package stack runs the programs of a cell on its cluster: operators, kubectl, Helm, and Terraform with its providers.
package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/injector"
	"github.com/kuberepro/kuberepro/internal/cell/mesh"
	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// Stack is the programs of one cell. Its Installation holds the release of each that runs now.
type Stack struct {
	*operator.Installation
	// Operators is the Installation, for steps that disturb operators.
	Operators *operator.Installation
	// ControlPlane is set on the embedded backend.
	ControlPlane ControlPlane
	// Wanted holds the release on which the cell ends, for every program.
	Wanted map[string]artifacts.Entry
	// Via holds the releases that upgrades have yet to move to before those, in their order.
	Via []artifacts.Entry
	// Existing is set on the user's own cluster, where no operator is installed.
	Existing bool
	LogDir   string
	// Announce is told of each part of the set-up, and Report also of waits.
	Announce, Report func(phase string)
	// Reported receives the versions that programs give for themselves.
	Reported map[string]string
	// Workspace is set once Start has found that the script uses Terraform.
	Workspace *terraform.Workspace

	// mesh is set in a cell with a service mesh, and meshProof says whether that was seen to serve.
	mesh      *mesh.Client
	meshProof string
	// injector is nil until a step asks for sidecars.
	injector  *injector.Injector
	injecting sync.Mutex
}

// Start installs the operators and prepares Terraform. Stop must follow, also if it fails.
func (s *Stack) Start(ctx context.Context) error {
	if err := s.confirmTools(ctx); err != nil {
		return err
	}
	if !s.Existing {
		err := s.Install(ctx, s.Announce)
		if errors.Is(err, operator.ErrNeedsPods) {
			return outcome.Skipped(err)
		}
		if err != nil {
			return err
		}
	}
	for _, axis := range s.Script.Axes {
		if err := s.awaitMesh(ctx, axis); err != nil {
			return err
		}
	}
	if err := s.openWorkspace(ctx); err != nil || s.ControlPlane == nil {
		return err
	}
	return s.ControlPlane.AwaitControllers(ctx)
}

// Stop ends every process of the programs.
func (s *Stack) Stop(context.Context) error {
	var err error
	if s.Workspace != nil {
		err = s.Workspace.Close()
	}
	if s.injector != nil {
		err = errors.Join(err, s.injector.Close())
	}
	return errors.Join(err, s.Installation.Stop())
}

// Restart starts an operator again, and waits until it serves.
func (s *Stack) Restart(ctx context.Context, axis string) error {
	if err := s.Installation.Restart(ctx, axis); err != nil {
		return err
	}
	return s.awaitMesh(ctx, axis)
}

// Next returns the release that the next upgrade of a program moves to.
func (s *Stack) Next(name string) artifacts.Entry {
	if at := slices.IndexFunc(s.Via, func(entry artifacts.Entry) bool { return entry.Name == name }); at >= 0 {
		return s.Via[at]
	}
	return s.Wanted[name]
}

// advance makes the next release of a program the one that runs.
func (s *Stack) advance(name string) {
	s.Programs[name] = s.Next(name)
	if at := slices.IndexFunc(s.Via, func(entry artifacts.Entry) bool { return entry.Name == name }); at >= 0 {
		s.Via = slices.Concat(s.Via[:at], s.Via[at+1:])
	}
}

// Upgrade moves Kubernetes, an operator with its add-ons, or a provider to its next release.
func (s *Stack) Upgrade(ctx context.Context, axis string) error {
	definition := s.Script.Programs[axis]
	s.advance(axis)
	if definition.Role == program.Cluster {
		return s.upgradeKubernetes(ctx)
	}
	if definition.Role == program.Provider {
		if err := s.Workspace.SwitchProviders(Providers(s.Script, s.Programs)); err != nil {
			return err
		}
		return s.initTerraform(ctx)
	}
	if len(s.Script.Install[axis].AddOns) > 0 {
		s.advance(definition.AddOns.Name)
	}
	if err := s.Installation.Upgrade(ctx, axis); err != nil {
		return err
	}
	return s.awaitMesh(ctx, axis)
}

// ConfirmVersion records the version that a program gives for itself, and returns an error if another was asked for.
// The name of a build of the user's may differ.
func (s *Stack) ConfirmVersion(axis, answer string) error {
	s.Reported[axis] = answer
	entry := s.Programs[axis]
	release, _, _ := strings.Cut(strings.TrimPrefix(answer, "v"), "+")
	if s.Existing && strings.HasPrefix(release, entry.Version+"-") {
		return nil // A distribution adds its own suffix.
	}
	if !entry.IsOwn() && strings.TrimSuffix(release, "-dirty") != entry.Version {
		return fmt.Errorf("%s %s was asked for, but the program says that it is %s", axis, entry.Version, answer)
	}
	return nil
}
