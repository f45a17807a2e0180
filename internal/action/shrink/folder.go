package shrink

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
)

// Folder holds the best draft so far.
type Folder struct {
	Dir     string
	written map[string][]byte
}

// Save writes scenario.yaml after the files that it names, and only then removes those that it no longer does.
func (f *Folder) Save(draft Draft) error {
	s, err := draft.Scenario()
	if err != nil {
		return err
	}
	files := s.Files()
	names := append(slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return name == scenario.FileName }), scenario.FileName)
	if err := f.checkUntouched(slices.AppendSeq(slices.Clone(names), maps.Keys(f.written))); err != nil {
		return err
	}
	for _, name := range names {
		file := filepath.Join(f.Dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), atomicfile.Write(file, files[name]))
	}
	for name := range f.written {
		if !slices.Contains(names, name) {
			err = errors.Join(err, os.Remove(filepath.Join(f.Dir, name)))
		}
	}
	f.written = maps.Clone(files)
	return err
}

// checkUntouched fails if someone has added or edited one of these files since the last Save.
func (f *Folder) checkUntouched(names []string) error {
	for _, name := range names {
		file := filepath.Join(f.Dir, name)
		content, err := os.ReadFile(file)
		if last, written := f.written[name]; !errors.Is(err, fs.ErrNotExist) && (!written || !bytes.Equal(content, last)) {
			return fmt.Errorf("%s has been changed while shrink ran, so the search stops here; shrink that folder to go on", file)
		}
	}
	return nil
}
