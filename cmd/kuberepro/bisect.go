package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/bisect"
	"github.com/kuberepro/kuberepro/reports"
)

func bisectCommand() *cobra.Command {
	var job bisect.Job
	command := &cobra.Command{
		Use:   "bisect SCENARIO|DIR (--axis AXIS | --build AXIS=PATH) --good VERSION --bad VERSION",
		Short: "Find the first release or commit that has a bug, or the first that is rid of it",
		Long: `Find the first release that has a bug, or the first that is rid of it, among those that the sources offer.
With --build, it searches the commits of that checkout, and steps over those that do not build.
Exit codes: 0 found; 2 wrong usage; 3 it cannot tell, or cannot name one release; 130 interrupted.`,
		Example: `  kuberepro bisect terraform-restart-policy --axis provider-kubernetes --bad 2.27.0 --good 3.1.0
  kuberepro bisect ./my-bug --build my-operator=. --good v1.2.0 --bad main`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, scenarios []string) error {
			job.Selection.Scenarios = scenarios
			job.RunOne = quietRun(command.Context())
			job.Say, job.Note = printLine, noteTo(command)
			exact, err := job.Run(command.Context())
			if errors.Is(err, bisect.ErrCannotTell) || err == nil && !exact {
				return exitError{reports.ExitUndecided, err}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&job.Axis, "axis", "", "the `AXIS` to search")
	flags.StringVar(&job.Good, "good", "", "a `VERSION` or commit without the bug")
	flags.StringVar(&job.Bad, "bad", "", "a `VERSION` or commit with the bug")
	flags.StringVar(&job.Out, "out", "out/bisect", "the folder that gets a folder of results for each release")
	addCellFlags(command, &job.Selection)
	for _, name := range []string{"good", "bad"} {
		_ = command.MarkFlagRequired(name) // The flag exists.
	}
	return command
}
