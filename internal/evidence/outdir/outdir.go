// Package outdir holds a folder of results against other processes, and deletes or replaces in it only what kuberepro wrote.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/reports"
)

// Folder is a locked folder of results. The methods for cells may be called concurrently, for different cells.
type Folder struct {
	// Dir is absolute.
	Dir string
	// OnKeep, if set, is told of each file of someone else's that had to make way.
	OnKeep func(from, to string)

	// label is how the user named the folder.
	label string
	lock  *Lock
	// results is nil if there are none, or if reading them gave unreadable.
	results    *reports.Results
	unreadable error
	cells      map[string]reports.Cell

	mu sync.Mutex
	// recorded maps the ID of a cell, or top, to its latest line in the record.
	recorded map[string]digests
}

// Open makes the folder if need be, and locks it before it reads anything.
func Open(dir string) (*Folder, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(absolute, 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	f := &Folder{Dir: absolute, label: dir}
	f.lock, err = TryLock(dir)
	if err != nil {
		return nil, err
	}
	f.recorded, err = readRecord(filepath.Join(dir, recordFile))
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.readResults()
	f.removeLeftovers()
	return f, nil
}

// removeLeftovers removes the half-written files of a process that was killed while it held the folder.
func (f *Folder) removeLeftovers() {
	atomicfile.RemoveLeftovers(f.Dir, append([]string{recordFile, holderFile}, topFiles...))
	for _, id := range parts(f.Dir) {
		if id != top && isPlainFolder(f.path(top, cellsFolder)) && isPlainFolder(f.CellDir(id)) {
			atomicfile.RemoveLeftovers(f.CellDir(id), evidenceNames)
		}
	}
	stages, _ := fs.Glob(os.DirFS(f.Dir), stagePrefix+"[0-9]*") // The pattern is valid.
	for _, stage := range stages {
		_ = os.RemoveAll(f.path(top, stage)) // It holds only reports, which can be made again.
	}
}

// Close releases the folder.
func (f *Folder) Close() error { return f.lock.Close() }

// Results returns what the folder held when it was opened, or nil if it held none.
func (f *Folder) Results() (*reports.Results, error) { return f.results, f.unreadable }

func (f *Folder) readResults() {
	f.results, f.unreadable = nil, nil
	f.cells = map[string]reports.Cell{}
	if !isPlainFile(f.path(top, resultsFile)) {
		return
	}
	results, err := reports.Read(f.Dir)
	if err != nil {
		f.unreadable = fmt.Errorf("%w; %s", err, adviceToMove)
		return
	}
	f.results = &results
	for _, pending := range results.Pending {
		f.cells[pending.ID] = pending.Cell()
	}
	for _, cell := range results.Cells {
		f.cells[cell.ID] = cell
	}
}

// adviceToMove ends each error about a file that is in the way.
const adviceToMove = "move it away, or choose another --out"

// Check fails if writing cells, or these reports, would harm something that kuberepro did not write.
func (f *Folder) Check(names ...string) error {
	return f.check(f.own(top), names)
}

func (f *Folder) check(own digests, names []string) error {
	for _, name := range names {
		if _, ours := own[name]; ours || !exists(f.path(top, name)) {
			continue
		}
		if _, written := f.record(top)[name]; written {
			return fmt.Errorf("%s would be overwritten, and it has been changed since kuberepro wrote it; %s", filepath.Join(f.label, name), adviceToMove)
		}
		return fmt.Errorf("%s would be overwritten, and no kuberepro run made it; %s", filepath.Join(f.label, name), adviceToMove)
	}
	if f.results == nil && exists(f.path(top, cellsFolder)) {
		return fmt.Errorf("%s would be overwritten, and no kuberepro run made it; %s", filepath.Join(f.label, cellsFolder), adviceToMove)
	}
	return f.checkPlainFolder(cellsFolder)
}

// CheckNoRun fails if the folder holds a run, which reports must not replace since it cannot be made again.
func (f *Folder) CheckNoRun() error {
	logs, _ := fs.Glob(os.DirFS(f.Dir), cellsFolder+"/*/"+logsFolder) // The pattern is valid.
	if f.results != nil && (len(logs) > 0 || !exists(f.path(top, MarkerFile))) {
		return fmt.Errorf("%s would be overwritten, and `kuberepro report` did not make it; choose another --out", filepath.Join(f.label, resultsFile))
	}
	return nil
}

// checkPlainFolder fails if name exists and is not a real folder, since a link could lead out of the results.
func (f *Folder) checkPlainFolder(name string) error {
	if path := f.path(top, name); exists(path) && !isPlainFolder(path) {
		return fmt.Errorf("%s is not a plain folder; %s", filepath.Join(f.label, name), adviceToMove)
	}
	return nil
}

// Update lets write replace these reports, unless Check fails, and records them.
func (f *Folder) Update(names []string, write func() error) error {
	f.readResults()
	own := f.own(top)
	if err := f.check(own, names); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	for _, name := range names {
		own[name] = digestOf(f.path(top, name))
	}
	return f.addToRecord(map[string]digests{top: own})
}

// path returns the place of a file of a cell, or of top.
func (f *Folder) path(part, name string) string { return pathIn(f.Dir, part, name) }

func pathIn(dir, part, name string) string {
	if part == top {
		return filepath.Join(dir, name)
	}
	return filepath.Join(dir, cellsFolder, part, name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func isPlainFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
