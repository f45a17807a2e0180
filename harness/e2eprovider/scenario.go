package e2eprovider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/e2e-framework/support"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

// FromScenario returns a provider whose cluster is the one that a scenario leaves: on the selection's backend,
// with the scenario's programs installed and its steps taken. The selection must give one variant on one choice of versions,
// and that must reach a verdict. WithVersion replaces the profile's Kubernetes. ExportLogs copies the scenario's results.
func FromScenario(selection harness.Selection) support.E2EClusterProvider {
	return &provider{start: func(ctx context.Context, version, dir string) (cluster, error) {
		chosen := selection
		if version != "" {
			chosen.With = append(slices.Clone(selection.With), "kubernetes="+version)
		}
		return runAndKeep(ctx, chosen, filepath.Join(dir, "out"))
	}}
}

// runAndKeep runs a selection into out, and returns its cluster. That needs no check: a verdict stands only if the cluster answers.
func runAndKeep(ctx context.Context, selection harness.Selection, out string) (cluster, error) {
	plan, err := harness.NewPlan(ctx, selection)
	if err != nil {
		return cluster{}, err
	}
	if count := len(slices.DeleteFunc(plan.Cells(), reports.Cell.IsControl)); count != 1 {
		return cluster{}, fmt.Errorf("the selection would leave %d clusters; name one scenario, one variant, and one version of each axis", count)
	}
	kubeconfig := ""
	runner, err := harness.NewRunner(plan, harness.Options{Out: out, Keep: true, Progress: func(event harness.Event) {
		kubeconfig = cmp.Or(event.Kubeconfig, kubeconfig)
	}})
	if err != nil {
		return cluster{}, err
	}
	err = runner.Run(ctx)
	for _, cell := range runner.Results().Cells {
		if err == nil && !cell.HasVerdict() {
			err = fmt.Errorf("%s is %s: %s", cell.ID, cell.Outcome, cell.Reason)
		}
	}
	// An empty path would lead the framework to the user's own cluster.
	if err == nil && kubeconfig == "" {
		err = errors.New("the run was interrupted before it had a cluster")
	}
	if err != nil {
		return cluster{}, errors.Join(err, runner.Close())
	}
	return cluster{kubeconfig: kubeconfig, logs: out, stop: func(context.Context) error { return runner.Close() }}, nil
}
