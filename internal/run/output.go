package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/reports"
)

// output is the folder of a run, held against other runs.
type output struct {
	*outdir.Folder
	// release lets a signal end the process, which until then waits for the run to clean up.
	release func()
}

// openOutput returns the results that are already in the folder, if any. The run will write those that are planned.
func openOutput(dir string, planned reports.Results, progress func(Event)) (*output, *reports.Results, error) {
	release := interrupt.Hold()
	folder, err := outdir.Open(dir)
	if err != nil {
		release()
		return nil, nil, err
	}
	folder.OnKeep = func(from, to string) {
		progress(Event{Task: from, Status: "kuberepro did not write this as it is, so it is kept as " + to, Done: true})
	}
	out := &output{folder, release}
	earlier, err := folder.Results()
	if err == nil {
		err = folder.Check(outdir.Reports(planned)...)
	}
	if err != nil {
		return nil, nil, errors.Join(err, out.close())
	}
	return out, earlier, nil
}

func (o *output) close() error {
	defer o.release()
	return o.Close()
}

// runCell runs a cell in a folder that holds no earlier evidence, and records what it wrote there.
func (o *output) runCell(ctx context.Context, id string, spec cell.Spec, standbys *Standbys) cell.Result {
	if err := o.BeginCell(id); err != nil {
		return stoppedBy(fmt.Errorf("clearing the cell's folder failed: %w", err))
	}
	if standbys != nil {
		spec.Standby = standbys.take(spec)
	}
	result := cell.Run(ctx, spec)
	_ = o.RecordCell(id) // Without a record, files are told by their content, and those in doubt are kept.
	return result
}

// publish writes the page, and a bundle for each verdict that was not expected.
func (o *output) publish(results reports.Results) error {
	run := publish.In(o.Dir, results)
	cleaner, err := run.NewCleaner(publish.Redaction{}, false)
	if err == nil {
		err = o.Update(outdir.Reports(results), func() error { return run.WritePage(o.Dir, cleaner) })
	}
	for _, cell := range results.Cells {
		file := filepath.Join(o.CellDir(cell.ID), bundle.FileInCell)
		if _, missing := os.Lstat(file); err == nil && cell.Status == reports.Fail && cell.HasVerdict() && missing != nil {
			_, err = bundle.Write(context.Background(), file, publish.In(o.Dir, bundle.Only(results, cell.ID)), bundle.Options{Lint: library.Mistakes})
		}
	}
	return err
}
