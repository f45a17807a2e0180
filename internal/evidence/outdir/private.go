package outdir

import (
	"cmp"
	"io/fs"
	"os"
)

// BeginCell clears a cell's folder, and closes it to other users before any evidence is written there.
func (f *Folder) BeginCell(id string) error {
	if err := f.ClearCell(id); err != nil {
		return err
	}
	return f.makeCellDir(id, 0o700)
}

func (f *Folder) makeCellDir(id string, mode fs.FileMode) error {
	return cmp.Or(os.MkdirAll(f.path(top, cellsFolder), 0o755), os.MkdirAll(f.CellDir(id), mode), os.Chmod(f.CellDir(id), mode))
}

// makePrivate closes a cell's files to other users too, so that a copy of one stays private.
func (f *Folder) makePrivate(id string, files digests) {
	for name := range files {
		if info, err := os.Lstat(f.path(id, name)); err == nil {
			_ = os.Chmod(f.path(id, name), info.Mode()&0o700) // A container engine may own a log, which the folder then guards.
		}
	}
}
