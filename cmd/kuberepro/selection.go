package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/harness"
)

func addSelectionFlags(command *cobra.Command, selection *harness.Selection) {
	flags := command.Flags()
	flags.StringVar(&selection.Profile, "profile", "", "a built-in profile of versions, or a profile file")
	flags.StringArrayVar(&selection.With, "with", nil, "replace an axis of the profile: `AXIS=V1,V2` (repeatable)")
	flags.StringSliceVar(&selection.Variants, "variant", nil, "only the variant with this `NAME` (repeatable)")
	flags.StringVar(&selection.Backend, "backend", "", "where clusters come from: embedded (the default) or kind")
	flags.IntVar(&selection.Repeat, "repeat", 1, "attempts at each cell; each is a cell of its own")
	flags.StringVar(&selection.Shard, "shard", "", "only part `I/N` of the cells")
}

func makePlan(command *cobra.Command, selection harness.Selection, scenarios []string) (*harness.Plan, error) {
	if selection.Repeat == 0 {
		return nil, fmt.Errorf("--repeat is %d; give 1 or more", selection.Repeat)
	}
	selection.Scenarios = scenarios
	plan, err := harness.NewPlan(command.Context(), selection)
	if err != nil {
		return nil, err
	}
	for _, note := range plan.Notes() {
		command.PrintErrln(note)
	}
	return plan, nil
}
