package reports

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

const columnGap = 2

// Terminal renders the answers, the matrix and the evidence as plain text, at most width columns wide where that is possible.
// For several scenarios it leaves out whatever went as expected, so that it fits on a screen.
func (r Results) Terminal(width int) string {
	var out strings.Builder
	paragraph := func(indent, text string) { out.WriteString(wrap(strings.Fields(text), " ", indent, width)) }
	answers := r.Answers()
	brief := len(answers) > 1
	for _, answer := range answers {
		answer.writeText(&out, width, brief)
	}
	r = r.markImports()
	m := r.matrix()
	out.WriteString("\n")
	if len(m.common) > 0 {
		out.WriteString(wrap(m.common, ", ", "", width))
	}
	for _, t := range m.tables {
		t.writeText(&out, width, brief)
	}
	explained := Results{Cells: filter(r.Cells, func(c Cell) bool { return !brief || c.Status != Pass && c.Status != New })}
	for _, s := range explained.sections(m.common) {
		fmt.Fprintf(&out, "\n%s\n", s.title)
		for _, remark := range s.remarks {
			paragraph("  ", remark.subject)
			for line := range strings.Lines(remark.text) {
				out.WriteString(wrap(strings.Split(strings.TrimSuffix(line, "\n"), " "), " ", "      ", width)) // Evidence keeps its spaces.
			}
		}
	}
	out.WriteString("\n")
	if text := notRun(r.Cells); brief && text != "" {
		paragraph("", "Not the real thing: "+text)
	}
	if names := collect(r.Cells, standIns); !brief && len(names) > 0 {
		names[0] = "Stand-ins: " + names[0]
		out.WriteString(wrap(names, "; ", "", width))
	}
	paragraph("", r.Overview())
	return printable.Text(out.String())
}

// writeText with brief set leaves out the links, and the lines that state no outcome.
func (a Answer) writeText(out *strings.Builder, width int, brief bool) {
	heading := a.Title
	if a.Title != a.Scenario {
		heading = a.Scenario + ": " + a.Title
	}
	// Continuation lines are indented further than the first.
	out.WriteString(wrap(strings.Fields(heading), " ", "    ", width)[4:])
	for _, link := range a.Upstream {
		if !brief {
			out.WriteString("  " + printable.Line(link) + "\n")
		}
	}
	for _, line := range a.Lines {
		if !brief || line.Outcome != "" {
			out.WriteString(wrap(strings.Fields(line.Label+": "+line.Text), " ", "    ", width)[2:])
		}
	}
}

// writeText prints a table, and continues below with the columns that do not fit.
func (t table) writeText(out *strings.Builder, width int, brief bool) {
	grid := t.grid(brief)
	widths := make([]int, len(t.columns)+1)
	for _, line := range grid {
		for i, text := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(text)+columnGap)
		}
	}
	for first := 1; first < len(widths); {
		end, used := first+1, widths[0]+widths[first]
		for ; end < len(widths) && used+widths[end]-columnGap <= width; end++ {
			used += widths[end]
		}
		out.WriteString("\n")
		for _, line := range grid {
			text := fmt.Sprintf("%-*s", widths[0], line[0])
			for i := first; i < end; i++ {
				text += fmt.Sprintf("%-*s", widths[i], line[i])
			}
			out.WriteString(strings.TrimRight(text, " ") + "\n")
		}
		first = end
	}
}

// grid has a line for each varying axis, and then one for each variant. With brief set, it leaves out healthy controls.
func (t table) grid(brief bool) (grid [][]string) {
	for column, labels := range t.columns {
		for i, label := range labels {
			if i == len(grid) {
				grid = append(grid, make([]string, len(t.columns)+1))
			}
			grid[i][column+1] = label
		}
	}
	for _, r := range t.rows {
		if !brief || slices.ContainsFunc(r.entries, func(entry string) bool { return entry != "healthy" && entry != "-" }) {
			grid = append(grid, append([]string{r.scenario + "/" + r.variant}, r.entries...))
		}
	}
	return grid
}

// wrap joins items, and breaks lines only between them.
func wrap(items []string, separator, indent string, width int) string {
	var out strings.Builder
	line := indent
	for i, item := range items {
		if i < len(items)-1 {
			item += separator
		}
		if line != indent && utf8.RuneCountInString(strings.TrimRight(line+item, " ")) > width {
			out.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += item
	}
	return out.String() + line + "\n"
}
