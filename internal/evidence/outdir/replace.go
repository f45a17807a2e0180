package outdir

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/reports"
)

// remove deletes files of a cell, or of top.
func (f *Folder) remove(part string, files digests) error {
	for name := range files {
		if err := os.Remove(f.path(part, name)); err != nil {
			return err
		}
	}
	dropEmptyFolders(f.Dir, part, files)
	return nil
}

// dropEmptyFolders removes the folders of a cell in which these files were, unless they hold anything else.
func dropEmptyFolders(dir, part string, gone digests) {
	if part == top || len(gone) == 0 {
		return
	}
	// A cell makes these two before it has anything to put there.
	folders := []string{"", logsFolder, "objects"}
	for name := range gone {
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			folders = append(folders, parent)
		}
	}
	for _, folder := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(folders)))) {
		dropIfEmpty(pathIn(dir, part, folder))
	}
}

func dropIfEmpty(dir string) {
	if isPlainFolder(dir) {
		_ = os.Remove(dir) // It fails unless the folder is empty.
	}
}

func (f *Folder) allOwnedFiles() map[string]digests {
	all := map[string]digests{}
	for _, part := range parts(f.Dir) {
		if own := f.own(part); len(own) > 0 {
			all[part] = own
		}
	}
	return all
}

// Clear deletes all that kuberepro wrote, except previous/ and the results, which the caller is about to replace.
func (f *Folder) Clear() error {
	own := f.allOwnedFiles()
	delete(own[top], resultsFile)
	return f.removeAll(own)
}

func (f *Folder) removeAll(own map[string]digests) error {
	for part, files := range own {
		if err := f.remove(part, files); err != nil {
			return err
		}
	}
	dropIfEmpty(f.path(top, cellsFolder))
	return f.dropRecord()
}

// SetAside moves the run to previous/, in place of the one before it.
func (f *Folder) SetAside() (err error) {
	if err := f.checkPlainFolder(previousFolder); err != nil {
		return err
	}
	previous, err := Open(filepath.Join(f.label, previousFolder))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, previous.Close()) }()
	previous.OnKeep = f.OnKeep
	if err := previous.moveIn(f.Dir, f.allOwnedFiles()); err != nil {
		return err
	}
	return f.dropRecord()
}

// Replace lets write fill a hidden folder, and then puts that in place of all that kuberepro wrote.
// So a failure or an interruption leaves the old files whole, and write can still read them.
func (f *Folder) Replace(write func(dir string) error) (err error) {
	release := interrupt.Hold()
	stage, err := os.MkdirTemp(f.Dir, stagePrefix)
	if err != nil {
		release()
		return fmt.Errorf("--out: %w", err)
	}
	defer interrupt.RemoveOnAbandon(stage)()
	release()
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	if err := write(stage); err != nil {
		return err
	}
	written := map[string]digests{}
	for _, part := range parts(stage) {
		written[part] = digestFiles(stage, part)
	}
	return f.moveIn(stage, written)
}

// moveIn moves files here from another folder, in place of all that kuberepro wrote.
func (f *Folder) moveIn(from string, incoming map[string]digests) error {
	own := f.allOwnedFiles()
	if err := f.check(own[top], slices.Sorted(maps.Keys(incoming[top]))); err != nil {
		return err
	}
	defer interrupt.Hold()()
	// A reader sees the old report or the new one, and never none.
	maps.DeleteFunc(own[top], func(name, _ string) bool { return incoming[top][name] != "" })
	if err := f.removeAll(own); err != nil {
		return err
	}
	// Without the record, files that a crash leaves half moved would have no owner.
	if err := f.addToRecord(incoming); err != nil {
		return err
	}
	for _, part := range parts(from) {
		if err := f.movePartIn(from, part, incoming[part]); err != nil {
			return err
		}
	}
	dropIfEmpty(filepath.Join(from, cellsFolder))
	return nil
}

func (f *Folder) movePartIn(from, part string, files digests) error {
	names := slices.Sorted(maps.Keys(files))
	if part == top {
		names = slices.DeleteFunc(slices.Clone(topFiles), func(name string) bool { return files[name] == "" })
	} else if len(files) > 0 {
		// The folder keeps its mode, which guards raw evidence.
		info, err := os.Stat(pathIn(from, part, ""))
		if err != nil {
			return err
		}
		if err := f.moveUserFiles(part); err != nil {
			return err
		}
		if err := f.makeCellDir(part, info.Mode().Perm()); err != nil {
			return err
		}
	}
	for _, name := range names {
		to := f.path(part, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(pathIn(from, part, name), to)); err != nil {
			return err
		}
	}
	dropEmptyFolders(from, part, files)
	return nil
}

// keep moves files to a new folder in kept/, which nothing ever deletes.
func (f *Folder) keep(id string, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := f.checkPlainFolder(keptFolder); err != nil {
		return err
	}
	dir, err := moveToNewFolder(f.path(top, keptFolder), id+"-", paths)
	if err == nil && f.OnKeep != nil {
		for _, from := range paths {
			f.OnKeep(filepath.Join(f.label, from[len(f.Dir):]), filepath.Join(f.label, dir[len(f.Dir):], filepath.Base(from)))
		}
	}
	return err
}

// MoveAside moves the named entries of dir, which the user may have edited, to a new folder earlier-* in it.
// It returns that folder, or "" if none of them exists.
func MoveAside(dir string, names ...string) (string, error) {
	paths := existing(dir, names)
	if len(paths) == 0 {
		return "", nil
	}
	return moveToNewFolder(dir, "earlier-", paths)
}

// MakeRoom is MoveAside for a folder that a run will write to. It first checks that the run would be let in.
func MakeRoom(dir string, names ...string) (string, error) {
	folder, err := Open(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = folder.Close() }()
	if err := folder.Check(Reports(reports.Results{})...); err != nil {
		return "", err
	}
	return MoveAside(dir, names...)
}

// existing returns the paths of those names that are in dir.
func existing(dir string, names []string) (paths []string) {
	for _, name := range names {
		if path := filepath.Join(dir, name); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func moveToNewFolder(parent, prefix string, paths []string) (string, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	for _, path := range paths {
		err = errors.Join(err, os.Rename(path, filepath.Join(dir, filepath.Base(path))))
	}
	return dir, err
}
