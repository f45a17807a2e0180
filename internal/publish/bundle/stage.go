package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/reports"
)

const scenarioFolder = "scenario"

// stager copies cells into the folder that is packed, and notes what redaction did to their scenarios.
type stager struct {
	Options
	from, to publish.Run
	cleaner  publish.Cleaner
	record   *Record
	// checked has the digests of the scenarios that have been checked.
	checked map[string]bool
}

// changedFile is a file of a scenario before and after redaction.
type changedFile struct{ name, before, after string }

func (s *stager) copyCell(ctx context.Context, cell reports.Cell) error {
	dir := s.from.CellDir(cell.ID)
	var changed []changedFile
	err := redact.EachFile(dir, func(name string, content []byte) error {
		// The detail has been written already. What a control leaves for its variants holds digests, against which a password could be guessed.
		if err := ctx.Err(); err != nil || name == detail.FileName || name == outdir.ControlFile {
			return err
		}
		if !s.Redaction.Off && !outdir.IsEvidence(name) {
			s.record.Cautions = append(s.record.Cautions, "kuberepro did not write "+filepath.Join(dir, name)+", so it was left out")
			return nil
		}
		newName := name
		if !s.Redaction.Off {
			before := string(redact.Text(publish.WithoutState(name, content)))
			after := s.cleaner.CleanFile(dir, name, before)
			newName = s.cleaner.CleanName(name)
			if strings.HasPrefix(name, scenarioFolder+"/") && (after != before || newName != name) {
				changed = append(changed, changedFile{name, before, after})
			}
			content = []byte(after)
		}
		path := filepath.Join(s.to.CellDir(cell.ID), newName)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
	})
	if err == nil && len(changed) > 0 && !s.checked[cell.ScenarioDigest] {
		s.checked[cell.ScenarioDigest] = true
		s.checkScenario(cell, changed)
	}
	return err
}

func (s *stager) checkScenario(cell reports.Cell, changed []changedFile) {
	dir := s.from.CellDir(cell.ID)
	risks := lintCopy(s.Lint, filepath.Join(dir, scenarioFolder), filepath.Join(s.to.CellDir(cell.ID), scenarioFolder))
	for _, file := range changed {
		for _, risk := range s.cleaner.ReplayRisks(dir, file.name, file.before, file.after) {
			risks = append(risks, s.cleaner.CleanName(strings.TrimPrefix(file.name, scenarioFolder+"/"))+": "+risk)
		}
	}
	for _, other := range s.from.Results.Cells {
		renamed := s.cleaner.CleanName(other.Variant) != other.Variant || s.cleaner.CleanName(other.Symptom) != other.Symptom
		if other.ScenarioDigest == cell.ScenarioDigest && renamed {
			risks = append(risks, "the name of a variant or a symptom was replaced in its file")
		}
	}
	for _, risk := range slices.Compact(risks) {
		s.record.MayNotReplay = append(s.record.MayNotReplay, cell.Scenario+": "+risk)
	}
}

// Read takes the folder of a run, or of one of its cells.
func Read(dir string) (publish.Run, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return publish.Run{}, err
	}
	results, err := reports.Read(dir)
	if parent := filepath.Dir(absolute); errors.Is(err, fs.ErrNotExist) && filepath.Base(parent) == "cells" {
		dir = filepath.Dir(parent)
		results, err = reports.Read(dir)
		results = Only(results, filepath.Base(absolute))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; name the --out folder of a run", err)
	} else if err == nil && len(results.Cells) == 0 {
		err = fmt.Errorf("%s holds no such cell; see results.json for those that have ended", dir)
	}
	return publish.In(dir, results), err
}
