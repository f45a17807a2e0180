// Package terraform drives real Terraform or OpenTofu with real providers.
package terraform

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// Setup is what a workspace needs.
type Setup struct {
	// Binary is terraform or tofu.
	Binary     string
	Providers  []Provider
	Kubeconfig string
	Files      map[string][]byte
	// Dir is a private folder, and LogDir one that is kept.
	Dir, LogDir string
	// UserEnvironment passes the user's variables on, for the login plugins of a kubeconfig.
	UserEnvironment bool
}

// Workspace is one configuration with its state.
type Workspace struct {
	setup     Setup
	cli       *tfexec.Terraform
	log       *os.File
	plans     int
	sensitive []string
	unguard   func()
}

// Open lays out a workspace that can reach no registry and sees none of the user's settings.
func Open(setup Setup) (*Workspace, error) {
	w := &Workspace{setup: setup}
	if err := errors.Join(w.writeConfiguration(), w.writeMirror()); err != nil {
		return nil, err
	}
	var err error
	w.cli, err = tfexec.NewTerraform(w.path("work"), setup.Binary)
	if err != nil {
		return nil, err
	}
	// Each start of a provider would make a key and shake hands, to guard a socket in a private folder.
	if err := errors.Join(w.cli.SetWaitDelay(5*time.Second), w.cli.SetDisablePluginTLS(true), w.cli.SetEnv(w.environment())); err != nil {
		return nil, err
	}
	w.log, err = os.Create(filepath.Join(setup.LogDir, "terraform.log"))
	if err != nil {
		return nil, err
	}
	w.cli.SetLogger(log.New(w.log, "", log.LstdFlags))
	w.cli.SetStderr(w.log)
	w.unguard = process.Guard(w.mark())
	return w, nil
}

func (w *Workspace) environment() map[string]string {
	env := map[string]string{"HOME": w.setup.Dir}
	for _, setting := range os.Environ() {
		// KUBE_ variables would turn a provider to another cluster.
		if name, value, _ := strings.Cut(setting, "="); w.setup.UserEnvironment && !strings.HasPrefix(name, "TF_") && !strings.HasPrefix(name, "KUBE") {
			env[name] = value
		}
	}
	for _, setting := range process.GCEnv() {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	env["TF_CLI_CONFIG_FILE"] = w.path("cli.tfrc")
	env["CHECKPOINT_DISABLE"] = "1"
	env["KUBE_CONFIG_PATH"] = w.setup.Kubeconfig
	env["KUBECONFIG"] = w.setup.Kubeconfig
	// A provider's socket goes here. A full path could pass the limit of 108 bytes.
	env["TMPDIR"] = "."
	return env
}

// Close ends whatever Terraform started and left running, such as a provisioner's command.
func (w *Workspace) Close() error {
	defer w.unguard()
	return errors.Join(process.KillDescendants(w.mark()), w.log.Close())
}

// mark is a variable that only Terraform and what it starts have.
func (w *Workspace) mark() string { return "TF_CLI_CONFIG_FILE=" + w.path("cli.tfrc") }

func (w *Workspace) path(parts ...string) string {
	return filepath.Join(append([]string{w.setup.Dir}, parts...)...)
}

func (w *Workspace) writeConfiguration() error {
	for name, content := range w.setup.Files {
		path := w.path("work", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
