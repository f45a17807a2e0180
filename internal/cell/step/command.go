package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/tool"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

func buildCommand(name string) func(*scenario.Builder, scenario.CommandFormat) scenario.Step {
	return func(b *scenario.Builder, format scenario.CommandFormat) scenario.Step {
		command := b.Command(name, format)
		sends := []any{command.Args(), command.Files, command.Stdin}
		step := scenario.Step{
			Summary: name + " " + command.Subcommand, Lasting: true, OnlyDeletes: slices.Contains([]string{"delete", "drain", "exec"}, command.Subcommand),
			Reach: scenario.WholeCluster, Command: command, Action: action{sends, runCommand},
		}
		if command.Poll {
			// It only looks, so like settle it counts as a precondition and not as an action.
			step.Require, step.Action = &scenario.Requirement{That: "it can be polled", CEL: "true", Place: b.Place}, action{sends, startPolling}
		}
		return step
	}
}

const (
	// commandLimit is twice the time for which Helm waits by default.
	commandLimit = 10 * time.Minute
	// pollLimit bounds one run of a polled command, and pollPause is the least time between two.
	pollLimit, pollPause = 30 * time.Second, time.Second
)

func runCommand(ctx context.Context, c *Cell, step scenario.Step) error {
	command := step.Command
	c.Plain.Command(command)
	result, traffic, err := c.run(ctx, step, commandLimit)
	if err := cmp.Or(err, c.Stack.Tool(command.Tool).Log(command, result)); err != nil {
		return err
	}
	c.Observer.Managers = append(c.Observer.Managers, traffic.Managers...)
	for _, text := range traffic.Warnings {
		c.Observer.NoteWarning(step.Summary, text)
	}
	c.Observer.Commands[command.Name] = result
	if !result.OK && !command.MayFail {
		complaint := strings.Join(strings.Fields(process.LastLines(result.Output)), " ")
		return outcome.Undecided(step.Place.Errorf("%s failed with exit code %d, and the step has no mayFail: %s", step.Summary, result.ExitCode, complaint))
	}
	return nil
}

// startPolling has the command run whenever a condition reads its result. Only a result that differs from the last goes into the log.
func startPolling(_ context.Context, c *Cell, step scenario.Step) error {
	command := step.Command
	c.Plain.Comment("Repeat the next command during each wait that follows.")
	c.Plain.Command(command)
	var last condition.CommandResult
	var lastEnd time.Time
	c.Observer.Polled[command.Name] = func(ctx context.Context) (condition.CommandResult, error) {
		time.Sleep(time.Until(lastEnd.Add(pollPause)))
		result, _, err := c.run(ctx, step, pollLimit)
		if !reflect.DeepEqual(result, last) {
			err = cmp.Or(err, c.Stack.Tool(command.Tool).Log(command, result))
		}
		last, lastEnd = result, time.Now()
		return result, err
	}
	return nil
}

// run runs a step's command through a gateway of its own.
func (c *Cell) run(ctx context.Context, step scenario.Step, limit time.Duration) (result condition.CommandResult, _ tool.Traffic, _ error) {
	gateway, err := tool.OpenGateway(ctx, c.Client, tool.Hooks{Watch: c.Observer.Watch, Node: c.Node, Containers: step.Command.ReachesContainer()})
	if err != nil {
		return result, tool.Traffic{}, err
	}
	defer func() { _ = gateway.Close() }()
	tooLong := fmt.Errorf("it did not end within %s", limit)
	limited, cancel := context.WithTimeoutCause(ctx, limit, tooLong)
	defer cancel()
	result, err = c.Stack.Tool(step.Command.Tool).Run(limited, step.Command, gateway)
	if errors.Is(err, tooLong) || errors.Is(err, process.ErrTooMuchOutput) {
		err = outcome.Undecided(step.Place.Errorf("%s was stopped: %w", step.Summary, err))
	} else if err != nil {
		err = step.Place.Errorf("%s: %w", step.Summary, err)
	}
	return result, gateway.Traffic(), err
}
