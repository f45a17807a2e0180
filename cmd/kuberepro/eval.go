package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/eval"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/skills"
)

func evalCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "eval CELL-FOLDER... EXPRESSION",
		Short: "Print the value of a CEL expression on a finished cell, with no cluster",
		Long: `Print the value of a CEL expression as JSON, on the state in which a cell ended. It starts no cluster.
For a condition, the value of each part goes to standard error. It exits 2 if the expression cannot be evaluated.`,
		Example: `  kuberepro eval out/cells/my-bug.default.* "object('Job', 'idle').status"
  kuberepro eval out/cells/* "command('apply').stderr.contains('is immutable')"`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			cells, expression := args[:len(args)-1], args[len(args)-1]
			var failures []error
			for _, cell := range cells {
				answer, err := eval.OnCell(command.Context(), cell, expression)
				if len(cells) > 1 {
					answer.Value = cell + ": " + answer.Value
				}
				if err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", cell, err))
					continue
				}
				fmt.Println(printable.Text(answer.Value))
				if answer.Parts != "" {
					fmt.Fprintln(os.Stderr, printable.Text("  "+answer.Parts))
				}
			}
			return errors.Join(failures...)
		},
	}
}

func guideCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "guide",
		Short: "Print how to go from a report to a scenario that can be trusted",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Print(skills.Guide()) },
	}
}
