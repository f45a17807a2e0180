// Package checkout reads a source tree of the user's, and its history. It never writes there.
package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// hashLength is that of a commit's name in a version.
const hashLength = 12

// Unranked is a version that no table of known behaviour can name.
var Unranked = version.MustParse("0.0.0-00000000000000-0")

// Checkout is a folder as it is now, or as it was at a commit.
type Checkout struct {
	// Version is the latest release, -g and the commit, and -dirty if any file differs from that commit.
	Version version.Version
	// Release is the latest tag that the commit descends from, or Unranked. IsRelease is set if it is just that.
	Release   version.Version
	IsRelease bool

	dir string
	// commit is empty for the folder as it is.
	commit string
}

// Open takes PATH or PATH@REVISION.
func Open(ctx context.Context, written string) (*Checkout, error) {
	path, revision := written, ""
	if at := strings.LastIndex(written, "@"); at >= 0 && !files.IsDir(written) {
		path, revision = written[:at], written[at+1:]
	}
	if !files.IsDir(path) {
		return nil, fmt.Errorf("%q is not a folder; name the checkout, such as . for this one", path)
	}
	dir, err := filepath.Abs(path)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	c := &Checkout{dir: dir, Release: Unranked}
	commit, err := c.resolve(ctx, cmp.Or(revision, "HEAD"))
	switch {
	case err != nil && revision != "":
		return nil, err
	case err != nil:
		// With no commit, only its place tells it from another folder.
		c.Version, err = version.Parse(fmt.Sprintf("0.0.0-folder%.4x-dirty", sha256.Sum256([]byte(dir))))
		return c, err
	case revision != "":
		c.commit = commit
	}
	return c, c.name(ctx, commit)
}

func (c *Checkout) git(ctx context.Context, env []string, args ...string) (string, error) {
	// Without this, git status would refresh the index.
	output, err := process.Output(ctx, c.dir, append(env, "GIT_OPTIONAL_LOCKS=0"), "git", args...)
	return strings.TrimSpace(string(output)), err
}

func (c *Checkout) resolve(ctx context.Context, revision string) (commit string, err error) {
	commit, err = c.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("git knows no commit %q in %s; name a tag, a branch or a hash", revision, c.dir)
	}
	return commit, nil
}

func (c *Checkout) name(ctx context.Context, commit string) (err error) {
	base := "0.0.0"
	// It fails where there is no such tag.
	tag, _ := c.git(ctx, nil, "describe", "--tags", "--abbrev=0", "--match=v[0-9]*.*.*", "--match=[0-9]*.*.*", commit)
	if release, err := version.Parse(tag); err == nil && release.Exact() {
		base = release.String()
		tagged, _ := c.resolve(ctx, tag)
		c.Release = release
		c.IsRelease = tagged == commit
	}
	name := base + "-g" + commit[:hashLength]
	if c.commit == "" {
		dirty, err := c.isDirty(ctx)
		if err != nil {
			return err
		}
		if dirty {
			name += "-dirty"
			c.IsRelease = false
		}
	}
	c.Version, err = version.Parse(name)
	return err
}

// isDirty overlooks folders of results, or else a run from inside the checkout would change its name.
func (c *Checkout) isDirty(ctx context.Context) (bool, error) {
	changes, badStatus := c.git(ctx, nil, "status", "--porcelain", "--untracked-files=no")
	listed, badList := c.git(ctx, nil, "ls-files", "-z", "--others", "--exclude-standard", ":/")
	others := strings.FieldsFunc(listed, func(r rune) bool { return r == 0 })
	var results []string
	for _, name := range others {
		if folder, file := path.Split(name); (file == "results.json" || file == "probe.json") && folder != "" {
			results = append(results, folder)
		}
	}
	isNew := func(name string) bool {
		return !slices.ContainsFunc(results, func(folder string) bool { return strings.HasPrefix(name, folder) })
	}
	return changes != "" || slices.ContainsFunc(others, isNew), errors.Join(badStatus, badList)
}

// Origin names the checkout without its place on this machine.
func (c *Checkout) Origin() string { return "the checkout " + filepath.Base(c.dir) }

// Folder is where its files can change, or "" for those of a commit.
func (c *Checkout) Folder() string {
	if c.commit != "" {
		return ""
	}
	return c.dir
}

// Use shows the files. Those of a commit are in a temporary folder, which goes when it returns.
func (c *Checkout) Use(ctx context.Context, use func(dir string) error) error {
	if c.commit == "" {
		return use(c.dir)
	}
	temporary, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { _ = temporary.Remove() }()
	inside, badPrefix := c.git(ctx, nil, "rev-parse", "--show-prefix")
	top, badTop := c.git(ctx, nil, "rev-parse", "--show-toplevel")
	tree := filepath.Join(temporary.Path, "tree")
	// git archive would leave out what the project does not export.
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(temporary.Path, "index")}
	_, badTree := c.git(ctx, index, "-C", top, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "read-tree", c.commit)
	_, badFiles := c.git(ctx, index, "-C", top, "checkout-index", "--all", "--prefix="+tree+"/")
	if err := cmp.Or(badPrefix, badTop, badTree, badFiles); err != nil {
		return err
	}
	return use(filepath.Join(tree, inside))
}
