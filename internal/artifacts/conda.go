package artifacts

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/once"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const onlyCondaForge, condaForge = "--override-channels", "--channel=conda-forge"

var condaRefusal = regexp.MustCompile(`(?i)(\(|HTTP |status:? )(403|404|410)\b`)

// conda installs from conda-forge with the user's own client, and so through the user's mirrors.
type conda struct {
	dir string
	// listings holds each search, which takes the client seconds.
	listings *once.Map[[]version.Version]
}

func newConda(cacheDir string) conda {
	return conda{dir: filepath.Join(cacheDir, "conda"), listings: &once.Map[[]version.Version]{}}
}

func (conda) name() string { return "conda" }

// run keeps the client's index and downloads out of the user's own.
func (c conda) run(ctx context.Context, platform Platform, args ...string) ([]byte, error) {
	for _, client := range []string{"micromamba", "mamba", "conda"} {
		path, err := exec.LookPath(client)
		if err != nil {
			continue
		}
		unlock, err := lockFile(ctx, filepath.Join(c.dir, "client.lock"), func(string) {})
		if err != nil {
			return nil, err
		}
		defer unlock()
		env := []string{"CONDA_PKGS_DIRS=" + c.packageCache()}
		if platform != hostPlatform() {
			env = append(env, "CONDA_SUBDIR="+platform.condaSubdir())
		}
		return process.Output(ctx, c.dir, env, path, args...)
	}
	return nil, idle("none of micromamba, mamba and conda is on the PATH")
}

func (c conda) packageCache() string { return filepath.Join(c.dir, "pkgs") }

func (c conda) releases(ctx context.Context, platform Platform, definition *program.Definition, _ version.Version) ([]version.Version, error) {
	name := definition.Conda
	if name == "" {
		return nil, errNotCarried
	}
	releases, err := c.listings.Do(ctx, platform.String()+" "+name, func() ([]version.Version, error) {
		listing, err := c.run(ctx, platform, "search", onlyCondaForge, condaForge, "--json", name)
		if err != nil {
			return nil, err
		}
		return parseCondaSearch(listing, name)
	})
	return slices.Clone(releases), err
}

func (c conda) offers(ctx context.Context, job job) error {
	releases, err := c.releases(ctx, job.platform, job.program, job.version)
	if err == nil && !slices.Contains(releases, job.version) {
		return notListed(job.version, releases)
	}
	return err
}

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

func (c conda) fetch(ctx context.Context, job job) (string, error) {
	name := job.program.Conda
	if name == "" {
		return "", errNotCarried
	}
	job.report("searching conda-forge")
	if err := c.offers(ctx, job); err != nil {
		return "", err
	}
	job.report("installing " + name)
	defer c.dropDownloads(name + "-" + job.version.String())
	prefix, spec := filepath.Join(job.scratch, "env"), name+"=="+job.version.String()
	// The client lists each environment in the user's home folder until it is removed.
	defer func() {
		_, _ = c.run(context.WithoutCancel(ctx), job.platform, "env", "remove", "--yes", "--prefix", prefix)
	}()
	if _, err := c.run(ctx, job.platform, "create", onlyCondaForge, condaForge, "--yes", "--quiet", "--no-deps", "--prefix", prefix, spec); err != nil {
		if condaRefusal.MatchString(err.Error()) {
			err = fmt.Errorf("%w: %w", errRefused, err)
		}
		return "", err
	}
	for _, binary := range job.program.Executables {
		installed, err := findInPrefix(prefix, binary)
		if err == nil {
			err = copyFile(binaryPath(job.dir, binary), installed)
		}
		if err != nil {
			return "", err
		}
	}
	return "conda-forge/" + spec, nil
}

// findInPrefix also looks in plugins/, where a provider is laid out as a Terraform mirror.
func findInPrefix(prefix, binary string) (string, error) {
	for _, pattern := range []string{"plugins/*/*/*/*/*/" + binary + "*", "bin/" + binary, "bin/" + binary + "_v*"} {
		if matches, _ := fs.Glob(os.DirFS(prefix), pattern); len(matches) > 0 {
			return filepath.Join(prefix, matches[0]), nil
		}
	}
	return "", fmt.Errorf("the package holds no %s", binary)
}

// dropDownloads frees the client's copies, which would triple the size of the cache.
func (c conda) dropDownloads(nameAndVersion string) {
	for _, pattern := range []string{"", "*/*/*/*/"} {
		matches, _ := fs.Glob(os.DirFS(c.packageCache()), pattern+nameAndVersion+"-*")
		for _, match := range matches {
			_ = os.RemoveAll(filepath.Join(c.packageCache(), match))
		}
	}
}
