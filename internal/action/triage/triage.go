// Package triage takes a pasted report to a verdict, a bundle and a reply.
package triage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/reports"
)

// What triage adds to a folder of results.
const (
	scenarioFolder = "scenario"
	shrunkFolder   = "shrunk"
	bisectFolder   = "bisect"
	bundleFile     = "bundle.zip"
	replyFile      = "reply.md"
)

// Job is the triage of one report.
type Job struct {
	// Report is a file, or "-" for standard input.
	Report, Out string
	// Selection holds the user's own choices, which go before the report's.
	Selection plan.Selection
	// Budget bounds what is started after the verdict.
	Budget time.Duration
	// Gate asks about whatever in the report could act outside a cell.
	Gate *trust.Gate
	// RunPlan runs a plan into a folder, Progress follows the trials of shrink, and Say receives each line of the answer.
	RunPlan  func(p *plan.Plan, out string) (reports.Results, error)
	Progress func(run.Event)
	Say      func(string)

	draft    *importer.Draft
	versions *chooser
	// written is scenario.yaml as triage last wrote it.
	written  []byte
	deadline time.Time
	// cellTime is how long the first cell took, by which the time of the rest is estimated.
	cellTime time.Duration
	// cells are the variants that have run, and findings the further sentences of the reply.
	cells    []reports.Cell
	findings []string
	// reproduced is set once the bug has been seen, and bundled while there is a bundle of it.
	reproduced, bundled bool
}

func (j *Job) path(name string) string { return filepath.Join(j.Out, name) }

func (j *Job) addFinding(format string, args ...any) {
	j.findings = append(j.findings, fmt.Sprintf(format, args...))
	j.Say(j.findings[len(j.findings)-1])
}

// Run returns no result only if the report could not be read. Otherwise it also writes a reply, however it ends.
func (j *Job) Run(ctx context.Context) (_ *Result, err error) {
	j.deadline = time.Now().Add(j.Budget)
	if err := j.read(); err != nil {
		return nil, plan.BadInput(err)
	}
	// After a signal the process waits for the reply.
	defer interrupt.Hold()()
	if j.draft.Unusable != nil {
		err = plan.BadInput(j.draft.Unusable)
	} else {
		err = j.triage(ctx)
	}
	answer := j.answer(err, ctx.Err() != nil)
	if !j.reproduced {
		j.Say(answer.summary)
	}
	if answer.symptom != "" {
		j.Say(fmt.Sprintf("If it is a bug, write confirmed: [%s] under draft in %s, and use kuberepro run.", answer.symptom, filepath.Join(j.path(scenarioFolder), scenario.FileName)))
	}
	j.Say(fmt.Sprintf("The scenario is in %s, and a reply to paste in %s.", j.path(scenarioFolder), j.path(replyFile)))
	return j.result(answer), errors.Join(err, atomicfile.Write(j.path(replyFile), []byte(j.reply(answer))))
}

func (j *Job) read() (err error) {
	name := strings.TrimSuffix(filepath.Base(j.Report), filepath.Ext(j.Report))
	j.draft, err = importer.Read(j.Report, importer.NameOf(name))
	if err != nil {
		return err
	}
	j.versions, err = newChooser(j.Selection, j.draft)
	if err == nil {
		err = j.saveDraft()
	}
	if err != nil {
		return err
	}
	for _, note := range j.draft.Notes {
		j.Say(note)
	}
	return nil
}

// saveDraft writes the scenario. What an earlier triage left, which the user may have edited, moves out of the way.
func (j *Job) saveDraft() error {
	earlier, err := outdir.MakeRoom(j.Out, scenarioFolder, shrunkFolder, bisectFolder, bundleFile, replyFile)
	if err != nil {
		return err
	}
	if earlier != "" {
		j.Say("What an earlier triage left is now in " + earlier + ".")
	}
	j.written = j.draft.Files[scenario.FileName]
	return importer.Save(j.path(scenarioFolder), j.draft.Files)
}

func (j *Job) selection(folder string, versions map[string][]string) plan.Selection {
	selection := j.Selection
	selection.Scenarios, selection.With = []string{j.path(folder) + "/"}, nil
	for _, axis := range slices.Sorted(maps.Keys(versions)) {
		if !j.versions.isBuilt(axis) {
			selection.With = append(selection.With, axis+"="+strings.Join(versions[axis], ","))
		}
	}
	return selection
}

// run returns the variants, without their controls.
func (j *Job) run(ctx context.Context, folder string, versions map[string][]string, out string) ([]reports.Cell, error) {
	p, err := plan.New(ctx, j.selection(folder, versions))
	if err != nil {
		return nil, plan.BadInput(err)
	}
	results, err := j.runPlan(p, out)
	return slices.DeleteFunc(results.Cells, reports.Cell.IsControl), err
}

func (j *Job) runPlan(p *plan.Plan, out string) (reports.Results, error) {
	j.Gate.Admit(p)
	return j.RunPlan(p, out)
}

// rewrite rewrites scenario.yaml with only one symptom, and as an ordinary scenario if known is given. It fails if someone has edited the file meanwhile.
func (j *Job) rewrite(symptom string, known map[string]string) error {
	file := filepath.Join(j.path(scenarioFolder), scenario.FileName)
	if now, err := os.ReadFile(file); err != nil || !slices.Equal(now, j.written) {
		return fmt.Errorf("%s has been changed while triage ran, so triage stops here; go on with `kuberepro run`", file)
	}
	var err error
	if j.written, err = j.draft.Only(symptom, known); err != nil {
		return err
	}
	return atomicfile.Write(file, j.written)
}

func (j *Job) hasTimeFor(cells int) bool {
	return time.Until(j.deadline) > time.Duration(cells)*j.cellTime
}
