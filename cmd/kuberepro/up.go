package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/guest"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

func upCommand() *cobra.Command {
	var selection plan.Selection
	var definitions, setup []string
	command := &cobra.Command{
		Use:   "up",
		Short: "Start one cluster to use by hand, until Ctrl-C",
		Long: `Start one cluster to use by hand, until Ctrl-C. It gets only the operators that --with, --build or --program names.

Exit codes: 2 wrong usage; 3 the cluster did not start, or did not last; 130 interrupted.`,
		Example: "  kuberepro up --with kubernetes=1.33 --build my-operator=.",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := planWith(command, selection, func() (*plan.Plan, error) { return guest.PlanUp(command.Context(), selection, definitions, setup) })
			if err != nil {
				return err
			}
			view := newRunView(p)
			closeView := sync.OnceFunc(view.display.Close)
			defer closeView()
			up := guest.Up{Progress: view.show, OnCrash: func(err error) { command.PrintErrln(printable.Text(err.Error())) }}
			up.Ready = func(visit cell.Visit) {
				closeView()
				printVisit(p.Cells[0].Versions, visit)
			}
			if err := up.Run(command.Context(), p); err != nil {
				return exitError{reports.ExitUndecided, err}
			}
			return nil
		},
	}
	addClusterFlags(command, &selection)
	addProgramFlag(command, &definitions)
	addSetupFlag(command, &setup)
	return command
}

func printVisit(versions map[string]string, visit cell.Visit) {
	for _, axis := range slices.Sorted(maps.Keys(versions)) {
		fmt.Println("Running", axis, versions[axis])
	}
	fmt.Println("Stand-ins:", printable.Line(strings.Join(visit.StandIns, "; ")))
	fmt.Println("Logs are in", visit.LogDir)
	printIsolation()
	fmt.Printf("The cluster and its logs stay until you press Ctrl-C. To use it:\nexport KUBECONFIG=%s\n", shellescape.Quote(visit.Kubeconfig))
}
