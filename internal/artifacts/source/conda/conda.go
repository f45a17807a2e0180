// Package conda installs programs from conda-forge with the user's own client, and so through the user's mirrors.
package conda

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/once"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const onlyCondaForge, condaForge = "--override-channels", "--channel=conda-forge"

var condaRefusal = regexp.MustCompile(`(?i)(\(|HTTP |status:? )(403|404|410)\b`)

type conda struct {
	dir string
	// listings holds each search, which takes the client seconds.
	listings *once.Map[[]version.Version]
}

// New returns the source, which keeps the client's files in dir.
func New(dir string) source.Source { return conda{dir: dir, listings: &once.Map[[]version.Version]{}} }

func (conda) Name() string { return "conda" }

// subdirs are conda-forge's names for the platforms.
var subdirs = map[string]string{"linux-amd64": "linux-64", "linux-arm64": "linux-aarch64", "darwin-amd64": "osx-64", "darwin-arm64": "osx-arm64"}

// run keeps the client's index and downloads out of the user's own.
func (c conda) run(ctx context.Context, platform cache.Platform, args ...string) ([]byte, error) {
	for _, client := range []string{"micromamba", "mamba", "conda"} {
		path, err := exec.LookPath(client)
		if err != nil {
			continue
		}
		unlock, err := cache.LockFile(ctx, filepath.Join(c.dir, "client.lock"), nil)
		if err != nil {
			return nil, err
		}
		defer unlock()
		env := []string{"CONDA_PKGS_DIRS=" + c.packageCache()}
		if platform != cache.Host() {
			env = append(env, "CONDA_SUBDIR="+subdirs[platform.String()])
		}
		return process.Output(ctx, c.dir, env, path, args...)
	}
	return nil, source.Unused("none of micromamba, mamba and conda is on the PATH")
}

func (c conda) packageCache() string { return filepath.Join(c.dir, "pkgs") }

func (c conda) Releases(ctx context.Context, job source.Job) ([]version.Version, error) {
	name := job.Program.Conda
	if name == "" {
		return nil, source.NotCarried
	}
	releases, err := c.listings.Do(ctx, job.Platform.String()+" "+name, func() ([]version.Version, error) {
		listing, err := c.run(ctx, job.Platform, "search", onlyCondaForge, condaForge, "--json", name)
		if err != nil {
			return nil, err
		}
		return parseCondaSearch(listing, name)
	})
	return slices.Clone(releases), err
}

func (c conda) Offers(ctx context.Context, job source.Job) error { return source.Lists(ctx, c, job) }

// parseCondaSearch reads mamba's {"result": {"pkgs": [...]}} and conda's {"NAME": [...]}.
func parseCondaSearch(listing []byte, name string) ([]version.Version, error) {
	type build struct{ Name, Version string }
	var top map[string]json.RawMessage
	var result struct{ Pkgs []build }
	err := json.Unmarshal(listing, &top)
	if byConda, found := top[name]; found {
		err = json.Unmarshal(byConda, &result.Pkgs)
	} else if err == nil {
		err = json.Unmarshal(top["result"], &result)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the search result for %s: %w", name, err)
	}
	var versions []string
	for _, found := range result.Pkgs {
		if found.Name == name {
			versions = append(versions, found.Version)
		}
	}
	return version.ParseReleases(versions), nil
}

func (c conda) Fetch(ctx context.Context, job source.Job) (string, error) {
	name := job.Program.Conda
	if name == "" {
		return "", source.NotCarried
	}
	job.Report("searching conda-forge")
	if err := c.Offers(ctx, job); err != nil {
		return "", err
	}
	job.Report("installing " + name)
	defer c.dropDownloads(name + "-" + job.Version.String())
	prefix, spec := filepath.Join(job.Scratch, "env"), name+"=="+job.Version.String()
	// The client lists each environment in the user's home folder until it is removed.
	defer func() {
		_, _ = c.run(context.WithoutCancel(ctx), job.Platform, "env", "remove", "--yes", "--prefix", prefix)
	}()
	if _, err := c.run(ctx, job.Platform, "create", onlyCondaForge, condaForge, "--yes", "--quiet", "--no-deps", "--prefix", prefix, spec); err != nil {
		if condaRefusal.MatchString(err.Error()) {
			err = fmt.Errorf("%w: %w", source.ErrRefused, err)
		}
		return "", err
	}
	for _, binary := range job.Program.Executables {
		// A provider lies in plugins/, as in a Terraform mirror.
		installed := files.Glob(prefix, "plugins/*/*/*/*/*/"+binary+"*", "bin/"+binary, "bin/"+binary+"_v*")
		if installed == nil {
			return "", fmt.Errorf("the package holds no %s", binary)
		}
		if err := files.Copy(cache.BinaryPath(job.Dir, binary), filepath.Join(prefix, installed[0])); err != nil {
			return "", err
		}
	}
	return "conda-forge/" + spec, nil
}

// dropDownloads frees the client's copies, which would triple the size of the cache.
func (c conda) dropDownloads(nameAndVersion string) {
	for _, match := range files.Glob(c.packageCache(), nameAndVersion+"-*", "*/*/*/*/"+nameAndVersion+"-*") {
		_ = os.RemoveAll(filepath.Join(c.packageCache(), match))
	}
}
