package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/inventory"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/reports"
)

func artifactsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "artifacts",
		Short: "Manage the cache of programs and images",
		// Without these, an unknown subcommand would print the help and exit 0.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(artifactsListCommand(), pullCommand(), exportCommand(), importCommand(), removeCommand(), pruneCommand())
	return command
}

func artifactsListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the cache",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cached, err := inventory.List(command.Context())
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintln(table, "NAME\tVERSION\tSOURCE\tDIGEST")
			for _, artifact := range cached {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", artifact.Name, artifact.Version, artifact.Source, content(artifact))
			}
			return errors.Join(err, table.Flush())
		},
	}
}

func pullCommand() *cobra.Command {
	return obtainCommand("pull", "Obtain every program and image of a selection, so that it runs with no network", run.Pull)
}

func exportCommand() *cobra.Command {
	var file string
	command := obtainCommand("export", "Write all that a selection needs to one file, for import on a machine with no network",
		func(ctx context.Context, p *plan.Plan, progress func(run.Event)) error {
			return run.Export(ctx, p, file, progress)
		})
	command.Flags().StringVarP(&file, "output", "o", "kuberepro-artifacts.zip", "the `FILE` to write")
	return command
}

func obtainCommand(name, short string, obtain func(context.Context, *plan.Plan, func(run.Event)) error) *cobra.Command {
	var selection plan.Selection
	command := &cobra.Command{
		Use:   name + " [SCENARIO|DIR ...]",
		Short: short,
		RunE: func(command *cobra.Command, scenarios []string) error {
			p, err := makePlan(command, selection, scenarios)
			if err != nil {
				return err
			}
			// Making a node image starts containers, which must be removed.
			defer interrupt.Hold()()
			view := newRunView(p)
			defer view.display.Close()
			err = obtain(command.Context(), p, view.show)
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return exitError{reports.ExitUndecided, err}
			}
			return err
		},
	}
	addSelectionFlags(command, &selection)
	return command
}

func importCommand() *cobra.Command {
	var build artifacts.Build
	var scenario string
	var as []string
	command := &cobra.Command{
		Use:   "import AXIS=VERSION | --as NAME ARCHIVE | FILE",
		Short: "Add a build or an image of your own, which wins over every source until it is removed; or a file from export",
		Example: `  kuberepro artifacts import my-operator=1.1.0-myfix --scenario my-bug --binary bin/manager --chart deploy/helm
  kuberepro artifacts import --as redis:7 my-redis.tar
  kuberepro artifacts import kuberepro-artifacts.zip`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			if as != nil {
				return importImage(command, as, names[0])
			}
			if _, err := os.Stat(names[0]); command.Flags().NFlag() == 0 && (err == nil || strings.HasSuffix(names[0], ".zip")) {
				imported, err := inventory.Restore(command.Context(), names[0])
				printArtifacts("Imported", imported...)
				return err
			}
			artifact, err := inventory.Import(command.Context(), names[0], scenario, build)
			if err == nil {
				printArtifacts("Imported", artifact)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&as, "as", nil, "the `NAME` of the image that ARCHIVE, from docker save, replaces (repeatable)")
	flags.StringVar(&build.Binary, "binary", "", "the executable, or a folder that holds all of them")
	flags.StringVar(&build.Image, "image", "", "an archive from docker save, in place of --binary")
	flags.StringArrayVar(&build.Charts, "chart", nil, "a Helm chart, or a folder in which to look for charts (repeatable)")
	flags.StringVar(&scenario, "scenario", "", "the `DIR` of the scenario that declares the axis")
	flags.StringVar(&build.CRDs, "crds", "", "a file or folder of CRDs (default: the chart folder's crds/)")
	return command
}

func importImage(command *cobra.Command, names []string, archive string) error {
	if command.Flags().NFlag() > 1 {
		return errors.New("--as imports an image, and takes no other flag")
	}
	for _, name := range names {
		artifact, err := inventory.ImportImage(command.Context(), name, archive)
		if err != nil {
			return err
		}
		printArtifacts("Imported", artifact)
	}
	return nil
}

func printArtifacts(verb string, artifacts ...reports.Artifact) {
	for _, artifact := range artifacts {
		fmt.Printf("%s %s %s (%s)\n", verb, artifact.Name, artifact.Version, content(artifact))
	}
}

// content is the start of the digest, or for a copy of a cluster what it holds.
func content(artifact reports.Artifact) string {
	return cmp.Or(fmt.Sprintf("%.19s", artifact.Digest), artifact.Origin)
}

func pruneCommand() *cobra.Command {
	var days uint
	command := &cobra.Command{
		Use:   "prune",
		Short: "Remove the downloads that no run has used lately, and old copies of clusters; imports stay",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			removed, err := inventory.Prune(command.Context(), time.Duration(min(days, 36500))*24*time.Hour)
			printArtifacts("Removed", removed...)
			if len(removed) == 0 && err == nil {
				fmt.Printf("No download has been unused for %d days.\n", days)
			}
			return err
		},
	}
	command.Flags().UintVar(&days, "days", 30, "how long a download must have been unused")
	return command
}

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove AXIS=VERSION|IMAGE ...",
		Short: "Remove an import, or if there is none a download or a remembered refusal",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			for _, name := range names {
				if err := inventory.Remove(command.Context(), name); err != nil {
					return err
				}
				fmt.Println("Removed", name)
			}
			return nil
		},
	}
}
