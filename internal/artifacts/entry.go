package artifacts

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	formatVersion = 1
	recordName    = "entry.json"
)

var errNewerFormat = errors.New("it was written by a newer kuberepro; upgrade, or set KUBEREPRO_CACHE to another folder")

// Entry is one version of one program in the store.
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

	Dir string `json:"-"`
}

// Binaries maps the name of each executable to its path.
func (e Entry) Binaries() map[string]string {
	paths := map[string]string{}
	if e.Dir == "" {
		return paths
	}
	files, _ := os.ReadDir(binaryPath(e.Dir, "")) // An entry of charts has none.
	for _, file := range files {
		paths[file.Name()] = binaryPath(e.Dir, file.Name())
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
	if now, err := readEntry(e.Dir); err != nil || now.Digest != e.Digest {
		return fmt.Errorf("%s %s was replaced in the cache during this run, so it is not known which build ran; run again", e.Name, e.Version)
	}
	return nil
}

// Artifact describes the entry for results.
func (e Entry) Artifact() reports.Artifact {
	return reports.Artifact{Name: e.Name, Version: e.Version, Source: e.Source, Origin: e.Origin, Digest: e.Digest, Checked: e.Checked}
}

// Artifacts describes entries.
func Artifacts(entries []Entry) []reports.Artifact {
	described := make([]reports.Artifact, len(entries))
	for i, entry := range entries {
		described[i] = entry.Artifact()
	}
	return described
}

// Chart is the folder of a Helm chart.
func (e Entry) Chart(name string) string { return chartPath(e.Dir, name) }

// CRDs is a folder of manifests that are installed before the charts. Most programs have none.
func (e Entry) CRDs() string { return crdsPath(e.Dir) }

// Image is the archive of the image that the program came as, or "".
func (e Entry) Image() string { return ifExists(imagePath(e.Dir)) }

func imagePath(dir string) string        { return filepath.Join(dir, "image.tar") }
func crdsPath(dir string) string         { return filepath.Join(dir, "crds") }
func binaryPath(dir, name string) string { return filepath.Join(dir, "bin", name) }
func chartPath(dir, name string) string  { return filepath.Join(dir, "charts", name) }

func readEntry(dir string) (Entry, error) {
	entry := Entry{Dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, recordName))
	if err != nil {
		return entry, err
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return entry, fmt.Errorf("%s: %w", filepath.Join(dir, recordName), err)
	}
	if entry.FormatVersion > formatVersion {
		return entry, fmt.Errorf("%s: %w", dir, errNewerFormat)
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
	digest, err := digestOf(e.Dir)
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

func (e Entry) verify() error {
	digest, err := digestOf(e.Dir)
	if err == nil && digest != e.Digest {
		err = fmt.Errorf("the files in %s do not match their recorded digest", e.Dir)
	}
	return err
}

// digestOf hashes several files at once, since every run waits for it.
func digestOf(dir string) (string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, item fs.DirEntry, err error) error {
		if err == nil && !item.IsDir() && path != recordName {
			paths = append(paths, path)
		}
		return err
	})
	lines := make([]string, len(paths))
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		hashing.Go(func() error {
			sum, err := knownSHA256(filepath.Join(dir, path))
			lines[i] = sum + "  " + path + "\n"
			return err
		})
	}
	err = cmp.Or(hashing.Wait(), err)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(lines, "")))), err
}

func fileSHA256(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func copyFile(to, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return writeFile(to, file)
}

// copyCRDs takes a file, or the manifests directly inside a folder.
func copyCRDs(dir, from string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return copyFile(filepath.Join(crdsPath(dir), "crds.yaml"), from)
	}
	names, _ := fs.Glob(os.DirFS(from), "*.y*ml") // The pattern is valid.
	if len(names) == 0 {
		return fmt.Errorf("%s holds no YAML file", from)
	}
	for _, name := range names {
		if err := copyFile(filepath.Join(crdsPath(dir), name), filepath.Join(from, name)); err != nil {
			return err
		}
	}
	return nil
}

// UnnamedChart is the folder of the one chart of an operator that may come as manifests too, or "".
func (e Entry) UnnamedChart() string { return ifExists(e.Chart(program.Unnamed)) }

// Manifests is the file of an operator's plain manifests, or "".
func (e Entry) Manifests() string { return ifExists(manifestsPath(e.Dir)) }

func manifestsPath(dir string) string { return filepath.Join(dir, "manifests.yaml") }

func ifExists(path string) string {
	if !exists(path) {
		return ""
	}
	return path
}
