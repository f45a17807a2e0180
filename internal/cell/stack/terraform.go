package stack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Providers describes those of a script, in the releases that are given.
func Providers(script *scenario.Script, releases map[string]artifacts.Entry) (providers []terraform.Provider) {
	for _, axis := range script.Programs.Among(script.Axes, program.Provider) {
		entry := releases[axis]
		providers = append(providers, terraform.Provider{Axis: axis, Source: script.Programs[axis].ProviderSource, Version: entry.Version, Executable: entry.Binary()})
	}
	return providers
}

// cli is Terraform, or what runs in its place.
func (s *Stack) cli() (entry artifacts.Entry) {
	for _, name := range s.Script.Programs.Alternatives(program.Terraform) {
		entry = cmp.Or(entry, s.Programs[name])
	}
	return entry
}

func (s *Stack) openWorkspace(ctx context.Context) (err error) {
	if !slices.Contains(s.Script.Axes, program.Terraform) {
		return nil
	}
	s.Announce("terraform init")
	s.Workspace, err = terraform.Open(terraform.Setup{
		Binary: s.cli().Binary(), Providers: Providers(s.Script, s.Programs), Kubeconfig: s.Kubeconfig, Files: s.Script.TerraformFiles,
		Dir: s.workspaceDir(), LogDir: s.LogDir, UserEnvironment: s.Existing,
	})
	if err != nil {
		return err
	}
	return s.initTerraform(ctx)
}

// Adopt gives the programs another script, before any step. It must install what the first one does.
func (s *Stack) Adopt(ctx context.Context, script *scenario.Script) error {
	unchanged := maps.EqualFunc(s.Script.TerraformFiles, script.TerraformFiles, bytes.Equal)
	s.Script = script
	if unchanged {
		return nil
	}
	err := errors.Join(s.Workspace.Close(), os.RemoveAll(s.workspaceDir()))
	s.Workspace = nil
	if err != nil {
		return err
	}
	return s.openWorkspace(ctx)
}

func (s *Stack) workspaceDir() string { return filepath.Join(s.Dir, "terraform") }

func (s *Stack) initTerraform(ctx context.Context) error {
	answers, err := s.Workspace.Init(ctx)
	if err != nil {
		return err
	}
	failures := []error{s.ConfirmVersion(s.cli().Name, answers.CLI)}
	for axis, answer := range answers.Providers {
		failures = append(failures, s.ConfirmVersion(axis, answer))
	}
	return errors.Join(failures...)
}
