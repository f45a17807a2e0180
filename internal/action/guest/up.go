package guest

import (
	"context"
	"errors"
	"slices"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// Up is one cluster for the user.
type Up struct {
	// Progress is told of the set-up, and Ready of its end. OnCrash is as for any guest.
	Progress func(run.Event)
	Ready    func(cell.Visit)
	OnCrash  func(error)
}

// PlanUp refuses a selection of more than one cluster.
func PlanUp(ctx context.Context, selection plan.Selection, definitions, setup []string) (*plan.Plan, error) {
	p, err := plan.Bare(ctx, selection, "up", "A cluster to use by hand", definitions, setup...)
	if err != nil {
		return nil, err
	}
	// A profile may have several releases of Kubernetes, and its first is the usual one.
	if named, _ := plan.ParseWith(selection.With); named[program.Kubernetes] == nil && len(p.Cells) > 0 {
		first := p.Cells[0].Versions[program.Kubernetes]
		p.Cells = slices.DeleteFunc(p.Cells, func(c *plan.Cell) bool { return c.Versions[program.Kubernetes] != first })
	}
	if len(p.Cells) > 1 && selection.Build != nil {
		return nil, errors.New("up starts one cluster; give each axis one --build or one version")
	}
	_, err = p.OnlyCell()
	return p, err
}

// Run keeps the cluster until ctx ends, and then leaves nothing. It returns why the cluster did not start, or did not last.
func (u Up) Run(ctx context.Context, p *plan.Plan) error {
	defer interrupt.Hold()()
	planned := p.Cells[0]
	if err := planned.Obstacle(); err != nil {
		return err
	}
	spec, err := run.Prepare(ctx, p.Environment, planned, u.Progress)
	if err != nil {
		return err
	}
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	spec.EvidenceDir = dir.Path
	spec.Report = func(phase string) { u.Progress(run.Event{Task: planned.ID, Status: phase}) }
	spec.Guest = &cell.Guest{OnCrash: u.OnCrash, Visit: func(ctx context.Context, visit cell.Visit) (outcome.Command, error) {
		u.Ready(visit)
		<-ctx.Done()
		return outcome.Command{}, context.Cause(ctx)
	}}
	result := cell.Run(ctx, spec)
	if ctx.Err() != nil {
		result.Err = result.CleanUpErr
	}
	return errors.Join(result.Err, dir.Remove())
}
