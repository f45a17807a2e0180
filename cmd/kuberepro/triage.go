package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/triage"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

func triageCommand() *cobra.Command {
	var job triage.Job
	var parallel int
	var format *outputFormat
	command := &cobra.Command{
		Use:   "triage REPORT",
		Short: "Reproduce a pasted bug report, find the release that fixed it, and write a reply",
		Long: `Read a bug report, run it on the reported versions and the newest, shrink it, bisect, and write a bundle and a reply.
REPORT is a file of text, the JSON of ` + "`gh issue view`" + `, or - for standard input. Of its commands, only kubectl and helm are run.
It is reproduced by a panic, a loop or a plan that is never empty, or by a quoted error from a step that succeeds on a later release.
Exit codes: 0 reproduced; 2 nothing could be read; 3 inconclusive; 130 interrupted.`,
		Example: `  kuberepro triage issue.md
  gh issue view 123 --json title,body,comments,createdAt | kuberepro triage - --budget 10m`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if job.Budget < 0 {
				return fmt.Errorf("--budget is %s; give 0s or more", job.Budget)
			}
			job.Report, job.Gate = files[0], newGate(command)
			job.Say, job.Progress = format.say(command), noteEnds(command)
			job.RunPlan = func(p *plan.Plan, out string) (reports.Results, error) {
				return runQuietly(command.Context(), p, run.Options{Out: out, Parallel: parallel})
			}
			result, err := job.Run(command.Context())
			if result != nil && format.JSON() {
				err = errors.Join(err, printJSON(result))
			}
			if plan.IsBadInput(err) || command.Context().Err() != nil {
				return err
			}
			if result.Reproduced {
				return exitError{reports.ExitOK, err}
			}
			return exitError{reports.ExitUndecided, err}
		},
	}
	flags := command.Flags()
	flags.StringVar(&job.Out, "out", "out", "the folder for the scenario, the results, the bundle and the reply")
	flags.DurationVar(&job.Budget, "budget", 5*time.Minute, "how long to go on; the verdict is always waited for")
	flags.IntVar(&parallel, "parallel", 0, "cells at once (default: chosen from the number of processors)")
	format = formatFlag(command)
	addYesFlag(command)
	addClusterFlags(command, &job.Selection)
	return command
}
