package cell

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
)

// Guest uses a cell's cluster in place of a scenario: the command of exec, or the user of up.
type Guest struct {
	// Visit returns what happened, or an error if that is not the guest's doing.
	Visit func(context.Context, Visit) (outcome.Command, error)
	// OnCrash is told when an operator's pod crashes during the visit. The pod starts again, and the visit goes on.
	OnCrash func(error)
}

// Visit is what a guest is given.
type Visit struct {
	// Kubeconfig is a copy, which the guest may change.
	Kubeconfig string
	LogDir     string
	StandIns   []string
	// Announce puts a step in the timeline.
	Announce func(step string)
	// Upgrade moves a program to its next release in Spec.Via.
	Upgrade func(ctx context.Context, axis string) error
	// Redact hides the secrets in a text, with those that the cluster has had so far. It may be called from any goroutine.
	Redact func(string) string
}

// host hands the cluster to the guest, and records how its visit ended.
func (r *run) host(ctx context.Context) error {
	visit := Visit{Kubeconfig: filepath.Join(r.dir, "kubeconfig"), LogDir: r.logs, StandIns: r.namedStandIns(), Announce: r.announce, Redact: r.secrets.clean}
	visit.Upgrade = r.stack.Upgrade
	r.secrets.learnScenario(r.ScenarioFiles)
	content, err := os.ReadFile(r.cluster.Access().Kubeconfig)
	if err == nil {
		err = os.WriteFile(visit.Kubeconfig, content, 0o600)
	}
	if err == nil {
		err = r.takeSteps(ctx) // They apply the set-up manifests.
	}
	if err != nil {
		return err
	}
	guest := *r.Guest
	r.Guest = &Guest{Visit: guest.Visit, OnCrash: func(err error) { guest.OnCrash(errors.New(r.secrets.clean(err.Error()))) }}
	r.hosting.Store(true)
	ended, err := r.Guest.Visit(ctx, visit)
	// The advice to use kind is of no use to a cell that upgrades.
	if err == nil && !ended.Passed && r.Via == nil {
		ended.How += r.metSimulatedNode(ctx)
	}
	r.result.Command = &ended
	r.result.Evidence = ended.How
	return err
}
