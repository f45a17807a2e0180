package gomod

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// module is the Go module in a checkout.
type module struct {
	job  source.Job
	root string
	// workspace is the go.work with which it is built, or "".
	workspace string
}

// PrepareCheckout lays out all of an entry but its executables, with the hash of its inputs, and returns the function that compiles those.
func PrepareCheckout(ctx context.Context, job source.Job, dir string) (compile func() error, err error) {
	m := module{job: job}
	if m.root, m.job.Program, err = checkout.Locate(dir, job.Program); err != nil {
		return nil, err
	}
	if m.workspace, err = copyWorkspace(ctx, m.root, job.Scratch); err != nil {
		return nil, err
	}
	if err := copyModuleFiles(m.job, m.root); err != nil {
		return nil, err
	}
	installed, badFiles := cache.Digest(job.Dir)
	sources, err := m.hashSources(ctx)
	if err := cmp.Or(badFiles, err); err != nil {
		return nil, err
	}
	return func() error { return m.compile(ctx) }, files.Write(cache.InputsPath(job.Dir), strings.NewReader(installed+"\n"+sources+"\n"))
}

// commands maps each executable to its folder in the module.
func commands(definition *program.Definition) map[string]string {
	commands := map[string]string{definition.Executables[0]: definition.Module.Command}
	for _, companion := range definition.Companions {
		commands[companion.Name] = companion.Command
	}
	return commands
}

// readOnly keeps Go from changing go.mod, or asking git, whatever GOFLAGS says.
func (m module) readOnly() []string {
	if m.workspace == "" && files.Exists(filepath.Join(m.root, "vendor", "modules.txt")) {
		return []string{"-mod=vendor", "-buildvcs=false"}
	}
	return []string{"-mod=readonly", "-buildvcs=false"}
}

func (m module) env() []string { return []string{"GOWORK=" + cmp.Or(m.workspace, "off")} }

func (m module) compile(ctx context.Context) error {
	for name, command := range commands(m.job.Program) {
		executable := cache.BinaryPath(m.job.Dir, name)
		if err := compile(ctx, m.job, m.root, m.env(), "build", append(m.readOnly(), "-o", executable, "./"+command)...); err != nil {
			return err
		}
		if err := cache.CheckExecutable(executable); err != nil {
			return fmt.Errorf("./%s is not a main package; correct module.command in the definition", command)
		}
	}
	return nil
}

// listed is a package as go list gives it.
type listed struct {
	Dir, ImportPath             string
	Standard                    bool
	GoFiles, SFiles, EmbedFiles []string
	Module                      *struct {
		Sum, GoVersion string
	}
}

// hashSources asks Go which files it would read, so ignored files and replaced modules count, and a scenario in the checkout does not.
func (m module) hashSources(ctx context.Context) (string, error) {
	j, root := m.job, m.root
	args := append([]string{"list", "-e", "-deps", "-json=Dir,ImportPath,Standard,GoFiles,SFiles,EmbedFiles,Module"}, m.readOnly()...)
	if tags := j.Program.Module.Tags; tags != nil {
		args = append(args, "-tags="+strings.Join(tags, ","))
	}
	for _, command := range slices.Sorted(maps.Values(commands(j.Program))) {
		args = append(args, "./"+command)
	}
	tool := process.Tool{Dir: root, Env: append(m.env(), target(j)...), OnLine: func(string) { j.Report("downloading its dependencies") }}
	listing, err := followGo(ctx, tool, args...)
	if err != nil {
		return "", err
	}
	settings, err := runGo(ctx, root, "env", "GOVERSION", "GOFLAGS", "GOEXPERIMENT")
	module, _ := os.ReadFile(filepath.Join(root, "go.mod")) // It has just been found.
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, string(settings), string(module), j.Program.Module.Tags, j.Program.Module.Set)
	for packages := json.NewDecoder(bytes.NewReader(listing)); err == nil && packages.More(); {
		var next listed
		err = packages.Decode(&next)
		_, _ = fmt.Fprintln(hash, next.ImportPath, next.Module)
		if next.Standard || next.Module != nil && next.Module.Sum != "" {
			continue
		}
		for _, file := range slices.Concat(next.GoFiles, next.SFiles, next.EmbedFiles) {
			sum, unread := files.SHA256(filepath.Join(next.Dir, file))
			_, _ = fmt.Fprintln(hash, file, sum)
			err = cmp.Or(err, unread)
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}
