package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

func initCommand() *cobra.Command {
	var from string
	var format *outputFormat
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first scenario, in my-bug unless another folder is named",
		Example: `  kuberepro init
  kuberepro init sidecar-loop --from issue.md`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, dirs []string) error {
			dir := append(dirs, "my-bug")[0]
			draft, err := importer.Write(dir, from)
			if err != nil {
				return err
			}
			dir = filepath.Clean(dir)
			if filepath.IsLocal(dir) {
				dir = "./" + dir
			}
			if format.JSON() {
				return printDraft(dir, draft)
			}
			if draft != nil {
				for _, note := range draft.Notes {
					fmt.Println(printable.Line(note))
				}
				if draft.Unusable != nil {
					return unusable(dir, draft)
				}
			}
			fmt.Printf("Wrote %s. Read its scenario.yaml, and then: kuberepro run %s\n", dir, shellescape.Quote(dir))
			if draft != nil {
				// Its gaps are still to be filled, so it is never said to have no mistake.
				return exitError{printProblems(library.Lint(dir), false), nil}
			}
			return lint([]string{dir}, false)
		},
	}
	command.Flags().StringVar(&from, "from", "", "manifests, Terraform files, or the text of a bug report: a `FILE` or a folder")
	format = formatFlag(command)
	return command
}

func unusable(dir string, draft *importer.Draft) error {
	return fmt.Errorf("%w; %s has a draft with no steps, and the code to mend", draft.Unusable, dir)
}

// printDraft prints the JSON form of init's answer. The draft is nil for the example.
func printDraft(dir string, draft *importer.Draft) error {
	draft = cmp.Or(draft, &importer.Draft{Listing: importer.NewListing()})
	findings := append([]library.Problem{}, library.Lint(dir)...)
	err := printJSON(struct {
		FormatVersion int               `json:"formatVersion"`
		Scenario      string            `json:"scenario"`
		Versions      map[string]string `json:"versions,omitempty"`
		Findings      []library.Problem `json:"findings"`
		importer.Listing
	}{1, dir, draft.Versions, findings, draft.Listing})
	switch {
	case err != nil:
		return err
	case draft.Unusable != nil:
		return unusable(dir, draft)
	}
	return exitError{lintExitCode(findings, false), nil}
}
