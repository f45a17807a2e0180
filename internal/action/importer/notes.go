package importer

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	notesFile = "notes.txt"
	// maxListed is how many notes are printed, and how many gaps a scenario lists.
	maxListed = 20
	// maxNoteLength keeps a long name in a report from filling the screen.
	maxNoteLength = 300
)

// place is a range of lines, counted from 1. With no lines it is the whole file, and with no file the whole input.
type place struct {
	file        string
	first, last int
}

func (p place) String() string {
	switch {
	case p.first == 0:
		return p.file
	case p.last <= p.first:
		return fmt.Sprintf("%s:%d", p.file, p.first)
	}
	return fmt.Sprintf("%s:%d-%d", p.file, p.first, p.last)
}

// note is a sentence on what was left out, guessed or repaired.
type note struct {
	at   place
	text string
	// isGap is set if the scenario may act otherwise than the report because of it.
	isGap bool
}

type notes []note

func (n *notes) add(at place, isGap bool, separator, text string) {
	if at.file != "" {
		text = at.String() + separator + text
	}
	*n = append(*n, note{at, fmt.Sprintf("%.*s", maxNoteLength, text), isGap})
}

func (n *notes) remark(at place, format string, args ...any) {
	n.add(at, false, ": ", fmt.Sprintf(format, args...))
}

func (n *notes) gap(at place, format string, args ...any) {
	n.add(at, true, ": ", fmt.Sprintf(format, args...))
}

// leaveOut notes code that is not in the scenario, and that could have mattered.
func (n *notes) leaveOut(at place, format string, args ...any) {
	n.add(at, true, " was left out: ", fmt.Sprintf(format, args...))
}

// skip notes code that is not in the scenario, and that a cell has no use for.
func (n *notes) skip(at place, why string) { n.add(at, false, " was left out: ", why) }

// sentences returns all notes and the gaps among them, in the order of the input.
func (n notes) sentences() (all, gaps []string) {
	slices.SortStableFunc(n, func(a, b note) int { return cmp.Or(cmp.Compare(a.at.file, b.at.file), a.at.first-b.at.first) })
	for _, one := range slices.Compact(n) {
		all = append(all, one.text)
		if one.isGap {
			gaps = append(gaps, one.text)
		}
	}
	return all, gaps
}

func firstNotes(sentences []string) []string {
	if len(sentences) <= maxListed {
		return sentences
	}
	return append(slices.Clone(sentences[:maxListed]), fmt.Sprintf("%d more are in %s", len(sentences)-maxListed, notesFile))
}
