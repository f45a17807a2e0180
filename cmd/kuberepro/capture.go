package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kuberepro/kuberepro/internal/action/capture"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// isKubectlPlugin reports whether the program was started as kubectl-repro, which is capture alone.
func isKubectlPlugin() bool { return filepath.Base(os.Args[0]) == "kubectl-repro" }

// pluginCommand is capture under the name that kubectl gives it.
func pluginCommand() *cobra.Command {
	command := captureCommand()
	command.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl repro"}
	command.Use, command.Example = "kubectl-repro [KIND/NAME]", "  kubectl repro -n shop"
	command.SilenceUsage, command.SilenceErrors = true, true
	return command
}

func captureCommand() *cobra.Command {
	var job capture.Job
	var format *outputFormat
	connection := genericclioptions.NewConfigFlags(false)
	connection.CacheDir = nil
	command := &cobra.Command{
		Use:   "capture [KIND/NAME] --kubeconfig FILE",
		Short: "Find what misbehaves in a live cluster, reproduce it on a clean one, and write a bundle",
		Long: `Watch a namespace for what loops, keeps changing, crashes or is never ready, and take that object with all that it refers to.
Reproduce it on a clean cluster with the same versions, look for its trigger, and write a scenario, results and a bundle.
It only gets, lists and watches in your cluster, and Secrets get made-up values.
Exit codes: 0 reproduced; 2 nothing could be read; 3 not reproduced, or nothing was found; 130 interrupted.`,
		Example: `  kuberepro capture --kubeconfig ~/.kube/config -n shop
  kuberepro capture cluster/demo --kubeconfig ~/.kube/config --with kubeblocks=0.9.2 --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, targets []string) (err error) {
			job.Target = strings.Join(targets, "")
			switch {
			case *connection.KubeConfig == "" && !isKubectlPlugin():
				return errors.New("capture needs --kubeconfig; your own is never used unless you name it")
			case len(targets) > 0 && !strings.Contains(job.Target, "/"):
				return fmt.Errorf("%s: write KIND/NAME, such as deployment/web", job.Target)
			case job.Watch <= 0 || job.Budget < 0 || job.MaxRequests <= 0:
				return errors.New("give a --watch and --max-requests above 0, and a --budget of 0s or more")
			}
			if job.Config, err = connection.ToRESTConfig(); err != nil {
				return err
			}
			if job.Namespace, _, err = connection.ToRawKubeConfigLoader().Namespace(); err != nil {
				return err
			}
			return runCapture(command, &job, format)
		},
	}
	flags := command.Flags()
	connection.AddFlags(flags)
	flags.Lookup("kubeconfig").Usage = "the `FILE` by which to reach the live cluster"
	flags.StringVar(&job.Out, "out", "out", "the folder for the scenario, the results and the bundle")
	format = formatFlag(command)
	flags.DurationVar(&job.Watch, "watch", 10*time.Second, "how long to watch the namespace")
	flags.DurationVar(&job.Budget, "budget", time.Minute, "how long to go on looking for the trigger and cutting")
	flags.IntVar(&job.MaxRequests, "max-requests", 2000, "the most requests to send to the live cluster")
	addYesFlag(command)
	addClusterFlags(command, &job.Selection)
	addProgramFlag(command, &job.Programs)
	return command
}

func runCapture(command *cobra.Command, job *capture.Job, format *outputFormat) error {
	job.Gate = newGate(command)
	job.Say, job.Progress = format.say(command), noteEnds(command)
	if job.Gate.Ask != nil {
		job.Choose = func(count int) int {
			if number, err := strconv.Atoi(answer(command, fmt.Sprintf("Which one? [1-%d] ", count))); err == nil && number > 0 && number <= count {
				return number
			}
			return 0
		}
		job.Confirm = func() bool { return job.Gate.Yes || ask(command, "Go on?") }
	}
	job.RunPlan = func(p *plan.Plan, out string) (reports.Results, error) {
		return runQuietly(command.Context(), p, run.Options{Out: out})
	}
	err := job.Run(command.Context())
	if plan.IsBadInput(err) || command.Context().Err() != nil {
		return err
	}
	if format.JSON() {
		err = errors.Join(err, printJSON(job.Result))
	}
	if err == nil && job.Result.Outcome == reports.Reproduced {
		return nil
	}
	return exitError{reports.ExitUndecided, err}
}
