package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// outputFormat is the value of --format: text or json.
type outputFormat string

// formatFlag gives a command --format.
func formatFlag(command *cobra.Command) *outputFormat {
	format := outputFormat("text")
	command.Flags().Var(&format, "format", "text, or json for programs")
	return &format
}

// JSON reports whether the command is to print JSON, and nothing else, on standard output.
func (f *outputFormat) JSON() bool { return *f == "json" }

func (f *outputFormat) String() string { return string(*f) }

func (f *outputFormat) Type() string { return "string" }

func (f *outputFormat) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("write text or json")
	}
	*f = outputFormat(value)
	return nil
}

// say returns the function that prints a line of the answer, which goes to standard error beside JSON.
func (f *outputFormat) say(command *cobra.Command) func(string) {
	if f.JSON() {
		return noteTo(command)
	}
	return printLine
}

func printLine(line string) { fmt.Println(printable.Line(line)) }

// noteTo returns a function that prints a line on standard error.
func noteTo(command *cobra.Command) func(string) {
	return func(line string) { command.PrintErrln(printable.Line(line)) }
}

// noteEnds returns a function that prints how each task ended on standard error.
func noteEnds(command *cobra.Command) func(run.Event) {
	return func(event run.Event) {
		if event.Done {
			noteTo(command)(event.Task + ": " + event.Status)
		}
	}
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
