package step

import (
	"context"
	"errors"
	"fmt"

	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type restartFormat struct {
	Operator yamlfile.Text `yaml:"operator" doc:"The operator's axis."`
}

func buildRestart(b *scenario.Builder, format restartFormat) scenario.Step {
	axis := readOperator(b, format.Operator)
	take := func(ctx context.Context, c *Cell, step scenario.Step) error {
		c.Plain.Comment("Delete the pods of " + axis + ", in the namespace " + c.Script.Programs[axis].Namespace + ", and wait until the new ones are ready.")
		return restartFailed(step, c.Stack.Restart(ctx, axis))
	}
	return disruption("restart "+axis, scenario.WholeCluster, action{axis, take})
}

func readOperator(b *scenario.Builder, field yamlfile.Text) string {
	return b.OneOf("operator", field, b.AxesOf(program.Operator), "it must be under needs")
}

// restartFailed words the error of an operator that did not come back. If it had no node, that is the scenario's mistake.
func restartFailed(step scenario.Step, err error) error {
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
		if (step.Verb == "evict" || step.Reach != scenario.OwnObjects) && operators.IsWanted(ctx, axis) {
			err = errors.Join(err, operators.AwaitBack(ctx, axis))
		}
	}
	return restartFailed(step, err)
}
