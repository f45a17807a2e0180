package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish/fanout"
	"github.com/kuberepro/kuberepro/internal/publish/history"
	"github.com/kuberepro/kuberepro/internal/publish/planfile"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

func planCommand() *cobra.Command {
	var selection plan.Selection
	var format string
	var work fanout.Work
	command := &cobra.Command{
		Use:   "plan [SCENARIO|DIR ...]",
		Short: "Print the cells of a selection, or the CI matrix or Job that would run them",
		Example: `  kuberepro plan --profile nightly --pairwise
  kuberepro plan --profile nightly --format github --shards 3
  kuberepro plan --format job --shards 3 --image registry.example/kuberepro:1 | kubectl create -f -`,
		RunE: func(command *cobra.Command, scenarios []string) error {
			if formats := []string{"table", "json", "github", "job", "args"}; !slices.Contains(formats, format) {
				return suggest.Unknown("format", format, formats)
			}
			if selection.Shard != "" && (format == "github" || format == "job") {
				return fmt.Errorf("--format %s describes every shard; give --shards N in place of --shard", format)
			}
			p, err := makePlan(command, selection, scenarios)
			if err != nil {
				return err
			}
			noteCoverage(command, p)
			work.Backend, work.Arguments = p.BackendFlag(), runArguments(command, p, scenarios)
			switch format {
			case "json":
				return planfile.Write(os.Stdout, p.Listing())
			case "github":
				return work.GitHubMatrix(os.Stdout)
			case "job":
				if err := addInputs(&work, p); err != nil {
					return err
				}
				return work.IndexedJob(os.Stdout)
			case "args":
				_, err := fmt.Println(shellescape.QuoteCommand(work.Arguments))
				return err
			}
			return printTable(p)
		},
	}
	addSelectionFlags(command, &selection)
	addAllFlag(command, &selection)
	command.Flags().StringVar(&format, "format", "table", "table, json, github (a matrix for GitHub Actions), job (a Kubernetes Indexed Job) or args (the selection, pinned)")
	command.Flags().IntVar(&work.Shards, "shards", 1, "the number of shards, for github and job")
	command.Flags().StringVar(&work.Image, "image", "localhost/kuberepro:latest", "the image of the job, built from the Containerfile")
	return command
}

// noteCoverage says how many of the built-in scenarios a selection covers, if it names none and does not get them all.
func noteCoverage(command *cobra.Command, p *plan.Plan) {
	covered := map[string]bool{}
	for _, cell := range p.Cells {
		covered[cell.Scenario] = true
	}
	for _, cell := range p.Elsewhere {
		covered[cell.Scenario] = true
	}
	if all := len(library.Names()); len(p.Selection.Scenarios) == 0 && !p.Selection.All && len(covered) < all {
		command.PrintErrf("This covers %d of the %d built-in scenarios. `kuberepro list` names them all, and `kuberepro affects` says which hit your versions.\n", len(covered), all)
	}
}

// runArguments repeats the selection with its versions fixed, so that a release in mid-run cannot give the shards different plans.
func runArguments(command *cobra.Command, p *plan.Plan, scenarios []string) []string {
	arguments := slices.Concat(scenarios, p.Pins())
	notRepeated := []string{"format", "shards", "image", "profile", "backend", "with", "feature-gate"}
	command.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if !slices.Contains(notRepeated, flag.Name) {
				arguments = append(arguments, "--"+flag.Name+"="+value)
			}
		}
	})
	return arguments
}

// addInputs gives the pods of a Job the user's own scenarios, profile and recorded times, which its image lacks.
func addInputs(work *fanout.Work, p *plan.Plan) error {
	if len(p.Selection.Build) > 0 {
		return errors.New("--build: a pod has no checkout; import the build with `kuberepro artifacts import`, make the image, and name the build with --with")
	}
	if named := len(p.Selection.Scenarios); named > 0 {
		var names []string
		for _, s := range p.Scenarios {
			if slices.Contains(library.Names(), s.Folder()) {
				names = append(names, s.Name)
			} else {
				names = append(names, work.AddFolder("scenarios/"+s.Name, s.Files()))
			}
		}
		work.Arguments = append(names, work.Arguments[named:]...)
	}
	for i, argument := range work.Arguments {
		flag, file, _ := strings.Cut(argument, "=")
		name := "profile.yaml"
		if flag == "--durations" {
			name, file = "results.json", filepath.Join(strings.TrimSuffix(file, "results.json"), "results.json")
		} else if flag != "--profile" || slices.Contains(profile.Names(), file) {
			continue
		}
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		work.Arguments[i] = flag + "=" + path.Join(work.AddFolder("", map[string][]byte{name: content}), name)
	}
	return nil
}

func printTable(p *plan.Plan) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "SCENARIO\tVARIANT\tON\tEXPECTED")
	cells, skipped := p.Listing(), 0
	for _, cell := range cells {
		expected := string(cell.Expected)
		if cell.Outcome == reports.Skipped {
			expected, skipped = "skipped: "+cell.Reason, skipped+1
		} else if expected == "" {
			expected = "-"
		}
		if cell.RealNode != "" && cell.Outcome != reports.Skipped {
			expected = strings.TrimPrefix(expected+"; needs a real node, since "+cell.RealNode, "-; ")
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", cell.Scenario, cell.Variant, printable.Line(strings.Join(history.Place(cell).On, ", ")), printable.Line(expected))
	}
	_, _ = fmt.Fprintf(table, "%d cells, %d of them skipped\n", len(cells), skipped)
	return table.Flush()
}
