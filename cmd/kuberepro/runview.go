package main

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

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/progress"
	"github.com/kuberepro/kuberepro/reports"
)

// runView turns a run's events into progress lines.
type runView struct {
	display *progress.Display
	// labels name each cell by its scenario, its variant, and the versions that differ within the plan.
	labels map[string]string
	// ended holds IDs, since a control that moves to kind ends twice.
	ended map[string]bool
	kept  string
	// out is the folder for results.
	out string
	// ran counts the cells that took any time since firstStart, and left those that still will.
	ran, left  int
	firstStart time.Time
	// obtaining holds the programs that are being fetched or compiled. Meanwhile the rate of cells says nothing.
	obtaining map[string]bool
}

func newRunView(p *plan.Plan) *runView {
	view := &runView{display: progress.New(os.Stderr), labels: map[string]string{}, ended: map[string]bool{}, obtaining: map[string]bool{}}
	first, varies := map[string]string{}, map[string]bool{}
	for _, cell := range p.Listing() {
		for axis, release := range cell.Versions {
			if first[axis] == "" {
				first[axis] = release
			}
			varies[axis] = varies[axis] || first[axis] != release || program.BuiltIn().Place(axis) != axis
		}
	}
	for _, cell := range p.Listing() {
		label := cell.Scenario + "/" + cell.Variant
		for _, axis := range slices.Sorted(maps.Keys(cell.Versions)) {
			if varies[axis] {
				label += " " + axis + "=" + cell.Versions[axis]
			}
		}
		view.labels[cell.ID] = label
		if cell.Outcome != reports.Skipped {
			view.left++
		}
	}
	return view
}

func (v *runView) show(event run.Event) {
	label, isCell := v.labels[strings.TrimSuffix(event.Task, plan.KindControl(""))]
	if !isCell {
		label = event.Task
		v.follow(event)
	}
	switch {
	case event.Cell != nil && event.Cell.Reason == run.ErrInterrupted.Error():
		v.display.Finish(event.Task, label+": stopped")
	case event.Cell != nil:
		v.ended[event.Task] = true
		v.display.Finish(event.Task, fmt.Sprintf("[%d/%d] %s: %s, %.0fs%s", len(v.ended), max(len(v.ended), len(v.labels)), label, event.Cell.Label(), event.Cell.Seconds, v.estimate(*event.Cell)))
	case event.Done:
		v.display.Finish(event.Task, label+": "+event.Status)
	default:
		if isCell && v.firstStart.IsZero() {
			v.firstStart = time.Now()
		}
		v.display.Update(event.Task, label, event.Status)
	}
	if event.Kubeconfig != "" {
		v.kept += fmt.Sprintf("  %s\n    export KUBECONFIG=%q\n    # logs: %s\n", label, event.Kubeconfig, filepath.Join(v.out, "cells", event.Task, "logs"))
	}
}

// follow notes a download or a build, and restarts the estimate of the time left.
func (v *runView) follow(event run.Event) {
	v.ran = 0
	v.firstStart = time.Time{}
	v.obtaining[event.Task] = true
	if event.Done {
		delete(v.obtaining, event.Task)
	}
}

// leastForEstimate is how many cells must end before the time left is estimated. The first ones start together.
const leastForEstimate = 4

func (v *runView) estimate(cell reports.Cell) string {
	if cell.Outcome != reports.Skipped {
		v.left--
	}
	if cell.Seconds > 0 {
		v.ran++
	}
	if v.ran < leastForEstimate || len(v.obtaining) > 0 || v.firstStart.IsZero() || v.left <= 0 {
		return ""
	}
	return fmt.Sprintf("; about %s left", (time.Since(v.firstStart)*time.Duration(v.left)/time.Duration(v.ran)).Round(5*time.Second)+5*time.Second)
}

// quietRun runs plans of one cell, and shows progress but no matrix.
func quietRun(ctx context.Context) func(*plan.Plan, string) (reports.Cell, error) {
	return func(p *plan.Plan, out string) (reports.Cell, error) {
		view := newRunView(p)
		defer view.display.Close()
		return run.One(ctx, p, run.Options{Out: out, Progress: view.show})
	}
}

// runQuietly shows progress but no matrix.
func runQuietly(ctx context.Context, p *plan.Plan, options run.Options) (reports.Results, error) {
	return runWith(ctx, p, options, nil)
}

func runWith(ctx context.Context, p *plan.Plan, options run.Options, standbys *run.Standbys) (reports.Results, error) {
	view := newRunView(p)
	defer view.display.Close()
	options.Progress = view.show
	runner, err := run.NewRunner(p, options)
	if err != nil {
		return reports.Results{}, err
	}
	runner.Standbys = standbys
	err = runner.Run(ctx)
	return runner.Results(), errors.Join(err, runner.Close(), context.Cause(ctx))
}
