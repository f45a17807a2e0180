package probe

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

// This file takes a candidate to a clean cluster. Only what reproduces there, beside a healthy control, is a finding.

// confirming is how many candidates have clusters at once.
const confirming = 2

func (j *Job) findingOf(t trial, c *candidate) finding {
	f := finding{Name: c.name(j.search.spec.Programs[j.operator].Binary()), Title: c.title(t), Causes: c.causes, State: accepted}
	if c.crash.File != "" {
		f.Site = c.crash.Frame()
	}
	if !j.isAccepted(f.Name) {
		f.State, f.Why, f.Again = unconfirmed, "the probe ended before it had been confirmed", &t
	}
	return f
}

// startConfirming records a candidate, and runs its scenario in the background unless it has been accepted.
func (j *Job) startConfirming(ctx context.Context, t trial, c *candidate) {
	f := j.findingOf(t, c)
	if j.note(f); f.State == accepted {
		return
	}
	j.Progress("alarm: " + f.Title)
	files := c.files(f, j.operator, j.setUpOf(t), j.programsFrom(j.path(findingsFolder, f.Name)))
	j.confirmations.Go(func() {
		j.clusters <- struct{}{}
		defer func() { <-j.clusters }()
		if err := j.confirm(ctx, &f, files); ctx.Err() != nil && f.State != confirmed {
			return
		} else if err != nil {
			f.Why = err.Error()
		}
		j.note(f)
		j.Progress(f.State + ": " + f.Name)
	})
}

// setUpOf returns the steps that prepare took, as far as a trial needs them.
func (j *Job) setUpOf(t trial) (steps []step) {
	if t.Edits != nil && slices.ContainsFunc(j.search.baseline.events, func(event *timeline.Event) bool { return event.Resource == claims }) {
		steps = append(steps, growingVolumes)
	}
	if len(j.search.applyShared().objects) > 0 {
		steps = append(steps, j.search.applyShared(), settleFor(0))
	}
	return steps
}

// programsFrom returns the paths of the programs' definitions, relative to a folder.
func (j *Job) programsFrom(folder string) (programs []string) {
	from, _ := filepath.Abs(folder) // Planning has found the working folder.
	for _, file := range j.Programs {
		full, _ := filepath.Abs(file)
		relative, _ := filepath.Rel(from, full)
		programs = append(programs, relative)
	}
	return programs
}

// confirm runs the scenario of a finding, and updates the finding. It leaves Again set if the run gave no answer.
func (j *Job) confirm(ctx context.Context, f *finding, files map[string][]byte) error {
	folder, out := j.path(unconfirmedFolder, f.Name), j.path(runsFolder, f.Name)
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(filepath.Dir(folder), 0o700)); err != nil {
		return err
	}
	if err := importer.Save(folder, files); err != nil {
		return err
	}
	selection := j.Selection
	selection.Scenarios = []string{folder + "/"}
	p, err := plan.New(ctx, selection)
	if err != nil {
		return err
	}
	cell, err := run.One(ctx, p, run.Options{Out: out, Parallel: 2})
	if err != nil {
		return err
	}
	if cell.Outcome != reports.Error {
		f.Again = nil
	}
	if cell.Outcome != reports.Reproduced {
		reason, _, _ := strings.Cut(cell.Reason, "\n")
		return errors.New("on a clean cluster it was " + string(cell.Outcome) + ": " + reason)
	}
	f.State, f.Why = confirmed, ""
	return j.publish(context.WithoutCancel(ctx), f, cell)
}

// publish moves a confirmed scenario to findings/, and writes its README and its bundle.
func (j *Job) publish(ctx context.Context, f *finding, cell reports.Cell) error {
	folder := j.path(findingsFolder, f.Name)
	err := errors.Join(os.MkdirAll(filepath.Dir(folder), 0o700), os.MkdirAll(j.path(bundlesFolder), 0o755))
	if err == nil {
		err = os.Rename(j.path(unconfirmedFolder, f.Name), folder)
	}
	if err != nil {
		return err
	}
	text := "# " + f.Name + "\n\n" + printable.Markdown(f.Title) + ".\n\n" +
		"`kuberepro probe` found this, and confirmed it on a clean cluster. The control, which lacks the trigger, was healthy. This was seen:\n\n" +
		"> " + printable.Markdown(strings.ReplaceAll(cell.Reason, "\n", ". ")) + "\n\nThe page `../../" + runsFolder + "/" + f.Name + "/index.html` explains it with the timeline. These were simulated:\n\n"
	for _, name := range cell.StandIns {
		text += "- " + printable.Markdown(name) + "\n"
	}
	ran, err := bundle.Read(j.path(runsFolder, f.Name))
	if err == nil {
		_, err = bundle.Write(ctx, j.path(bundlesFolder, f.Name+".zip"), ran, bundle.Options{Lint: library.Mistakes})
	}
	return errors.Join(err, os.WriteFile(filepath.Join(folder, "README.md"), []byte(text), 0o644))
}
