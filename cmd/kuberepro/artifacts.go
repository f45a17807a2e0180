package main

import (
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

func artifactsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "artifacts",
		Short: "Manage the cache of programs under test",
		// Without these, an unknown subcommand would print the help and exit 0.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(artifactsListCommand(), pullCommand(), importCommand(), removeCommand())
	return command
}

func artifactsListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the cache",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			artifacts, err := harness.Artifacts()
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintln(table, "NAME\tVERSION\tSOURCE\tDIGEST")
			for _, artifact := range artifacts {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%.19s\n", artifact.Name, artifact.Version, artifact.Source, artifact.Digest)
			}
			return errors.Join(err, table.Flush())
		},
	}
}

func pullCommand() *cobra.Command {
	var selection harness.Selection
	command := &cobra.Command{
		Use:   "pull [SCENARIO|DIR ...]",
		Short: "Obtain every program and image of a selection, so that it runs with no network",
		RunE: func(command *cobra.Command, scenarios []string) error {
			plan, err := makePlan(command, selection, scenarios)
			if err != nil {
				return err
			}
			view := newRunView(plan)
			defer view.display.Close()
			if err = plan.Pull(command.Context(), view.show); err != nil && command.Context().Err() == nil {
				return exitError{reports.ExitUndecided, err}
			}
			return err
		},
	}
	addSelectionFlags(command, &selection)
	return command
}

func importCommand() *cobra.Command {
	var build harness.Build
	command := &cobra.Command{
		Use:     "import AXIS=VERSION",
		Short:   "Add a build of your own, which wins over every source until it is removed",
		Example: "  kuberepro artifacts import kubeblocks=1.1.0-myfix --binary bin/manager --chart deploy/helm",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			artifact, err := harness.ImportArtifact(command.Context(), names[0], build)
			if err == nil {
				fmt.Printf("Imported %s %s (%.19s)\n", artifact.Name, artifact.Version, artifact.Digest)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&build.Binary, "binary", "", "the executable, or a folder that holds all of them")
	flags.StringArrayVar(&build.Charts, "chart", nil, "a Helm chart, or a folder in which to look for charts (repeatable)")
	flags.StringVar(&build.CRDs, "crds", "", "a file or folder of CRDs (default: the chart folder's crds/)")
	return command
}

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove AXIS=VERSION ...",
		Short: "Remove an import, or if there is none a download or a remembered refusal",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			for _, name := range names {
				if err := harness.RemoveArtifact(command.Context(), name); err != nil {
					return err
				}
				fmt.Println("Removed", name)
			}
			return nil
		},
	}
}
