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

// RecordCell records the files that a cell has written since BeginCell. It also closes each to other users, so that a copy stays private.
func (f *Folder) RecordCell(id string) error {
	files := digestFiles(f.Dir, id)
	for name := range files {
		if info, err := os.Lstat(f.path(id, name)); err == nil {
			_ = os.Chmod(f.path(id, name), info.Mode()&0o700) // A container engine may own a log, which the folder's mode then protects.
		}
	}
	return f.addToRecord(map[string]digests{id: files})
}

// ClearCell deletes a cell's earlier evidence. A user's file that has the name of evidence moves to kept/, and other files stay.
func (f *Folder) ClearCell(id string) error {
	if err := f.checkPlainFolder(cellsFolder); err != nil {
		return err
	}
	if err := f.remove(id, f.own(id)); err != nil {
		return err
	}
	return f.moveUserFiles(id)
}

// moveUserFiles moves to kept/ whatever is left under a name that the cell will write.
func (f *Folder) moveUserFiles(id string) error {
	if dir := f.CellDir(id); exists(dir) && !isPlainFolder(dir) {
		return f.keep(id, dir)
	}
	// A cell that failed at once leaves these with no file in them.
	dropIfEmpty(f.path(id, logsFolder))
	dropIfEmpty(f.path(id, "objects"))
	return f.keep(id, existing(f.CellDir(id), evidenceNames)...)
}

// CellDir is the folder of a cell's evidence.
func (f *Folder) CellDir(id string) string { return f.path(id, "") }
