package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/kuberepro/kuberepro/reports"
)

const (
	cellsFolder    = "cells"
	previousFolder = "previous"
)

// runFiles is everything that a run writes into its folder.
var runFiles = []string{cellsFolder, "junit.xml", "matrix.md", "results.json"}

// output is the folder of a run, held against other runs.
type output struct {
	dir  string
	lock *flock.Flock
}

// openOutput returns the results that are already in the folder, if any.
func openOutput(dir string) (*output, *reports.Results, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(absolute, 0o755)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("--out: %w", err)
	}
	out := &output{dir: absolute, lock: flock.New(absolute, flock.SetFlag(os.O_RDONLY))}
	if locked, err := out.lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("--out: %w", err)
	} else if !locked {
		return nil, nil, fmt.Errorf("another run is writing to %s; wait for it, or choose another --out", dir)
	}
	earlier, err := reports.Read(dir)
	if err == nil {
		return out, &earlier, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = checkUnclaimed(dir)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%w; move it away, or choose another --out", err), out.lock.Close())
	}
	return out, nil, nil
}

func checkUnclaimed(dir string) error {
	for _, name := range runFiles {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s would be overwritten, and no kuberepro run made it", filepath.Join(dir, name))
		}
	}
	return nil
}

// setAside moves the earlier run to previous/, in place of the one before it.
func (o *output) setAside() error {
	previous := filepath.Join(o.dir, previousFolder)
	if info, err := os.Lstat(previous); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a plain folder; move it away, or choose another --out", previous)
	}
	if _, err := reports.Read(previous); err != nil {
		if err := checkUnclaimed(previous); err != nil {
			return fmt.Errorf("%w; move it away, or choose another --out", err)
		}
	}
	if err := os.MkdirAll(previous, 0o755); err != nil {
		return err
	}
	for _, name := range runFiles {
		if err := os.RemoveAll(filepath.Join(previous, name)); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(o.dir, name), filepath.Join(previous, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (o *output) cellDir(id string) string { return filepath.Join(o.dir, cellsFolder, id) }

// resumable returns the earlier cells that ran to their end. An inconclusive one is among them: nothing is retried into a pass.
func resumable(earlier []reports.Cell, plan *Plan) (map[string]reports.Cell, error) {
	digests := map[string]string{}
	for _, planned := range plan.cells {
		digests[planned.ID] = planned.ScenarioDigest
	}
	finished := map[string]reports.Cell{}
	for _, cell := range earlier {
		switch digest, planned := digests[cell.ID]; {
		case !planned:
			return nil, fmt.Errorf("--resume: the earlier run holds %s, which is not selected now; give the same selection, or drop --resume", cell.ID)
		case digest != cell.ScenarioDigest:
			return nil, fmt.Errorf("--resume: %s has changed since the earlier run; drop --resume", cell.Scenario)
		case slices.Contains([]reports.Outcome{reports.Reproduced, reports.Absent, reports.Inconclusive}, cell.Outcome):
			if _, controlFinished := finished[cell.Control]; cell.Control == "" || controlFinished {
				finished[cell.ID] = cell
			}
		}
	}
	return finished, nil
}
