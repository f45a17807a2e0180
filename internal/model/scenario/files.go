package scenario

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

const (
	maxFileBytes = 8 << 20
	maxFiles     = 2000
)

// folder reads a scenario's files and remembers them, so that an edit during a run cannot reach it.
type folder struct {
	files fs.FS
	// label is how messages name the folder.
	label string
	names []string
	read  map[string][]byte
}

// list adds the names of the files under root.
func (f *folder) list(root string) error {
	return fs.WalkDir(f.files, root, func(name string, item fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", f.label, err)
		case name != "." && item.IsDir() && (strings.HasPrefix(item.Name(), ".") || holdsResults(f.files, name)):
			return fs.SkipDir
		case item.IsDir() || strings.HasPrefix(item.Name(), ".") && item.Name() != ".helmignore":
			return nil
		case len(f.names) == maxFiles:
			return fmt.Errorf("%s holds over %d files; give the scenario a folder of its own", f.label, maxFiles)
		}
		f.names = append(f.names, name)
		return nil
	})
}

// holdsResults spots the output of a run that was started from inside the scenario's folder.
func holdsResults(files fs.FS, dir string) bool {
	_, err := fs.Stat(files, path.Join(dir, "results.json"))
	return err == nil
}

func (f *folder) display(name string) string { return filepath.Join(f.label, name) }

func (f *folder) content(name string) ([]byte, error) {
	if content, done := f.read[name]; done {
		return content, nil
	}
	info, err := fs.Stat(f.files, name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w; a scenario reads only files inside its folder", f.display(name), err)
	case !info.Mode().IsRegular(): // Opening a pipe would block for ever.
		return nil, fmt.Errorf("%s is not a plain file", f.display(name))
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is over the limit of %d MiB; split it", f.display(name), maxFileBytes>>20)
	}
	content, err := fs.ReadFile(f.files, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.display(name), err)
	}
	f.read[name] = content
	return content, nil
}

// find looks for a file in the preferred subfolder and then in the folder itself.
func (f *folder) find(at yamlfile.Place, preferred, name string) (found string, content []byte, err error) {
	if !filepath.IsLocal(name) {
		return "", nil, at.Errorf("%q is outside the scenario's folder; copy the file into it", name)
	}
	for _, candidate := range []string{path.Join(preferred, name), path.Clean(name)} {
		if slices.Contains(f.names, candidate) {
			content, err := f.content(candidate)
			return f.display(candidate), content, err
		}
	}
	return "", nil, at.Errorf("%w", suggest.Unknown("file", path.Join(preferred, name), f.names))
}

// under lists the files below a subfolder, by their paths from it.
func (f *folder) under(dir string) []string {
	prefix := strings.TrimPrefix(path.Clean(dir)+"/", "./")
	var names []string
	for _, name := range f.names {
		if rest, inside := strings.CutPrefix(name, prefix); inside {
			names = append(names, rest)
		}
	}
	return names
}

func (f *folder) digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f.read)) {
		_, _ = fmt.Fprintf(hash, "%x  %s\n", sha256.Sum256(f.read[name]), name)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
