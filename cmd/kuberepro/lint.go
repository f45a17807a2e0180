package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

func lintCommand() *cobra.Command {
	var strict bool
	var format *outputFormat
	command := &cobra.Command{
		Use:               "lint [SCENARIO|DIR ...]",
		Short:             "Find the mistakes in scenarios, with no cluster",
		Long:              "Find the mistakes in scenarios, with no cluster. It exits 1 if there is one, and 0 if there are only warnings.",
		ValidArgsFunction: completeScenarios,
		RunE: func(_ *cobra.Command, names []string) error {
			if _, err := os.Stat("scenario.yaml"); len(names) == 0 && err == nil {
				names = []string{"."}
			}
			if format.JSON() {
				problems := append([]library.Problem{}, library.Lint(names...)...)
				return exitError{lintExitCode(problems, strict), printJSON(map[string]any{"formatVersion": 1, "findings": problems})}
			}
			return lint(names, strict)
		},
	}
	command.Flags().BoolVar(&strict, "strict", false, "count a warning as a mistake")
	format = formatFlag(command)
	return command
}

func lint(names []string, strict bool) error {
	problems := library.Lint(names...)
	if len(problems) == 0 {
		fmt.Println("No mistake found in", cmp.Or(strings.Join(names, ", "), "the built-in scenarios"))
	}
	return exitError{printProblems(problems, strict), nil}
}

// printProblems returns the exit code.
func printProblems(problems []library.Problem, strict bool) int {
	for _, problem := range problems {
		if problem.Note {
			problem.Message += " (note)"
		} else if problem.Warning {
			problem.Message += " (warning)"
		}
		fmt.Println(printable.Text(problem.Message))
	}
	return lintExitCode(problems, strict)
}

func lintExitCode(problems []library.Problem, strict bool) int {
	if slices.ContainsFunc(problems, func(problem library.Problem) bool { return strict && !problem.Note || !problem.Warning }) {
		return reports.ExitFailed
	}
	return reports.ExitOK
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario.yaml, for editors",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := library.Schema()
			fmt.Printf("%s\n", schema)
			return err
		},
	}
}
