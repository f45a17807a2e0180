package terraform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Provider is one release of a provider.
type Provider struct {
	// Axis is its name in a scenario, and Source its name in Terraform, such as hashicorp/helm.
	Axis, Source        string
	Version, Executable string
}

// addresses gives a source without a host those of Terraform's registry and of OpenTofu's.
func (p Provider) addresses() []string {
	if strings.Count(p.Source, "/") > 1 {
		return []string{p.Source}
	}
	return []string{"registry.terraform.io/" + p.Source, "registry.opentofu.org/" + p.Source}
}

// offeredAs lists the provider's versions in the mirror. Terraform takes a pre-release, such as 3.1.0-myfix,
// only when a constraint names it, so one is also offered as its release.
func (p Provider) offeredAs() []string {
	release, _, _ := strings.Cut(p.Version, "-")
	return slices.Compact([]string{p.Version, release})
}

func (w *Workspace) writeMirror() error {
	for _, provider := range w.setup.Providers {
		for _, address := range provider.addresses() {
			for _, release := range provider.offeredAs() {
				dir := w.path("mirror", address, release, runtime.GOOS+"_"+runtime.GOARCH)
				link := filepath.Join(dir, "terraform-provider-"+path.Base(address)+"_v"+release)
				if err := errors.Join(os.MkdirAll(dir, 0o700), os.Symlink(provider.Executable, link)); err != nil {
					return err
				}
			}
		}
	}
	settings := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", w.path("mirror"))
	return os.WriteFile(w.path("cli.tfrc"), []byte(settings), 0o600)
}

// SwitchProviders offers other releases in place of the first. The state stays, and Init must follow.
func (w *Workspace) SwitchProviders(providers []Provider) error {
	w.setup.Providers = providers
	for _, stale := range []string{"mirror", "work/.terraform/providers", "work/.terraform.lock.hcl"} {
		if err := os.RemoveAll(w.path(stale)); err != nil {
			return err
		}
	}
	return w.writeMirror()
}

// Versions are Terraform's own answers.
type Versions struct {
	CLI string
	// Providers goes by their axes.
	Providers map[string]string
}

// Init installs the providers, and asks which versions are in use.
func (w *Workspace) Init(ctx context.Context) (Versions, error) {
	w.cli.SetStdout(w.log)
	if err := w.cli.Init(ctx); err != nil {
		return Versions{}, fmt.Errorf("terraform init: %w%s", err, w.missingProviderHint(err))
	}
	own, selected, err := w.cli.Version(ctx, true)
	if err != nil {
		return Versions{}, fmt.Errorf("terraform version: %w", err)
	}
	versions := Versions{CLI: own.String(), Providers: map[string]string{}}
	for _, provider := range w.setup.Providers {
		at := slices.IndexFunc(provider.addresses(), func(address string) bool { return selected[address] != nil })
		if at < 0 {
			return versions, fmt.Errorf("the Terraform files do not use the provider %s; use it, or take %s out of the scenario", provider.Source, provider.Axis)
		}
		release := selected[provider.addresses()[at]].String()
		if slices.Contains(provider.offeredAs(), release) {
			release = provider.Version
		}
		versions.Providers[provider.Axis] = release
	}
	return versions, nil
}

// missingProviderHint says which providers the cell has, if init has not found one.
func (w *Workspace) missingProviderHint(err error) string {
	if !strings.Contains(err.Error(), "Failed to query available provider packages") {
		return ""
	}
	var offered []string
	for _, provider := range w.setup.Providers {
		offered = append(offered, provider.Source+" "+provider.Version)
	}
	return "\nThis cell offers only " + strings.Join(offered, " and ") + "; name each provider that the files use under needs"
}

// Pins is a file of overrides that holds a configuration to these releases.
func Pins(providers []Provider) []byte {
	text := "terraform {\n  required_providers {\n"
	for _, provider := range providers {
		text += fmt.Sprintf("    %s = { source = %q, version = %q }\n", path.Base(provider.Source), provider.Source, provider.Version)
	}
	return []byte(text + "  }\n}\n")
}
