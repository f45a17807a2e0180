// Package parity_test holds the simulated node to a real kubelet. Each case has the outcome that kind gives, and the
// embedded backend must give the same, or where that is allowed none. With -kind, the cases run on kind to confirm it.
package parity_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

var onKind = flag.String("kind", "", "sample or all: also run those cases on kind")

type parityCase struct {
	// name is a folder of testdata.
	name string
	want reports.Outcome
	// reason is a part of the reason that must come with it.
	reason string
	// assumes is set if the simulated node cannot play one of its pods, and mayAbstain if it then owes no verdict.
	assumes, mayAbstain bool
	// simulatedOnly is set if kind skips it, so that its outcome comes from Kubernetes' documentation.
	simulatedOnly bool
	// last is set if it leaves something that would withhold the verdicts of the other cells in its cluster.
	last   bool
	sample bool
}

var cases = []parityCase{
	// What the node plays. The longest go first.
	{name: "job-backoff", want: reports.Absent},
	{name: "restarts", want: reports.Absent, sample: true},
	{name: "crash-loop", want: reports.Absent},
	{name: "missing-configmap", want: reports.Reproduced},
	{name: "missing-sources", want: reports.Absent, sample: true},
	{name: "deadlines", want: reports.Absent, sample: true},
	{name: "pod-deadline", want: reports.Absent},
	{name: "new-image", want: reports.Absent},
	{name: "init-containers", want: reports.Absent, sample: true},
	{name: "sidecars", want: reports.Absent, sample: true},
	{name: "readiness-gates", want: reports.Absent, sample: true},
	{name: "bare-never-starts", want: reports.Reproduced},
	{name: "hardened-pod", want: reports.Absent},
	{name: "held-deletion", want: reports.Absent},
	{name: "service-endpoints", want: reports.Absent},
	{name: "publish-not-ready", want: reports.Reproduced, simulatedOnly: true},
	{name: "volume-reclaim", want: reports.Absent, sample: true},

	// The variant's pods differ from the control's in something assumed.
	{name: "readiness-probe", want: reports.Reproduced, assumes: true, mayAbstain: true},
	{name: "image-tag", want: reports.Reproduced, assumes: true, mayAbstain: true},
	// Something is assumed, and there is no control.
	{name: "pre-stop", want: reports.Absent, assumes: true, mayAbstain: true, sample: true},
	{name: "mount-over-token", want: reports.Absent, assumes: true, mayAbstain: true},
	// An assumed pod that is meant to end still runs.
	{name: "quota-finished-pods", want: reports.Absent, assumes: true, mayAbstain: true},
	// A condition asks for what only a real node serves.
	{name: "kubelet-events", want: reports.Absent, assumes: true, mayAbstain: true},
	// Neither backend has metrics.
	{name: "autoscaler", want: reports.Inconclusive, reason: "metrics", assumes: true, last: true},
	// An assumption that the verdict does not rest on costs no verdict.
	{name: "shared-assumption", want: reports.Reproduced, assumes: true},
	{name: "node-not-read", want: reports.Absent, assumes: true},
}

func where(wanted func(parityCase) bool) []parityCase {
	return slices.DeleteFunc(slices.Clone(cases), func(c parityCase) bool { return !wanted(c) })
}

func TestEveryFolderIsACase(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil || len(folders) != len(cases) {
		t.Errorf("testdata has %d folders for %d cases: %v", len(folders), len(cases), err)
	}
}

func TestWhatTheSimulatedNodePlays(t *testing.T) {
	check(t, "embedded", where(func(c parityCase) bool { return !c.assumes }), &sharedBackend{t: t})
}

// A cell answers for the assumptions of every pod in its cluster, so each of these has its own.
func TestWhatTheSimulatedNodeAssumes(t *testing.T) {
	check(t, "embedded", where(func(c parityCase) bool { return c.assumes }), nil)
}

func TestOnKind(t *testing.T) {
	if *onKind == "" {
		t.Skip("it needs -kind")
	}
	if *onKind != "sample" && *onKind != "all" {
		t.Fatalf("-kind is %q; give sample or all", *onKind)
	}
	shared := &sharedBackend{t: t}
	check(t, "kind", where(func(c parityCase) bool { return !c.simulatedOnly && !c.last && (c.sample || *onKind == "all") }), shared)
	if *onKind == "all" {
		check(t, "kind", where(func(c parityCase) bool { return c.last }), shared)
	}
}

// check gives each cell a cluster of its own if shared is nil.
func check(t *testing.T, backend string, chosen []parityCase, shared *sharedBackend) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	selection := plan.Selection{Profile: "packages", Backend: backend}
	for _, c := range chosen {
		selection.Scenarios = append(selection.Scenarios, "./testdata/"+c.name)
	}
	p, err := plan.New(t.Context(), selection)
	if err != nil {
		t.Fatal(err)
	}
	options := run.Options{Out: filepath.Join(t.ArtifactDir(), "from-"+chosen[0].name)}
	if shared != nil {
		shared.serve(p)
		options.Parallel = cellsAtOnce
	}
	runner, err := run.NewRunner(p, options)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(runner.Run(t.Context()), runner.Close()); err != nil {
		t.Fatal(err)
	}
	cells := runner.Results().Cells
	for _, c := range chosen {
		at := slices.IndexFunc(cells, func(cell reports.Cell) bool { return cell.Scenario == c.name && !cell.IsControl() })
		if at < 0 {
			t.Fatalf("the scenario in %s has another name", c.name)
		}
		cell := cells[at]
		t.Logf("%s is %s after %.0f s: %s", c.name, cell.Outcome, cell.Seconds, cell.Reason)
		abstains := c.mayAbstain && backend == "embedded" && cell.Outcome == reports.Inconclusive && cell.RealNode != ""
		if !abstains && (cell.Outcome != c.want || !strings.Contains(cell.Reason, c.reason)) {
			t.Errorf("%s should be %s", c.name, c.want)
		}
	}
}
