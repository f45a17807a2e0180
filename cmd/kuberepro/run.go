package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/publish/conformance"
	"github.com/kuberepro/kuberepro/internal/publish/page"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/machine"
	"github.com/kuberepro/kuberepro/internal/sys/progress"
	"github.com/kuberepro/kuberepro/reports"
)

func runCommand() *cobra.Command {
	var selection plan.Selection
	var options run.Options
	var watching bool
	command := &cobra.Command{
		Use:   "run [SCENARIO|DIR ...]",
		Short: "Run scenarios and record the matrix",
		Long: `Run scenarios, each cell on a clean cluster, and record the matrix.

Exit codes: 0 at least one verdict and no failure; 1 a verdict differs from the known
behaviour; 2 wrong usage or input; 3 a cell could not tell; 130 interrupted.`,
		Example: `  kuberepro run
  kuberepro run terraform-restart-policy --with provider-kubernetes=2.38.0,3.0.0
  kuberepro run --all --with kubernetes=1.34.3 --with helm=4.2.0
  kuberepro run ./my-bug --with kubernetes=1.32,1.33
  kuberepro run ./my-bug --build my-operator=. --watch`,
		RunE: func(command *cobra.Command, scenarios []string) error {
			p, err := makePlan(command, selection, scenarios)
			if err != nil {
				return err
			}
			noteCoverage(command, p)
			if watching {
				return watchPlan(command, p, options)
			}
			return runPlan(command, p, options, reports.Results.ExitCode)
		},
	}
	addSelectionFlags(command, &selection)
	addAllFlag(command, &selection)
	addRunFlags(command, &options)
	command.Flags().BoolVar(&watching, "watch", false, "run again whenever a scenario or a checkout changes, until Ctrl-C")
	return command
}

func addRunFlags(command *cobra.Command, options *run.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Out, "out", "out", "the folder for results; an earlier run there moves to previous/")
	flags.IntVar(&options.Parallel, "parallel", 0, "cells at once (default: chosen from the number of processors)")
	flags.BoolVar(&options.Resume, "resume", false, "keep the finished cells in --out and run the rest")
	flags.BoolVar(&options.Keep, "keep", false, "leave the clusters running until Ctrl-C")
	flags.BoolVar(&options.Shuffle, "shuffle", false, "start the cells in a random order")
	addYesFlag(command)
}

// runPlan runs a plan and prints its results. It then calls conclude, which gives the exit code.
func runPlan(command *cobra.Command, p *plan.Plan, options run.Options, conclude func(reports.Results) int) error {
	if err := consent(command, p.Footprint()); err != nil {
		return err
	}
	view := newRunView(p)
	view.out = cmp.Or(options.Out, "out")
	if options.Guest != nil {
		view.display.Plain() // A command writes to the same terminal.
	}
	options.Progress = view.show
	runner, err := run.NewRunner(p, options)
	if err != nil {
		view.display.Close()
		return err
	}
	for _, cell := range runner.Results().Cells {
		view.ended[cell.ID] = true
	}
	view.left -= len(view.ended)
	err = runner.Run(command.Context())
	view.display.Close()

	results := runner.Results()
	if len(results.Requirements) > 0 {
		fmt.Print(conformance.Of(results).Differences())
	}
	fmt.Printf("\n%s", results.Terminal(progress.Width(os.Stdout)))
	if err == nil {
		printPlaces(view.out, results)
	}
	printConformance(results)
	code := conclude(results)
	if len(view.kept) > 0 && !results.Interrupted {
		fmt.Printf("\nThese clusters run until you press Ctrl-C:\n%s", view.kept)
		printIsolation()
		<-command.Context().Done()
	}
	err = errors.Join(err, runner.Close())
	if err != nil && code == reports.ExitOK {
		code = reports.ExitUndecided
	}
	return exitError{code, err}
}

func printIsolation() {
	if machine.Isolated() {
		fmt.Printf("This is a network namespace of its own. Enter it first: nsenter --net=/proc/%d/ns/net\n", os.Getpid())
	}
}

func printPlaces(out string, results reports.Results) {
	fmt.Printf("Results are in %s; open %s\n", out, filepath.Join(out, page.FileName))
	for _, cell := range results.Cells {
		if cell.Status == reports.Fail && cell.HasVerdict() {
			fmt.Println("To attach to a report:", filepath.Join(out, "cells", cell.ID, bundle.FileInCell))
		}
	}
}
