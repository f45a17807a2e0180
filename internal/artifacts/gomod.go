package artifacts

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
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// outsideModules is a folder in which no module of the user's can affect a command.
const outsideModules = "/"

var goRefusal = regexp.MustCompile(`403 Forbidden|404 Not Found|410 Gone|unknown revision`)

// gomod compiles a published module version with the user's Go, and so through the user's proxy.
type gomod struct{}

func (gomod) name() string { return "gomod" }

func runGo(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return followGo(ctx, process.Tool{Dir: dir}, args...)
}

func followGo(ctx context.Context, tool process.Tool, args ...string) ([]byte, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, idle("go is not on the PATH")
	}
	tool.Env = append([]string{"GOWORK=off", "GO111MODULE=on"}, tool.Env...)
	return tool.Run(ctx, path, args...)
}

func (gomod) releases(ctx context.Context, _ Platform, definition *program.Definition, _ version.Version) ([]version.Version, error) {
	if definition.Module.Path == "" {
		return nil, errNotCarried
	}
	return moduleReleases(ctx, definition.Module.Path)
}

func moduleReleases(ctx context.Context, module string) ([]version.Version, error) {
	listing, err := runGo(ctx, outsideModules, "list", "-m", "-versions", "-json", module)
	if err != nil {
		return nil, err
	}
	var listed struct{ Versions []string }
	err = json.Unmarshal(listing, &listed)
	return version.ParseReleases(listed.Versions), err
}

func (g gomod) fetch(ctx context.Context, job job) (string, error) {
	if err := g.offers(ctx, job); err != nil {
		return "", err
	}
	module := job.program.Module
	at := "@v" + job.version.String()
	job.report("downloading " + module.Path)
	dir, err := downloadModule(ctx, module.Path+at)
	if err != nil {
		return "", err
	}
	if err := copyModuleFiles(job, dir); err != nil {
		return "", err
	}
	for name, folder := range job.commands() {
		command := path.Join(module.Path, folder)
		if canBeInstalled(dir) {
			err = goInstall(ctx, job, command+at, binaryPath(job.dir, name))
		} else {
			err = compileAsDependency(ctx, job, module.Path, command, binaryPath(job.dir, name))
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

func copyModuleFiles(job job, moduleDir string) error {
	module := job.program.Module
	named := job.program.NamedCharts()
	for _, folder := range module.Files {
		var err error
		if named == nil {
			err = saveInstallation(job.dir, filepath.Join(moduleDir, folder))
		} else {
			_, err = saveChart(job.dir, filepath.Join(moduleDir, folder), named)
		}
		if err != nil {
			return fmt.Errorf("module.files: %s: %w", folder, err)
		}
	}
	if module.CRDs == "" {
		return nil
	}
	return copyCRDs(job.dir, filepath.Join(moduleDir, module.CRDs))
}

// offers allows only a version that the module lists, or that a profile names.
func (g gomod) offers(ctx context.Context, job job) error {
	if job.pinned && job.program.Module.Path != "" {
		return nil
	}
	releases, err := g.releases(ctx, job.platform, job.program, job.version)
	if err == nil && !slices.Contains(releases, job.version) {
		return notListed(job.version, releases)
	}
	return err
}

func downloadModule(ctx context.Context, moduleAtVersion string) (dir string, err error) {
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
		return fmt.Errorf("%w: %w", errRefused, err)
	}
	return err
}
