package main

import (
	"errors"

	"github.com/spf13/cobra"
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
