package cache

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	formatVersion = 1
	recordName    = "entry.json"
	inputsName    = "inputs"
)

// The sources of the user's own builds.
const (
	Imported     = "imported"
	FromCheckout = "checkout"
)

// ErrNewerFormat is the error for an entry that this release cannot read.
var ErrNewerFormat = errors.New("it was written by a newer kuberepro; upgrade, or set KUBEREPRO_CACHE to another folder")

// Entry is one version of a program, or one image, in the cache.
type Entry struct {
	FormatVersion int    `json:"formatVersion"`
	Name          string `json:"name"`
	Version       string `json:"version"`
	// Source is conda, upstream, gomod, imported or checkout.
	Source string `json:"source"`
	// Origin names the package, download or module.
	Origin string `json:"origin"`
	// Checked says how a download from upstream was checked.
	Checked string `json:"checked,omitempty"`
	// Digest covers the path and content of every file.
	Digest string `json:"digest"`
	// Declaration is the hash of the scenario's declaration, for the download of an axis that is not built in.
	Declaration string `json:"declaration,omitempty"`
	// Manifest is the digest by which a registry knows an image.
	Manifest string `json:"manifest,omitempty"`

	Dir string `json:"-"`
}

// Binaries maps the name of each executable to its path.
func (e Entry) Binaries() map[string]string {
	paths := map[string]string{}
	if e.Dir == "" {
		return paths
	}
	for _, name := range files.Glob(BinaryPath(e.Dir, ""), "*") {
		paths[name] = BinaryPath(e.Dir, name)
	}
	return paths
}

// Binary is the path of the first executable by name, which is usually the only one. It is "" if there is none.
func (e Entry) Binary() string {
	return cmp.Or(slices.Sorted(maps.Values(e.Binaries()))...)
}

// Executable is the path of one of several executables. An import goes by its program's name alone, so its only one may have any name.
func (e Entry) Executable(name string) string { return cmp.Or(e.Binaries()[name], e.Binary()) }

// IsOwn reports whether the entry is a build of the user's.
func (e Entry) IsOwn() bool { return e.Source == Imported || e.Source == FromCheckout }

// CheckUnchanged fails if the entry has been imported again or removed since it was read.
func (e Entry) CheckUnchanged() error {
	if e.Dir == "" {
		return nil
	}
	if now, err := Read(e.Dir); err != nil || now.Digest != e.Digest {
		return fmt.Errorf("%s %s was replaced in the cache during this run, so it is not known which build ran; run again", e.Name, e.Version)
	}
	return nil
}

// Artifact describes the entry for results.
func (e Entry) Artifact() reports.Artifact {
	return reports.Artifact{Name: e.Name, Version: e.Version, Source: e.Source, Origin: e.Origin, Digest: cmp.Or(e.Manifest, e.Digest), Checked: e.Checked}
}

// Chart is the folder of a Helm chart.
func (e Entry) Chart(name string) string { return ChartPath(e.Dir, name) }

// CRDs is a folder of manifests that are installed before the charts. Most programs have none.
func (e Entry) CRDs() string { return CRDPath(e.Dir, "") }

// Image is the archive of the image that the program came as, or "".
func (e Entry) Image() string { return ifExists(ImagePath(e.Dir)) }

// UnnamedChart is the folder of the one chart of an operator that may come as manifests too, or "".
func (e Entry) UnnamedChart() string { return ifExists(e.Chart(program.Unnamed)) }

// Manifests is the file of an operator's plain manifests, or "".
func (e Entry) Manifests() string { return ifExists(ManifestsPath(e.Dir)) }

// Inputs is a hash of what went into the build of a checkout. It is "" for any other entry.
func (e Entry) Inputs() string {
	hash, _ := os.ReadFile(InputsPath(e.Dir))
	return string(hash)
}

func ifExists(path string) string {
	if !files.Exists(path) {
		return ""
	}
	return path
}

// BinaryPath is where an entry's folder holds an executable.
func BinaryPath(dir, name string) string { return filepath.Join(dir, "bin", name) }

// ChartPath is where it holds a chart.
func ChartPath(dir, name string) string { return filepath.Join(dir, "charts", name) }

// CRDPath is where it holds a file of CRDs.
func CRDPath(dir, name string) string { return filepath.Join(dir, "crds", name) }

// ImagePath is where it holds the archive of the program's image.
func ImagePath(dir string) string { return filepath.Join(dir, "image.tar") }

// ManifestsPath is where it holds plain manifests.
func ManifestsPath(dir string) string { return filepath.Join(dir, "manifests.yaml") }

// InputsPath is where it holds the hash that Inputs returns.
func InputsPath(dir string) string { return filepath.Join(dir, inputsName) }

// Read reads the record of the entry in a folder.
func Read(dir string) (Entry, error) {
	entry := Entry{Dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, recordName))
	if err != nil {
		return entry, err
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return entry, fmt.Errorf("%s: %w", filepath.Join(dir, recordName), err)
	}
	if entry.FormatVersion > formatVersion {
		return entry, fmt.Errorf("%s: %w", dir, ErrNewerFormat)
	}
	return entry, nil
}

// seal makes the executables runnable and writes the record.
func (e *Entry) seal() error {
	for _, path := range e.Binaries() {
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
	}
	digest, err := Digest(e.Dir)
	if err != nil {
		return err
	}
	e.FormatVersion, e.Digest = formatVersion, digest
	record, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(e.Dir, recordName), append(record, '\n'), 0o644)
}

// ReadVerified reads the entry in a folder, and checks its files against its digest.
func ReadVerified(dir string) (Entry, error) {
	entry, err := Read(dir)
	if err != nil {
		return entry, err
	}
	digest, err := Digest(dir)
	if err == nil && digest != entry.Digest {
		err = fmt.Errorf("the files in %s do not match their recorded digest", dir)
	}
	return entry, err
}

// Digest hashes the paths and the content of an entry's files. It reads several at once, since every run waits for it.
func Digest(dir string) (string, error) {
	paths, err := files.Under(dir)
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == recordName })
	lines := make([]string, len(paths))
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		hashing.Go(func() error {
			sum, err := files.CachedSHA256(filepath.Join(dir, path))
			lines[i] = sum + "  " + path + "\n"
			return err
		})
	}
	err = cmp.Or(hashing.Wait(), err)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(lines, "")))), err
}
