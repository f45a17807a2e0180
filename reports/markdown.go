package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/printable"
)

var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$@#]")

func markdownText(text string) string {
	return markdownSyntax.ReplaceAllString(printable.Line(text), `\$0`)
}

func (r Results) markdown() string {
	var out strings.Builder
	r = r.markImports()
	m := r.matrix()
	fmt.Fprintf(&out, "# kuberepro matrix\n\n%s.\n", r.tally())
	if len(m.common) > 0 {
		fmt.Fprintf(&out, "\nOn %s.\n", markdownText(strings.Join(m.common, ", ")))
	}
	for _, t := range m.tables {
		out.WriteString("\n| scenario | variant |")
		for _, labels := range t.columns {
			fmt.Fprintf(&out, " %s |", markdownText(cmp.Or(strings.Join(labels, ", "), "outcome")))
		}
		fmt.Fprintf(&out, "\n|---|---|%s\n", strings.Repeat("---|", len(t.columns)))
		for _, row := range t.rows {
			for _, text := range append([]string{row.scenario, row.variant}, row.entries...) {
				fmt.Fprintf(&out, "| %s ", markdownText(text))
			}
			out.WriteString("|\n")
		}
	}
	for _, s := range r.sections(m.common) {
		fmt.Fprintf(&out, "\n## %s\n\n", s.title)
		for _, remark := range s.remarks {
			fmt.Fprintf(&out, "- **%s**: %s\n", markdownText(remark.subject), markdownText(remark.text))
		}
	}
	if standIns := r.standIns(); len(standIns) > 0 {
		out.WriteString("\n## Stand-ins\n\n")
		for _, standIn := range standIns {
			fmt.Fprintf(&out, "- %s\n", markdownText(standIn))
		}
	}
	return out.String()
}
