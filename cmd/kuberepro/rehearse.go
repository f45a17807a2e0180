package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/rehearse"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

func rehearseCommand() *cobra.Command {
	var selection plan.Selection
	var rehearsal rehearse.Rehearsal
	options := run.Options{Guest: rehearsal.In}
	command := &cobra.Command{
		Use:   "rehearse MANIFESTS|SCENARIO ...",
		Short: "Take your objects through a path of upgrades, and say which are refused, changed or replaced",
		Long: `Apply files or folders of manifests, or take the steps of a scenario, on the versions of --with. Then take each --to in turn.
"kuberepro affects --to" prints this command for a path that keeps every program supported.

Exit codes: 0 every object was kept; 1 one was refused, changed or replaced; 2 wrong usage or input; 3 it could not tell; 130 interrupted.`,
		Example: "  kuberepro rehearse ./manifests --with kubernetes=1.32.3 --to kubernetes=1.33.4 --to kubernetes=1.34.3",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, inputs []string) error {
			rehearsal.Inputs = inputs
			p, err := planWith(command, selection, func() (*plan.Plan, error) { return rehearsal.Plan(command.Context(), selection) })
			if err != nil {
				return err
			}
			return runPlan(command, p, options, func(results reports.Results) int {
				fmt.Print("\n", printable.Text(rehearsal.Report))
				return results.ExitCode()
			})
		},
	}
	addCellFlags(command, &selection)
	addProgramFlag(command, &rehearsal.Definitions)
	flags := command.Flags()
	flags.Lookup("backend").Hidden = true
	flags.StringArrayVar(&rehearsal.To, "to", nil, "the next upgrade, of kubernetes or an operator: `AXIS=VERSION` (repeatable)")
	flags.StringVar(&options.Out, "out", "out", "the folder for results; an earlier run there moves to previous/")
	return command
}
