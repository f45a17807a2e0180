package run

import (
	"context"
	"os"
	"path/filepath"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/reports"
)

// prepareFolder resumes the run that is in the folder or moves it aside, and writes the first results.
func (r *Runner) prepareFolder() error {
	r.out.OnKeep = func(from, to string) {
		r.progress(Event{Task: from, Status: "kuberepro did not write this as it is, so it is kept as " + to, Done: true})
	}
	earlier, err := r.out.Results()
	if err == nil {
		err = r.out.Check(outdir.Reports(reports.Results{Requirements: r.plan.Requirements})...)
	}
	switch {
	case err != nil || earlier == nil:
	case r.options.Resume:
		err = r.resume(earlier)
	case len(earlier.Cells) > 0:
		err = r.out.SetAside()
	default:
		err = r.out.Clear()
	}
	if err != nil {
		return err
	}
	return r.Results().Write(r.out.Dir)
}

// publish writes the page, and a bundle for each verdict that was not expected.
func (r *Runner) publish(results reports.Results) error {
	run := publish.In(r.out.Dir, results)
	cleaner, err := run.NewCleaner(publish.Redaction{}, false)
	if err == nil {
		err = r.out.Update(outdir.Reports(results), func() error { return run.WritePage(r.out.Dir, cleaner) })
	}
	for _, cell := range results.Cells {
		file := filepath.Join(r.out.CellDir(cell.ID), bundle.FileInCell)
		if _, missing := os.Lstat(file); err == nil && cell.Status == reports.Fail && cell.HasVerdict() && missing != nil {
			_, err = bundle.Write(context.Background(), file, publish.In(r.out.Dir, bundle.Only(results, cell.ID)), bundle.Options{Lint: library.Mistakes})
		}
	}
	return err
}
