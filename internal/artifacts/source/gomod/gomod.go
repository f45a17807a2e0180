// Package gomod compiles programs with the user's Go, and so through the user's proxy: published modules, and checkouts.
package gomod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"

	"golang.org/x/mod/modfile"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/manifests"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// outsideModules is a folder in which no module of the user's can affect a command.
const outsideModules = "/"

var goRefusal = regexp.MustCompile(`403 Forbidden|404 Not Found|410 Gone|unknown revision`)

// Source compiles published versions of modules.
type Source struct{}

// Name implements source.Source.
func (Source) Name() string { return "gomod" }

func runGo(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return followGo(ctx, process.Tool{Dir: dir}, args...)
}

func followGo(ctx context.Context, tool process.Tool, args ...string) ([]byte, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, source.Unused("go is not on the PATH")
	}
	tool.Env = append([]string{"GOWORK=off", "GO111MODULE=on"}, tool.Env...)
	return tool.Run(ctx, path, args...)
}

// Releases implements source.Source.
func (Source) Releases(ctx context.Context, job source.Job) ([]version.Version, error) {
	if job.Program.Module.Path == "" {
		return nil, source.NotCarried
	}
	listing, err := runGo(ctx, outsideModules, "list", "-m", "-versions", "-json", job.Program.Module.Path)
	if err != nil {
		return nil, err
	}
	var listed struct{ Versions []string }
	err = json.Unmarshal(listing, &listed)
	return version.ParseReleases(listed.Versions), err
}

// Fetch implements source.Source.
func (g Source) Fetch(ctx context.Context, job source.Job) (string, error) {
	if err := g.Offers(ctx, job); err != nil {
		return "", err
	}
	module := job.Program.Module
	at := "@v" + job.Version.String()
	job.Report("downloading " + module.Path)
	dir, err := Download(ctx, module.Path+at)
	if err != nil {
		return "", err
	}
	if err := copyModuleFiles(job, dir); err != nil {
		return "", err
	}
	for name, folder := range commands(job.Program) {
		command := path.Join(module.Path, folder)
		if canBeInstalled(dir) {
			err = goInstall(ctx, job, command+at, cache.BinaryPath(job.Dir, name))
		} else {
			err = compileAsDependency(ctx, job, module.Path, command, cache.BinaryPath(job.Dir, name))
		}
		if err != nil {
			return "", markGoRefusal(err)
		}
	}
	return module.Path + at, nil
}

// canBeInstalled follows go install, which refuses a module that replaces or excludes others.
func canBeInstalled(moduleDir string) bool {
	content, err := os.ReadFile(filepath.Join(moduleDir, "go.mod"))
	if err != nil {
		return false
	}
	file, err := modfile.Parse("go.mod", content, nil)
	return err == nil && len(file.Replace)+len(file.Exclude) == 0
}

func copyModuleFiles(job source.Job, moduleDir string) error {
	module := job.Program.Module
	named := job.Program.NamedCharts()
	for _, folder := range module.Files {
		var err error
		if named == nil {
			err = manifests.Save(job.Dir, filepath.Join(moduleDir, folder))
		} else {
			_, err = manifests.SaveChart(job.Dir, filepath.Join(moduleDir, folder), named)
		}
		if err != nil {
			return fmt.Errorf("module.files: %s: %w", folder, err)
		}
	}
	if module.CRDs == "" {
		return nil
	}
	return manifests.SaveCRDs(job.Dir, filepath.Join(moduleDir, module.CRDs))
}

// Offers allows only a version that the module lists, or that a profile names.
func (g Source) Offers(ctx context.Context, job source.Job) error {
	if job.Pinned && job.Program.Module.Path != "" {
		return nil
	}
	return source.Lists(ctx, g, job)
}

// Download returns the folder of a module in Go's cache.
func Download(ctx context.Context, moduleAtVersion string) (dir string, err error) {
	answer, err := runGo(ctx, outsideModules, "mod", "download", "-json", moduleAtVersion)
	var download struct{ Dir, Error string }
	decodeErr := json.Unmarshal(answer, &download)
	switch {
	case download.Error != "":
		return "", markGoRefusal(errors.New(download.Error))
	case err != nil:
		return "", err
	}
	return download.Dir, decodeErr
}

func markGoRefusal(err error) error {
	if err != nil && goRefusal.MatchString(err.Error()) {
		return fmt.Errorf("%w: %w", source.ErrRefused, err)
	}
	return err
}
