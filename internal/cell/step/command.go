package step

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/tool"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

func buildCommand(name string) func(*scenario.Builder, scenario.CommandFormat) scenario.Step {
	return func(b *scenario.Builder, format scenario.CommandFormat) scenario.Step {
		command := b.Command(name, format)
		return scenario.Step{
			Summary: name + " " + command.Subcommand, Lasting: true, OnlyDeletes: command.Subcommand == "delete" || command.Subcommand == "drain",
			Reach: scenario.WholeCluster, Command: command, Action: action{[]any{command.Args(), command.Files, command.Stdin}, runCommand},
		}
	}
}

// commandLimit is twice the time for which Helm waits by default.
const commandLimit = 10 * time.Minute

var errTooLong = fmt.Errorf("it did not end within %s", commandLimit)

func runCommand(ctx context.Context, c *Cell, step scenario.Step) error {
	c.Plain.Command(step.Command)
	gateway, err := tool.OpenGateway(ctx, c.Client, tool.Hooks{Watch: c.Observer.Watch, Node: c.Node})
	if err != nil {
		return err
	}
	defer func() { _ = gateway.Close() }()
	limited, cancel := context.WithTimeoutCause(ctx, commandLimit, errTooLong)
	defer cancel()
	result, err := c.Stack.Tool(step.Command.Tool).Run(limited, step.Command, gateway)
	if errors.Is(err, errTooLong) || errors.Is(err, process.ErrTooMuchOutput) {
		return outcome.Undecided(step.Place.Errorf("%s was stopped: %w", step.Summary, err))
	} else if err != nil {
		return step.Place.Errorf("%s: %w", step.Summary, err)
	}
	traffic := gateway.Traffic()
	c.Observer.Managers = append(c.Observer.Managers, traffic.Managers...)
	for _, text := range traffic.Warnings {
		c.Observer.NoteWarning(step.Summary, text)
	}
	c.Observer.Commands[step.Command.Name] = result
	if !result.OK && !step.Command.MayFail {
		complaint := strings.Join(strings.Fields(process.LastLines(result.Output)), " ")
		return outcome.Undecided(step.Place.Errorf("%s failed with exit code %d, and the step has no mayFail: %s", step.Summary, result.ExitCode, complaint))
	}
	return nil
}
