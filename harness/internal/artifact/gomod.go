package artifact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/process"
	"github.com/kuberepro/kuberepro/internal/version"
)

type goModule struct {
	path, command string
	// charts maps each chart of the entry to its folder in the module.
	charts map[string]string
}

var goModules = map[string]goModule{
	KubeBlocks: {"github.com/apecloud/kubeblocks", "cmd/manager", map[string]string{"kubeblocks": "deploy/helm"}},
	Istio: {"istio.io/istio", "pilot/cmd/pilot-discovery", map[string]string{
		"base": "manifests/charts/base", "istiod": "manifests/charts/istio-control/istio-discovery",
	}},
}

var goRefusal = regexp.MustCompile(`403 Forbidden|404 Not Found|410 Gone|unknown revision`)

// gomod compiles a published module version with the user's Go, and so through the user's proxy.
type gomod struct{}

func (gomod) name() string { return "gomod" }

func runGo(ctx context.Context, env []string, args ...string) ([]byte, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, errors.New("go is not on the PATH")
	}
	// The root folder keeps any module or workspace of the user's out of the build.
	return process.Output(ctx, "/", append(env, "GOWORK=off", "GO111MODULE=on"), path, args...)
}

func (gomod) releases(ctx context.Context, program string, _ version.Version) ([]version.Version, error) {
	module, carried := goModules[program]
	if !carried {
		return nil, errNotCarried
	}
	listing, err := runGo(ctx, nil, "list", "-m", "-versions", "-json", module.path)
	if err != nil {
		return nil, err
	}
	var listed struct{ Versions []string }
	err = json.Unmarshal(listing, &listed)
	return version.ParseReleases(listed.Versions), err
}

func (g gomod) fetch(ctx context.Context, job job) (string, error) {
	module, carried := goModules[job.program]
	if !carried {
		return "", errNotCarried
	}
	if !job.pinned {
		releases, err := g.releases(ctx, job.program, job.version)
		if err != nil {
			return "", err
		}
		if !slices.Contains(releases, job.version) {
			return "", notListed(job.version, releases)
		}
	}
	at := "@v" + job.version.String()
	job.report("downloading " + module.path)
	moduleDir, err := downloadModule(ctx, module.path+at)
	if err != nil {
		return "", err
	}
	for chart, folder := range module.charts {
		if err := os.CopyFS(chartPath(job.dir, chart), os.DirFS(filepath.Join(moduleDir, folder))); err != nil {
			return "", fmt.Errorf("copying the chart %s: %w", folder, err)
		}
	}
	job.report("compiling " + module.command + ", once; it takes minutes")
	env := []string{"GOBIN=" + filepath.Join(job.dir, "bin"), "GOTMPDIR=" + job.scratch, "CGO_ENABLED=0"}
	_, err = runGo(ctx, env, "install", "-trimpath", "-ldflags=-s -w", module.path+"/"+module.command+at)
	return module.path + at, markGoRefusal(err)
}

func downloadModule(ctx context.Context, moduleAtVersion string) (dir string, err error) {
	answer, err := runGo(ctx, nil, "mod", "download", "-json", moduleAtVersion)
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
