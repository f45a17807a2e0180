package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// firstTrialLimit bounds the uncut scenario, whose own limits end it sooner.
const firstTrialLimit = time.Hour

// trials runs the forms of one cell on one cluster, or on a new one for each if deleting objects does not undo their steps.
type trials struct {
	cell     *plan.Cell
	progress func(run.Event)
	cluster  *cell.Cluster
	spec     cell.Spec
	// The first trial sets the symptom to keep, the control's pace, and how long the others may take.
	symptom string
	pace    time.Duration
	limits  map[bool]time.Duration
	// healthy holds the fingerprints of the controls that have been.
	healthy map[string]bool
}

// start obtains the programs, and starts the cluster if the trials can share one. close must follow.
func (t *trials) start(ctx context.Context, environment plan.Environment) (err error) {
	t.limits, t.healthy = map[bool]time.Duration{}, map[string]bool{}
	if t.spec, err = run.Prepare(ctx, environment, t.cell, t.progress); err != nil {
		return err
	}
	t.spec.Report = func(phase string) { t.progress(run.Event{Task: "trial", Status: phase}) }
	if !slices.ContainsFunc(t.spec.Script.Steps, func(step scenario.Step) bool { return step.Lasting || isTool(step.Verb) }) {
		t.cluster, err = cell.Open(ctx, t.spec)
	}
	return err
}

func (t *trials) close() error {
	if t.cluster == nil {
		return nil
	}
	return t.cluster.Close()
}

// try says why a scenario does not show the bug, or returns "". The control goes first: a needed part fails it, and sooner.
func (t *trials) try(ctx context.Context, s *scenario.Scenario) (reason string, err error) {
	versions := t.cell.Releases()
	if t.cell.ControlCell != nil {
		if reason, err := t.tryControl(ctx, s); reason != "" || err != nil {
			return reason, err
		}
	}
	script, err := s.Script(t.cell.Variant, versions, scenario.Namespace)
	if err != nil {
		return "", err
	}
	result, err := t.attempt(ctx, script, false)
	found, symptom, reason := result.Outcome()
	t.symptom = cmp.Or(t.symptom, symptom)
	if err != nil || found != reports.Reproduced || symptom != t.symptom {
		return fmt.Sprintf("the variant is %s: %s", found, reason), err
	}
	return "", nil
}

func (t *trials) tryControl(ctx context.Context, s *scenario.Scenario) (reason string, err error) {
	control, err := s.ControlScript(t.cell.Variant, t.cell.Releases(), scenario.Namespace)
	if err != nil || t.healthy[control.Fingerprint()] {
		return "", err
	}
	result, err := t.attempt(ctx, control, true)
	if found, _, reason := result.Outcome(); err != nil || found != reports.Absent {
		return "the control is not healthy: " + reason, err
	}
	t.healthy[control.Fingerprint()], t.pace = true, cmp.Or(t.pace, result.Pace)
	return "", nil
}

func (t *trials) attempt(ctx context.Context, script *scenario.Script, isControl bool) (result cell.Result, err error) {
	cluster := t.cluster
	if cluster == nil {
		spec := t.spec
		spec.Script = script
		if cluster, err = cell.Open(ctx, spec); err != nil {
			// A cut can keep Terraform from starting. Only an interruption ends the search.
			result.Err = outcome.Undecided(err)
			return result, ctx.Err()
		}
		defer func() { err = errors.Join(err, cluster.Close()) }()
	}
	start := time.Now()
	result, err = cluster.Try(script, t.pace, cmp.Or(t.limits[isControl], firstTrialLimit))
	t.limits[isControl] = cmp.Or(t.limits[isControl], time.Since(start)*3/2+5*time.Second)
	return result, err
}
