package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Label is the outcome as the reports word it. Unlike Summary, it speaks of what was known only where the cell disagrees.
func (c Cell) Label() string { return c.words(false) }

// Summary is the outcome and status in a few words.
func (c Cell) Summary() string { return c.words(true) }

func (c Cell) words(withStatus bool) string {
	switch {
	case c.IsControl() && c.Outcome == Absent:
		return "healthy"
	case c.Missing:
		return "missing"
	case c.Optional:
		return string(c.Outcome) + " (optional)"
	case !c.HasVerdict():
		return string(c.Outcome)
	}
	var notes []string
	switch {
	case c.Status == Fail && c.Required:
		notes = []string{"FAIL"}
	case c.Status == Fail && c.Outcome == Absent:
		notes = []string{"FAIL: fixed"}
	case c.Status == Fail:
		notes = []string{"FAIL: regressed"}
	case withStatus:
		notes = []string{string(c.Status)}
	}
	if c.Patched {
		notes = append(notes, "patched")
	}
	if c.Control == "" {
		notes = append(notes, "no control")
	}
	if len(notes) == 0 {
		return string(c.Outcome)
	}
	return fmt.Sprintf("%s (%s)", c.Outcome, strings.Join(notes, ", "))
}

// Overview counts the outcomes, and then says whether the verdicts agree with what was known.
func (r Results) Overview() string {
	counts := r.counts(func(c Cell) string { return string(c.Outcome) }, "reproduced", "absent", "failed", "passed")
	if len(counts) == 0 {
		counts = []string{"No cells"}
	}
	known := "known"
	if slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Required }) {
		known = "required"
	}
	statuses := map[Status]int{}
	for _, cell := range filter(r.Cells, Cell.HasVerdict) {
		statuses[cell.Status]++
	}
	return r.sentence(counts) + "." + agreement(statuses, known)
}

// Tally counts the cells by status, in one line.
func (r Results) Tally() string {
	with := func(status Status) int { return len(filter(r.Cells, func(c Cell) bool { return c.Status == status })) }
	first := fmt.Sprintf("%d pass, %d fail", with(Pass), with(Fail))
	return r.sentence(append([]string{first}, r.counts(func(c Cell) string { return string(c.Status) }, "new")...))
}

// counts says how many cells there are of each kind. kindOf sorts those that gave an answer into the kinds that are given.
func (r Results) counts(kindOf func(Cell) string, kinds ...string) (parts []string) {
	counts := map[string]int{"did not run": r.Planned - len(r.Cells)}
	for _, cell := range r.Cells {
		switch {
		case cell.Missing:
			counts["missing"]++
		case cell.IsControl() && cell.Outcome == Absent:
			counts["healthy control"]++
		case cell.HasVerdict() || cell.Outcome == Passed || cell.Outcome == Failed:
			counts[kindOf(cell)]++
		default:
			counts[string(cell.Outcome)]++
		}
	}
	for _, kind := range append(kinds, "inconclusive", "error", "unavailable", "skipped", "missing", "healthy control", "did not run") {
		if count := counts[kind]; count > 0 && (kind == "error" || kind == "healthy control") {
			parts = append(parts, english.Plural(count, kind, ""))
		} else if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", kind))
		}
	}
	return parts
}

func (r Results) sentence(counts []string) string {
	line := fmt.Sprintf("%s in %s", strings.Join(counts, ", "), time.Duration(r.Seconds*float64(time.Second)).Round(time.Second))
	if r.Interrupted {
		return "Interrupted: " + line
	}
	return line
}

func agreement(statuses map[Status]int, known string) string {
	switch {
	case statuses[Fail] > 0:
		return fmt.Sprintf(" FAIL: %s from what was %s.", english.Plural(statuses[Fail], "verdict differs", "verdicts differ"), known)
	case statuses[Pass] > 0 && statuses[New] > 0:
		return fmt.Sprintf(" No verdict differs from what was %s, and %s new.", known, english.Plural(statuses[New], "is", "are"))
	case statuses[Pass] > 0:
		return " Every verdict agrees with what was " + known + "."
	case statuses[New] > 0:
		return " Nothing was known of these versions before."
	}
	return ""
}
