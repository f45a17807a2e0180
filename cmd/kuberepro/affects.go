package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/affects"
	"github.com/kuberepro/kuberepro/reports"
)

func affectsCommand() *cobra.Command {
	var question affects.Question
	var format *outputFormat
	var strict bool
	command := &cobra.Command{
		Use:   "affects [SCENARIO|DIR ...]",
		Short: "Say which known bugs hit your versions, without running anything",
		Long: `Say which known bugs hit your versions, from the known behaviour of every scenario.
A folder adds your own scenarios. Naming a built-in scenario leaves out the other built-in ones.
With --to it says what blocks that upgrade, and gives a path that keeps every program supported.

Exit codes: 0; with --strict 1 if a bug affects the versions, or with --to if the upgrade is blocked; 2 wrong usage or input; 130 interrupted.`,
		Example: `  kuberepro affects --with kubernetes=1.33.4 --with provider-kubernetes=2.38.0
  kuberepro affects --kubeconfig ~/.kube/config --to kubernetes=1.34.3`,
		RunE: func(command *cobra.Command, scenarios []string) error {
			question.Scenarios = scenarios
			answer, err := affects.Ask(command.Context(), question)
			if err == nil && format.JSON() {
				err = printJSON(answer)
			} else if err == nil {
				fmt.Print(answer.Text())
			}
			if err == nil && strict && answer.Fails() {
				return exitError{reports.ExitFailed, nil}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&question.With, "with", nil, "a release, a series or a range that you run, or none: `AXIS=V1,V2` (repeatable)")
	flags.StringArrayVar(&question.To, "to", nil, "decide on an upgrade to `AXIS=VERSION` (repeatable)")
	flags.StringVar(&question.Profile, "profile", "", "a profile that lists every program that you run")
	flags.StringVar(&question.Kubeconfig, "kubeconfig", "", "read the versions from the cluster in this `FILE`; nothing is written there")
	flags.StringVar(&question.Context, "context", "", "a context of --kubeconfig other than its current one")
	format = formatFlag(command)
	flags.BoolVar(&strict, "strict", false, "exit with 1 if a bug affects the versions, or with --to if the upgrade brings a bug or leaves a program unsupported")
	addCompletions(command)
	return command
}
