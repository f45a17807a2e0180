package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/probe"
	"github.com/kuberepro/kuberepro/internal/action/report"
	"github.com/kuberepro/kuberepro/internal/publish/page"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/internal/sys/progress"
)

func reportCommand() *cobra.Command {
	var job report.Job
	command := &cobra.Command{
		Use:   "report DIR|FILE.zip ...",
		Short: "Rebuild the reports of a run or a bundle, merge shards, or list what changed",
		Long:  "Rebuild or merge reports, with no cluster. The exit codes are those of run, and a missing shard gives 3.\nIt also merges the shards of a probe, with the exit codes of probe.",
		Example: `  kuberepro report out
  kuberepro report shard-1 shard-2 shard-3 --out site --history history.jsonl
  kuberepro report out --since out/previous`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, inputs []string) error {
			job.Warn = noteTo(command)
			if slices.ContainsFunc(inputs, probe.IsProbe) {
				if slices.ContainsFunc([]string{"since", "history", "plan", "redact", "no-redact"}, command.Flags().Changed) {
					return errors.New("only --out applies to the shards of a probe; drop the other flags")
				}
				result, err := probe.Merge(inputs, cmp.Or(job.Out, "report"), job.Warn)
				return concludeProbe(command, result, err)
			}
			made, err := job.Run(inputs)
			if err != nil {
				return err
			}
			if job.Since == "" {
				fmt.Print(made.Results.Terminal(progress.Width(os.Stdout)))
				printConformance(made.Results)
				fmt.Println("Open", filepath.Join(made.Dir, page.FileName))
			}
			for _, line := range made.Changes {
				fmt.Println(printable.Line(line))
			}
			return exitError{made.Results.ExitCode(), nil}
		},
	}
	flags := command.Flags()
	flags.StringVar(&job.Out, "out", "", "the folder for redacted reports (default: in place for one folder, and otherwise report)")
	flags.StringVar(&job.Since, "since", "", "list only what changed since a folder of results, a bundle or a history file")
	flags.StringVar(&job.History, "history", "", "add these results to a history `FILE`, and show it in the page")
	flags.StringArrayVar(&job.Plans, "plan", nil, "a `FILE` from plan --format json, whose cells must all be there (repeatable)")
	addRedactionFlags(command, &job.Redaction)
	return command
}
