package main

import (
	"bufio"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

func addYesFlag(command *cobra.Command) {
	command.Flags().Bool("yes", false, "do not ask before writing to an existing cluster, or running what could act outside a cell in someone else's input")
}

// newGate asks only on a terminal, since a pipe may hold someone else's text.
func newGate(command *cobra.Command) *trust.Gate {
	gate := &trust.Gate{Show: func(list string) { command.PrintErr(printable.Text(list)) }}
	gate.Yes, _ = command.Flags().GetBool("yes")
	if term.IsTerminal(int(os.Stdin.Fd())) {
		gate.Ask = func() bool { return ask(command, "Run them?") }
	}
	return gate
}

// consent shows what is about to happen and asks, unless there is nothing to show or --yes was given.
func consent(command *cobra.Command, about string) error {
	command.PrintErr(printable.Text(about))
	if yes, _ := command.Flags().GetBool("yes"); yes || about == "" || ask(command, "Go on?") {
		return nil
	}
	return errors.New("nothing was started; answer y, or give --yes")
}

func ask(command *cobra.Command, question string) bool {
	yes := slices.Contains([]string{"y", "yes"}, answer(command, question+" [y/N] "))
	if !yes {
		command.PrintErrln()
	}
	return yes
}

// answer reads one line, in lower case. It is empty at the end of the input, and after an interruption.
func answer(command *cobra.Command, prompt string) string {
	command.PrintErr(prompt)
	lines := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
		lines <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-lines:
		return line
	case <-command.Context().Done():
		return ""
	}
}
