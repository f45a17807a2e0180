package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

const backendHelp = "where clusters come from: auto (the default on Linux: embedded, and kind for a cell that needs a real node), embedded, kind or existing"

func addSelectionFlags(command *cobra.Command, selection *plan.Selection) {
	addCellFlags(command, selection)
	addKubeconfigFlags(command, selection)
	flags := command.Flags()
	flags.StringVar(&selection.StandInImage, "stand-in-image", "", "on existing, the `IMAGE` for placeholder workloads (default registry.k8s.io/pause:3.10)")
	addMatrixFlags(command, selection)
}

func addAllFlag(command *cobra.Command, selection *plan.Selection) {
	command.Flags().BoolVar(&selection.All, "all", false, "every built-in scenario that applies to the programs and versions given; the others are named")
}

func addMatrixFlags(command *cobra.Command, selection *plan.Selection) {
	flags := command.Flags()
	flags.IntVar(&selection.Repeat, "repeat", 1, "attempts at each cell; each is a cell of its own")
	flags.StringVar(&selection.Shard, "shard", "", "only part `I/N` of the cells")
	flags.StringVar(&selection.Durations, "durations", "", "balance the shards by the times in this `DIR` of earlier results")
	flags.BoolVar(&selection.Pairwise, "pairwise", false, "cover every pair of versions, and not every combination")
}

// addCellFlags adds those that describe a cell on a cluster of its own.
func addCellFlags(command *cobra.Command, selection *plan.Selection) {
	command.Flags().StringSliceVar(&selection.Variants, "variant", nil, "only the variant with this `NAME` (repeatable)")
	addClusterFlags(command, selection)
}

func addBuildFlag(command *cobra.Command, selection *plan.Selection) {
	command.Flags().StringArrayVar(&selection.Build, "build", nil, "build an axis from a checkout: `AXIS=PATH` or AXIS=PATH@COMMIT (repeatable)")
}

// addClusterFlags adds those that describe a cluster and its programs.
func addClusterFlags(command *cobra.Command, selection *plan.Selection) {
	addBuildFlag(command, selection)
	flags := command.Flags()
	flags.StringVar(&selection.Profile, "profile", "", "a built-in profile of versions, or a profile file")
	flags.StringArrayVar(&selection.With, "with", nil, "replace an axis of the profile: `AXIS=V1,V2` (repeatable)")
	flags.StringVar(&selection.Backend, "backend", "", backendHelp)
	flags.IntVar(&selection.Nodes, "nodes", 0, "nodes in each cluster (default 1)")
	flags.Func("feature-gate", "set a feature gate in each cluster: `NAME=true|false` (repeatable)", func(setting string) error {
		name, value, _ := strings.Cut(setting, "=")
		on, err := strconv.ParseBool(value)
		if err != nil {
			return errors.New("write NAME=true or NAME=false")
		}
		if selection.FeatureGates == nil {
			selection.FeatureGates = map[string]bool{}
		}
		selection.FeatureGates[name] = on
		return nil
	})
	flags.BoolVar(&selection.Unsupported, "unsupported", false, "also run operators on a Kubernetes that they do not support")
	addCompletions(command)
}

func addKubeconfigFlags(command *cobra.Command, selection *plan.Selection) {
	flags := command.Flags()
	flags.StringVar(&selection.Kubeconfig, "kubeconfig", "", "use the existing cluster in this `FILE`")
	flags.StringVar(&selection.Context, "context", "", "a context of --kubeconfig other than its current one")
}

// silentPlanning is how long planning may take without a word.
const silentPlanning = 20 * time.Second

func makePlan(command *cobra.Command, selection plan.Selection, scenarios []string) (*plan.Plan, error) {
	selection.Scenarios = scenarios
	return planWith(command, selection, func() (*plan.Plan, error) { return plan.New(command.Context(), selection) })
}

func planWith(command *cobra.Command, selection plan.Selection, planner func() (*plan.Plan, error)) (*plan.Plan, error) {
	if command.Flags().Changed("repeat") && selection.Repeat == 0 {
		return nil, fmt.Errorf("--repeat is %d; give 1 or more", selection.Repeat)
	}
	slow := time.AfterFunc(silentPlanning, func() { command.PrintErrln("Still planning; a source may be slow to say what it has.") })
	p, err := planner()
	slow.Stop()
	if err != nil {
		return nil, err
	}
	printNotes(command, p)
	return p, nil
}

func printNotes(command *cobra.Command, p *plan.Plan) {
	for _, definition := range p.WorkedOut {
		command.PrintErrf("This definition was worked out from the checkout. To keep or change it, save it and list it under a scenario's programs.\n\n%s\n", printable.Text(string(definition)))
	}
	for _, note := range p.Notes {
		command.PrintErrln(printable.Line(note))
	}
}
