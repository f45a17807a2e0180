package main

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/progress"
)

// runView turns a run's events into progress lines.
type runView struct {
	display *progress.Display
	// labels name each cell by its scenario, its variant, and the versions that differ within the plan.
	labels map[string]string
	ended  int
	kept   string
}

func newRunView(plan *harness.Plan) *runView {
	view := &runView{display: progress.New(os.Stderr), labels: map[string]string{}}
	first, varies := map[string]string{}, map[string]bool{}
	for _, cell := range plan.Cells() {
		for axis, release := range cell.Versions {
			if first[axis] == "" {
				first[axis] = release
			}
			varies[axis] = varies[axis] || first[axis] != release || axis == "opentofu"
		}
	}
	for _, cell := range plan.Cells() {
		label := cell.Scenario + "/" + cell.Variant
		for _, axis := range slices.Sorted(maps.Keys(cell.Versions)) {
			if varies[axis] {
				label += " " + axis + "=" + cell.Versions[axis]
			}
		}
		view.labels[cell.ID] = label
	}
	return view
}

func (v *runView) show(event harness.Event) {
	label, isCell := v.labels[event.Task]
	if !isCell {
		label = event.Task
	}
	switch {
	case event.Cell != nil:
		v.ended++
		v.display.Finish(event.Task, fmt.Sprintf("[%d/%d] %s: %s, %.0fs", v.ended, len(v.labels), label, event.Status, event.Cell.Seconds))
	case event.Done:
		v.display.Finish(event.Task, label+": "+event.Status)
	default:
		v.display.Update(event.Task, label, event.Status)
	}
	if event.Kubeconfig != "" {
		v.kept += fmt.Sprintf("  %s\n    export KUBECONFIG=%q\n", label, event.Kubeconfig)
	}
}
