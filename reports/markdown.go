package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// plainLink matches an address that can stand between angle brackets as it is.
var plainLink = regexp.MustCompile(`^https?://[\w./#?=&%:+~-]+$`)

// Markdown is the answer without its title, as a list.
func (a Answer) Markdown() string {
	var out strings.Builder
	for _, line := range a.Lines {
		fmt.Fprintf(&out, "- **%s:** %s\n", printable.Markdown(line.Label), printable.Markdown(line.Text))
	}
	for _, link := range a.Upstream {
		if plainLink.MatchString(link) {
			link = "<" + link + ">"
		} else {
			link = printable.Markdown(link)
		}
		fmt.Fprintf(&out, "- Reported at %s\n", link)
	}
	if a.Title != a.Scenario {
		fmt.Fprintf(&out, "- Scenario: %s\n", printable.Markdown(a.Scenario))
	}
	return out.String()
}

func (r Results) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# kuberepro matrix\n\n%s\n", r.Overview())
	for _, answer := range r.Answers() {
		fmt.Fprintf(&out, "\n## %s\n\n%s", printable.Markdown(answer.Title), answer.Markdown())
	}
	r = r.markImports()
	m := r.matrix()
	out.WriteString("\n## Every cell\n")
	if len(m.common) > 0 {
		fmt.Fprintf(&out, "\nOn %s.\n", printable.Markdown(strings.Join(m.common, ", ")))
	}
	for _, t := range m.tables {
		out.WriteString("\n| scenario | variant |")
		for _, labels := range t.columns {
			fmt.Fprintf(&out, " %s |", printable.Markdown(cmp.Or(strings.Join(labels, ", "), "outcome")))
		}
		fmt.Fprintf(&out, "\n|---|---|%s\n", strings.Repeat("---|", len(t.columns)))
		for _, row := range t.rows {
			for _, text := range append([]string{row.scenario, row.variant}, row.entries...) {
				fmt.Fprintf(&out, "| %s ", printable.Markdown(text))
			}
			out.WriteString("|\n")
		}
	}
	for _, s := range r.sections(m.common) {
		fmt.Fprintf(&out, "\n## %s\n\n", s.title)
		for _, remark := range s.remarks {
			fmt.Fprintf(&out, "- **%s**\n", printable.Markdown(remark.subject))
			for line := range strings.Lines(remark.text) {
				if line = printable.Markdown(line); line != "" {
					fmt.Fprintf(&out, "  - %s\n", line)
				}
			}
		}
	}
	if names := collect(r.Cells, standIns); len(names) > 0 {
		out.WriteString("\n## Stand-ins\n\n")
		for _, standIn := range names {
			fmt.Fprintf(&out, "- %s\n", printable.Markdown(standIn))
		}
	}
	return out.String()
}
