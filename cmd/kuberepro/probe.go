package main

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/probe"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish/fanout"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

func probeCommand() *cobra.Command {
	var job probe.Job
	var format string
	work := fanout.Work{Backend: "embedded"}
	command := &cobra.Command{
		Use:   "probe SAMPLE ...",
		Short: "Look for an operator's bugs, starting from resources that it serves well",
		Long: `Vary the samples and their surroundings, disturb the operator's writes, and confirm each alarm on a clean cluster.
Each finding is a scenario in OUT/findings/NAME.

Exit codes: 0 no new finding; 1 a new finding; 2 wrong usage or input; 3 it could not look, or had no time
to confirm an alarm; 130 interrupted.`,
		Example: `  kuberepro probe config/samples/small.yaml --build my-operator=.
  kuberepro probe cluster.yaml --with kubeblocks=0.9.4 --focus spec.componentSpecs`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, samples []string) error {
			job.Samples = samples
			p, err := planWith(command, job.Selection, func() (*plan.Plan, error) { return job.Plan(command.Context()) })
			if err != nil {
				return err
			}
			work.Arguments = slices.Concat([]string{"probe"}, runArguments(command, p, samples))
			switch format {
			case "":
				return runProbe(command, &job, p)
			case "github":
				return work.GitHubMatrix(os.Stdout)
			case "job":
				return work.IndexedJob(os.Stdout)
			}
			return suggest.Unknown("format", format, []string{"github", "job"})
		},
	}
	addClusterFlags(command, &job.Selection)
	addProgramFlag(command, &job.Programs)
	addSetupFlag(command, &job.SetUp)
	flags := command.Flags()
	flags.DurationVar(&job.Budget, "budget", 10*time.Minute, "how long to look, once the programs are there")
	flags.StringVar(&job.Focus, "focus", "", "try only the inputs under this `FIELD`, such as spec.storage, and faults during their change")
	flags.StringArrayVar(&job.Ignore, "ignore", nil, "do not vary this `FIELD`, or those under it (repeatable)")
	flags.Uint64Var(&job.Seed, "seed", 1, "chooses the order of the inputs")
	flags.StringVar(&job.Out, "out", "out", "the folder for the findings and the report")
	flags.StringVar(&job.Accepted, "accepted", "", "a `DIR` of findings that are known, and so do not count")
	flags.BoolVar(&job.Resume, "resume", false, "go on with the trials that the probe in --out has left")
	flags.StringVar(&job.Shard, "shard", "", "only part `I/N` of the trials")
	flags.StringVar(&format, "format", "", "run nothing, and print the shards as github (a matrix for GitHub Actions) or job (an Indexed Job)")
	flags.IntVar(&work.Shards, "shards", 1, "the number of shards, for --format")
	flags.StringVar(&work.Image, "image", "localhost/kuberepro:latest", "the image of the job")
	command.MarkFlagsMutuallyExclusive("format", "shard")
	return command
}

func runProbe(command *cobra.Command, job *probe.Job, p *plan.Plan) error {
	var printing sync.Mutex
	job.Progress = func(line string) {
		printing.Lock()
		defer printing.Unlock()
		command.PrintErrln(printable.Line(line))
	}
	job.Supplying = func(event run.Event) { job.Progress(event.Task + ": " + event.Status) }
	result, err := job.Run(command.Context(), p)
	return concludeProbe(command, result, err)
}

// concludeProbe prints the report, and chooses the exit code.
func concludeProbe(command *cobra.Command, result probe.Result, err error) error {
	fmt.Print(result.Report)
	switch {
	case plan.IsBadInput(err) || command.Context().Err() != nil:
		return err
	case result.New > 0:
		return exitError{reports.ExitFailed, err}
	case err != nil:
		return exitError{reports.ExitUndecided, err}
	}
	return nil
}
