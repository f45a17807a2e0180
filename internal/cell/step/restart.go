package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type restartFormat struct {
	Operator yamlfile.Text `yaml:"operator"`
}

// restartVerb ends an operator, and waits until it is back.
func restartVerb() scenario.Verb {
	return scenario.NewVerb("restart", func(b scenario.StepBuilder, format restartFormat) (scenario.Step, error) {
		axis, choices := format.Operator.Value, b.Axes(program.Operator)
		if !slices.Contains(choices, axis) {
			return scenario.Step{}, b.Place.Errorf("%w; it must be under needs", suggest.Unknown("operator", axis, choices))
		}
		return disruption("restart "+axis, scenario.WholeCluster, restart{axis}), nil
	})
}

// disruption is a step that asks for no rollout, so that whatever is replaced after it counts as recreated.
func disruption(summary string, reach scenario.Reach, does action) scenario.Step {
	return scenario.Step{Summary: summary, Lasting: true, OnlyDeletes: true, Reach: reach, Action: does}
}

type restart struct{ axis string }

func (r restart) Sends() any { return r.axis }

func (r restart) take(ctx context.Context, c *Cell, step scenario.Step) error {
	c.Plain.Comment("Delete the pods of " + r.axis + ", in the namespace " + c.Script.Programs[r.axis].Namespace + ", and wait until the new ones are ready.")
	return operatorTrouble(step, c.Stack.Restart(ctx, r.axis))
}

// operatorTrouble lays a lack of nodes at the scenario's door.
func operatorTrouble(step scenario.Step, err error) error {
	switch {
	case errors.Is(err, operator.ErrNoNode):
		return outcome.Undecided(step.Place.Errorf("after the step %s, %w; give the cluster another node under cluster.nodes", step.Summary, err))
	case err != nil:
		return fmt.Errorf("%s: %w", step.Summary, err)
	}
	return nil
}

// guardingOperators takes a step that may remove an operator's pod. The result then says so, and the cell may wait for the next one.
func (c *Cell) guardingOperators(ctx context.Context, step scenario.Step, take func() error) error {
	operators := c.Stack.Operators
	if _, err := operators.NoteReplaced(ctx, "the cluster"); err != nil {
		return err
	}
	operators.KeepLogs(ctx)
	if err := take(); err != nil {
		return err
	}
	replaced, err := operators.NoteReplaced(ctx, "the step "+step.Summary)
	for _, axis := range replaced {
		// After an apply, a patch or a delete, it is for the scenario to say what it waits for.
		if _, evicts := step.Action.(eviction); (evicts || step.Reach != scenario.OwnObjects) && operators.IsWanted(ctx, axis) {
			err = errors.Join(err, operators.AwaitBack(ctx, axis))
		}
	}
	return operatorTrouble(step, err)
}
