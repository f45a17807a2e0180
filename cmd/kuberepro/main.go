// Command kuberepro turns a Kubernetes bug report into a verdict.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/reports"
)

// exitError carries an exit code. Any other error is wrong usage or input.
type exitError struct {
	code int
	// cause is nil when the report has said it all.
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func main() { os.Exit(execute()) }

func execute() int {
	// client-go logs each broken watch of a cluster that is being stopped.
	klog.SetLogger(logr.Discard())
	ctx, stop := watchSignals()
	defer stop()

	err := untilInterrupted(ctx, rootCommand())
	if err == nil {
		return reports.ExitOK
	}
	exit, hasCode := errors.AsType[exitError](err)
	if !hasCode {
		exit = exitError{reports.ExitUsage, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "kuberepro:", printable.Text(publish.ScenarioCleaner(nil).Text(exit.cause.Error())))
	}
	return exit.code
}

func rootCommand() *cobra.Command {
	if isKubectlPlugin() {
		return pluginCommand()
	}
	root := &cobra.Command{
		Use:           "kuberepro",
		Short:         "Reproduce Kubernetes bugs on the real programs, and record a pass/fail matrix",
		SilenceUsage:  true,
		SilenceErrors: true,
		Version:       stamp.Version(),
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(runCommand(), listCommand(), affectsCommand(), rehearseCommand(), artifactsCommand(), doctorCommand(), bundleCommand(), replayCommand(), reportCommand(), planCommand(), conformCommand(),
		triageCommand(), captureCommand(), probeCommand(), initCommand(), lintCommand(), evalCommand(), guideCommand(), schemaCommand(), bisectCommand(), shrinkCommand(), cleanCommand(), upCommand(), execCommand())
	return root
}
