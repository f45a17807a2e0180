package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/replay"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

func replayCommand() *cobra.Command {
	var selection plan.Selection
	var options run.Options
	command := &cobra.Command{
		Use:   "replay FILE.zip",
		Short: "Run a bundle again, and say whether the outcomes match",
		Long: `Run a bundle again on the same versions, and say whether the outcomes match.
Whatever in it could act outside its cell is listed, and runs only with consent.

Exit codes: 0 they match; 1 one differs, or is fixed; 2 wrong usage or a bad bundle; 3 a cell could not tell; 130 interrupted.`,
		Example: `  kuberepro replay bug.zip --with kubernetes=1.33
  kuberepro replay bug.zip --build my-operator=.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			again, earlier, err := replay.Open(command.Context(), files[0], selection, newGate(command))
			if errors.Is(err, trust.ErrNoConsent) {
				return exitError{reports.ExitUndecided, err}
			} else if err != nil {
				return err
			}
			return runPlan(command, again.Plan, options, func(now reports.Results) int {
				lines, code := replay.Compare(earlier, now, again.Of)
				fmt.Println("\nAgainst the bundle")
				for _, line := range lines {
					fmt.Println(" ", printable.Line(line))
				}
				return code
			})
		},
	}
	command.Flags().StringArrayVar(&selection.With, "with", nil, "swap a version: `AXIS=VERSION` (repeatable)")
	command.Flags().StringVar(&selection.Backend, "backend", "", "auto, embedded or kind, in place of the bundle's")
	addBuildFlag(command, &selection)
	addRunFlags(command, &options)
	return command
}
