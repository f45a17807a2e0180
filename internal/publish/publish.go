// Package publish makes what may leave the machine from folders of results: redacted reports, and the page.
package publish

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/publish/conformance"
	"github.com/kuberepro/kuberepro/internal/publish/history"
	"github.com/kuberepro/kuberepro/internal/publish/page"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/reports"
)

// Run is results, with the place of each cell's evidence.
type Run struct {
	Results reports.Results
	// CellDir returns the folder of a cell, which need not exist, or "" for a missing cell.
	CellDir func(id string) string
	// Past is what the page shows of earlier runs.
	Past map[string][]page.Night
	// Trimmed is what the page says of logs that were cut before it read them.
	Trimmed []string
}

// In describes results whose evidence is in one folder.
func In(dir string, results reports.Results) Run {
	return Run{Results: results, CellDir: func(id string) string { return filepath.Join(dir, "cells", id) }}
}

// pastLimit is how many runs the page shows of each cell.
const pastLimit = 30

// ShowPast has the page list each cell's outcome in the latest of these runs.
func (r *Run) ShowPast(runs []history.Run) {
	nights := map[string][]page.Night{}
	for _, run := range runs[max(0, len(runs)-pastLimit):] {
		for _, tally := range run.Cells {
			nights[tally.Key()] = append(nights[tally.Key()], page.Night{Date: run.Started.Format("2006-01-02 15:04"), Summary: tally.String()})
		}
	}
	r.Past = map[string][]page.Night{}
	for _, cell := range r.Results.Cells {
		r.Past[cell.ID] = nights[history.Place(cell).Key()]
	}
}

// WritePage writes the redacted page, and for a run of conform its report and badge.
func (r Run) WritePage(dir string, cleaner Cleaner) error {
	results := cleaner.Results(r.Results)
	if len(results.Requirements) > 0 {
		if err := conformance.Of(results).Write(dir); err != nil {
			return err
		}
	}
	return page.Page{Results: results, Past: r.Past, Trimmed: r.Trimmed, CellDir: r.CellDir, Cleaner: cleaner}.Write(dir)
}

// WriteReports fills an empty folder with every report, redacted, and enough of each cell for a page to be made again from there.
func (r Run) WriteReports(dir string, cleaner Cleaner) error {
	if _, err := r.WriteResults(dir, cleaner); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, outdir.MarkerFile), nil, 0o644), r.WritePage(dir, cleaner))
}

// WriteResults writes the redacted results and details with no page, and returns that copy.
func (r Run) WriteResults(dir string, cleaner Cleaner) (Run, error) {
	to := In(dir, cleaner.Results(r.Results))
	to.Past = r.Past
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return to, err
	}
	for _, cell := range r.Results.Cells {
		found, err := cleaner.Detail(r.CellDir(cell.ID))
		if found != nil {
			// Otherwise it could make the folder again after an interruption has removed it.
			release := interrupt.Hold()
			err = errors.Join(os.MkdirAll(to.CellDir(cell.ID), 0o755), found.Write(to.CellDir(cell.ID)))
			release()
		}
		if err != nil {
			return to, err
		}
	}
	return to, to.Results.Write(dir)
}

// WithoutState takes Terraform's state out of a JSON plan. Any other file is returned as it is.
func WithoutState(name string, content []byte) []byte {
	var plan map[string]json.RawMessage
	if isPlan, _ := filepath.Match("logs/terraform-plan-*.json", name); !isPlan || json.Unmarshal(content, &plan) != nil {
		return content
	}
	delete(plan, "prior_state")
	encoded, _ := json.Marshal(plan) // It was decoded from JSON.
	return encoded
}
