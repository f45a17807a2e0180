package step

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/tool"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// kubectlVerb runs the real kubectl.
func kubectlVerb() scenario.Verb { return commandVerb(program.Kubectl) }

// helmVerb runs the real helm.
func helmVerb() scenario.Verb { return commandVerb(program.Helm) }

func commandVerb(name string) scenario.Verb {
	return scenario.NewVerb(name, func(b scenario.StepBuilder, format scenario.CommandFormat) (scenario.Step, error) {
		command, err := b.Command(name, format)
		if err != nil {
			return scenario.Step{}, err
		}
		return scenario.Step{
			Summary: name + " " + command.Subcommand, Lasting: true, OnlyDeletes: command.Subcommand == "delete" || command.Subcommand == "drain",
			Reach: scenario.WholeCluster, Command: command, Action: commandRun{command},
		}, nil
	})
}

// commandLimit is twice the time for which Helm waits by default.
const commandLimit = 10 * time.Minute

var errTooLong = fmt.Errorf("it did not end within %s", commandLimit)

type commandRun struct{ command *scenario.Command }

func (r commandRun) Sends() any { return []any{r.command.Args(), r.command.Files, r.command.Stdin} }

func (r commandRun) take(ctx context.Context, c *Cell, step scenario.Step) error {
	c.Plain.Command(r.command)
	gateway, err := tool.OpenGateway(ctx, c.Client, tool.Hooks{Watch: c.Observer.Watch, Node: c.Node})
	if err != nil {
		return err
	}
	defer func() { _ = gateway.Close() }()
	limited, cancel := context.WithTimeoutCause(ctx, commandLimit, errTooLong)
	defer cancel()
	result, err := c.Stack.Tool(r.command.Tool).Run(limited, r.command, gateway)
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
	c.Observer.Commands[r.command.Name] = result
	if !result.OK && !r.command.MayFail {
		complaint := strings.Join(strings.Fields(process.LastLines(result.Output)), " ")
		return outcome.Undecided(step.Place.Errorf("%s failed with exit code %d, and the step has no mayFail: %s", step.Summary, result.ExitCode, complaint))
	}
	return nil
}
