package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish/history"
	"github.com/kuberepro/kuberepro/internal/publish/merge"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
	"github.com/kuberepro/kuberepro/reports"
)

// brokenKind is a fixture that has a node image unless it is given an error, and starts no cluster.
type brokenKind struct{ imageErr error }

func (brokenKind) Info() clusters.Info { return clusters.Info{Name: "kind", RunsContainers: true} }

func (brokenKind) Start(context.Context, clusters.Spec) (clusters.Cluster, error) {
	return nil, errors.New("the fixture starts nothing")
}

func (k brokenKind) NodeImage(context.Context, clusters.ImageRequest) (clusters.NodeImage, error) {
	return clusters.NodeImage{Name: "fixture"}, k.imageErr
}

// probed has a variant whose manifest shows that it needs a real node, and one that shares its control and does not.
func probed(t *testing.T, head string) string {
	t.Helper()
	upstreamtest.Today(t)
	dir := t.TempDir()
	for name, content := range map[string]string{
		"pod.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {priority: "${{ values.priority }}",
  containers: [{name: app, image: "example.invalid/app:1", readinessProbe: "${{ values.probe }}"}]}}`,
		"scenario.yaml": "apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: s\ntitle: t\n" + head + `
values: {probe: null, priority: 0}
variants: {probed: {values: {probe: {tcpSocket: {port: 1}}}}, plain: {values: {priority: 1}}}
control: {}
steps:
- apply: pod.yaml
- judge: {healthy: "object('Pod', 'web').status.phase == 'Running'", symptoms: {failed: "object('Pod', 'web').status.phase == 'Failed'"}}
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func openWithKind(t *testing.T, selection plan.Selection, kind brokenKind, options Options) *Runner {
	t.Helper()
	selection.Profile = "reported"
	p := newPlan(t, selection)
	if p.Kind != nil {
		p.Kind = kind
	}
	runner, err := NewRunner(p, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = runner.Close() })
	return runner
}

func finish(t *testing.T, runner *Runner) reports.Results {
	t.Helper()
	if err := errors.Join(runner.Run(t.Context()), runner.Close()); err != nil {
		t.Fatal(err)
	}
	return runner.Results()
}

// places gives each cell's variant and backend, and the backend of its control.
func places(results reports.Results) string {
	var all []string
	for _, c := range results.Cells {
		all = append(all, c.Variant+" on "+c.Backend)
		if at := slices.IndexFunc(results.Cells, func(other reports.Cell) bool { return other.ID == c.Control }); at >= 0 {
			all[len(all)-1] += " with " + results.Cells[at].Backend
		}
	}
	return strings.Join(all, ", ")
}

func TestWhereCellsRun(t *testing.T) {
	const stays = "control on embedded, probed on embedded with embedded"
	for name, c := range map[string]struct {
		head      string
		selection plan.Selection
		kind      brokenKind
		confined  bool
		want      string
	}{
		"with its control": {want: "control on kind, probed on kind with kind"},
		"with a copy of its control": {
			selection: plan.Selection{Variants: []string{"probed", "plain"}},
			want:      "control on embedded, control on kind, probed on kind with kind, plain on embedded with embedded",
		},
		"no engine":        {kind: brokenKind{errors.New("no engine")}, want: stays},
		"embedded":         {selection: plan.Selection{Backend: "embedded"}, want: stays},
		"without consent":  {confined: true, want: stays},
		"only embedded":    {head: "backends: embedded", want: stays},
		"only kind":        {head: "backends: kind", selection: plan.Selection{Variants: []string{"plain"}}, want: "control on kind, plain on kind with kind"},
		"only a lost kind": {head: "backends: kind", kind: brokenKind{errors.New("no engine")}, want: "control on embedded, probed on embedded"},
	} {
		t.Run(name, func(t *testing.T) {
			c.selection.Scenarios = []string{probed(t, c.head)}
			if c.selection.Variants == nil {
				c.selection.Variants = []string{"probed"}
			}
			runner := openWithKind(t, c.selection, c.kind, Options{Out: t.TempDir()})
			runner.plan.Confined = c.confined
			results := finish(t, runner)
			if got := places(results); got != c.want || results.Incomplete() {
				t.Errorf("got %s of %d, want %s", got, results.Planned, c.want)
			}
		})
	}
}

func TestAMatrixOnBothBackendsIsResumedMergedAndRemembered(t *testing.T) {
	selection, out := plan.Selection{Scenarios: []string{probed(t, "")}}, t.TempDir()
	runner := openWithKind(t, selection, brokenKind{}, Options{Out: out})
	planned := runner.plan.Listing()
	first := finish(t, runner)
	for i := range first.Cells {
		first.Cells[i].Outcome = reports.Absent
	}
	if err := first.Write(out); err != nil {
		t.Fatal(err)
	}

	resumed := finish(t, openWithKind(t, selection, brokenKind{errors.New("no engine")}, Options{Out: out, Resume: true}))
	if places(resumed) != places(first) || slices.ContainsFunc(resumed.Cells, func(c reports.Cell) bool { return c.Outcome != reports.Absent }) {
		t.Errorf("resumed as %s: %+v", places(resumed), resumed.Cells)
	}
	if merged, _, err := merge.Merge([]merge.Part{{Results: first}}, planned); err != nil || merged.Incomplete() || places(merged) != places(first) {
		t.Errorf("merged as %s: %v", places(merged), err)
	}
	if tally := history.Of(first).Cells[0]; tally.Key() != history.Place(planned[1]).Key() || fmt.Sprint(tally) != "absent, on kind" {
		t.Errorf("remembered as %s: %s", tally.Key(), tally)
	}
}

func TestAControlThatNeedsARealNodeTakesItsVariantsAlong(t *testing.T) {
	runner := openWithKind(t, plan.Selection{Scenarios: []string{probed(t, "")}, Variants: []string{"plain"}}, brokenKind{}, Options{Out: t.TempDir()})
	control := &task{runner: runner, planned: runner.plan.Cells[0]}
	control.result.RealNode = "its Job never ends"
	runner.finished[control.planned.ID] = control.Finish()
	results := finish(t, runner)
	if got := places(results); got != "control on kind, plain on kind with kind" || results.Cells[1].RealNode != "its Job never ends" {
		t.Errorf("got %s: %+v", got, results.Cells)
	}
}
