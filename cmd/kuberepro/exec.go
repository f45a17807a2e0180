package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/guest"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

func execCommand() *cobra.Command {
	var selection plan.Selection
	var definitions, setup []string
	var options run.Options
	var own guest.Command
	command := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARGUMENT ...]",
		Short: "Run a command of your own on a clean cluster for each choice of versions",
		Long: `Run a command with KUBECONFIG set, on a clean cluster for each choice of versions, and record the matrix.
The clusters get only the operators that --with, --build or --program names.

Exit codes: 0 it passed on all; 1 it failed on any; 2 wrong usage; 3 on one it could not be run, or made no request to its cluster; 130 interrupted.`,
		Example: `  kuberepro exec --with kubernetes=1.33,1.34 -- chainsaw test
  kuberepro exec --build my-operator=. -- go test ./test/e2e`,
		RunE: func(command *cobra.Command, words []string) error {
			if command.ArgsLenAtDash() != 0 || len(words) == 0 {
				return errors.New("write the command after --, as in `kuberepro exec -- go test ./...`")
			}
			own.Words = words
			p, err := planWith(command, selection, func() (*plan.Plan, error) { return own.Plan(command.Context(), selection, definitions, setup) })
			if err != nil {
				return err
			}
			if options.Parallel == 1 {
				own.Echo = os.Stdout
			}
			options.Guest = own.In
			return runPlan(command, p, options, reports.Results.ExitCode)
		},
	}
	addClusterFlags(command, &selection)
	addMatrixFlags(command, &selection)
	addProgramFlag(command, &definitions)
	addSetupFlag(command, &setup)
	addRunFlags(command, &options)
	options.Parallel = 1
	command.Flags().Lookup("parallel").Usage = "cells at once; they share your working folder and ports (default 1)"
	command.Flags().DurationVar(&own.Limit, "timeout", 30*time.Minute, "how long the command may take in each cell")
	return command
}

func addProgramFlag(command *cobra.Command, definitions *[]string) {
	command.Flags().StringArrayVar(definitions, "program", nil, "also install the operator that this `FILE` defines (repeatable)")
}

func addSetupFlag(command *cobra.Command, files *[]string) {
	command.Flags().StringArrayVar(files, "setup", nil, "apply the manifests in this `FILE` once the operators are installed (repeatable)")
}
