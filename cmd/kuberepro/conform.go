package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish/conformance"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

func conformCommand() *cobra.Command {
	selection := plan.Selection{Conform: true}
	var options run.Options
	command := &cobra.Command{
		Use:   "conform [SCENARIO|DIR ...]",
		Short: "Ask whether a stack behaves as its users expect, in groups of requirements",
		Long: `Run the scenarios as requirements: every cell is expected to be healthy, whatever is known of its versions.
It writes conformance.json and badge.svg. The exit codes are those of run, and a requirement that was skipped gives 3.`,
		Example: "  kuberepro conform --group one-apply-convergence --with provider-kubernetes=3.0.1",
		RunE: func(command *cobra.Command, scenarios []string) error {
			p, err := makePlan(command, selection, scenarios)
			if err != nil {
				return err
			}
			return runPlan(command, p, options, reports.Results.ExitCode)
		},
	}
	addSelectionFlags(command, &selection)
	command.Flags().StringSliceVar(&selection.Groups, "group", nil, "only this group: sidecar-tolerance, one-apply-convergence, service-exposure, or data-survival, which needs kind and runs only when named")
	addRunFlags(command, &options)
	return command
}

func printConformance(results reports.Results) {
	if len(results.Requirements) > 0 {
		fmt.Printf("\n%s", conformance.Of(results).Text())
	}
}
