package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// section is a list of remarks under the matrix.
type section struct {
	title   string
	remarks []remark
}

type remark struct{ subject, text string }

// sections lists the evidence of the cells, grouped by outcome. common holds the labels that all cells share.
func (r Results) sections(common []string) []section {
	var sections []section
	for _, kind := range []struct {
		title   string
		selects func(Cell) bool
	}{
		{"Reproduced", func(c Cell) bool { return c.Outcome == Reproduced }},
		{"Absent, where the table of known behaviour expects the bug", func(c Cell) bool { return c.Outcome == Absent && c.Status == Fail }},
		{"Absent, where nothing was known", func(c Cell) bool { return c.Outcome == Absent && c.Status == New }},
		{"The command failed", func(c Cell) bool { return c.Outcome == Failed }},
		{"The command passed, with a finding", func(c Cell) bool { return c.Outcome == Passed && strings.Contains(c.Reason, "\n") }},
		{"No verdict", func(c Cell) bool { return !slices.Contains([]Outcome{Reproduced, Absent, Passed, Failed}, c.Outcome) }},
	} {
		if selected := filter(r.Cells, kind.selects); len(selected) > 0 {
			sections = append(sections, section{kind.title, remarks(selected, common)})
		}
	}
	return sections
}

// remarks has one entry for each cell, except that cells which never ran share one for each reason.
func remarks(cells []Cell, common []string) []remark {
	var list []remark
	for _, alike := range groupBy(cells, func(c Cell) string {
		if c.Seconds == 0 {
			return c.Reason
		}
		return c.ID
	}) {
		cell := alike[0]
		subject := cell.subject(common)
		if len(alike) > 1 {
			subject = fmt.Sprintf("%s, and %d more", subject, len(alike)-1)
		}
		label := cmp.Or(cell.Symptom, string(cell.Outcome))
		if cell.Missing {
			label = "missing"
		}
		subject += " [" + label + "]"
		text := cell.Reason
		if cell.Seconds > 0 && (cell.Status == Fail || !cell.HasVerdict()) {
			text += "\nEvidence: cells/" + cell.ID
		}
		list = append(list, remark{subject, text})
	}
	return list
}

// subject names a cell without the labels that all cells share.
func (c Cell) subject(common []string) string {
	coordinates := c.coordinates()
	name := c.Scenario + "/" + c.Variant
	if labels := c.labels(func(axis string) bool { return !slices.Contains(common, coordinates[axis]) }); len(labels) > 0 {
		name += " on " + strings.Join(labels, ", ")
	}
	if c.Attempt > 1 {
		name += fmt.Sprint(", attempt ", c.Attempt)
	}
	return name
}

// collect returns each text once that a field of the cells holds.
func collect(cells []Cell, field func(Cell) []string) (all []string) {
	for _, cell := range cells {
		for _, text := range field(cell) {
			all = appendNew(all, text)
		}
	}
	return all
}

func standIns(c Cell) []string { return c.StandIns }
