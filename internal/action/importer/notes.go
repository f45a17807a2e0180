package importer

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	notesFile = "notes.txt"
	leftOut   = " was left out: "
	// maxListed is how many notes are printed, and how many gaps a scenario lists.
	maxListed = 20
	// maxInListing is how many of each kind a Listing has.
	maxInListing = 100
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

// Note is a sentence on what was left out, guessed or repaired.
type Note struct {
	// File is a file of the input, and Line and EndLine count from 1.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	EndLine int    `json:"endLine,omitempty"`
	Message string `json:"message"`

	kind noteKind
	// sentence is the message after its place, as notes.txt has it.
	sentence string
}

type noteKind int

// A gap or a guess may make the scenario act otherwise than the report. A remark does not.
const (
	remarkNote noteKind = iota
	gapNote
	guessNote
)

type notes []Note

func (n *notes) add(at place, kind noteKind, separator, text string) {
	sentence := text
	if at.file != "" {
		sentence = at.String() + separator + text
	}
	if separator == leftOut {
		text = "this" + leftOut + text
	}
	*n = append(*n, Note{at.file, at.first, max(at.first, at.last), fmt.Sprintf("%.*s", maxNoteLength, text), kind, fmt.Sprintf("%.*s", maxNoteLength, sentence)})
}

func (n *notes) remark(at place, format string, args ...any) {
	n.add(at, remarkNote, ": ", fmt.Sprintf(format, args...))
}

func (n *notes) gap(at place, format string, args ...any) {
	n.add(at, gapNote, ": ", fmt.Sprintf(format, args...))
}

func (n *notes) guess(at place, format string, args ...any) {
	n.add(at, guessNote, ": ", fmt.Sprintf(format, args...))
}

// leaveOut notes code that is not in the scenario, and that could have mattered.
func (n *notes) leaveOut(at place, format string, args ...any) {
	n.add(at, gapNote, leftOut, fmt.Sprintf(format, args...))
}

// skip notes code that is not in the scenario, and that a cell has no use for.
func (n *notes) skip(at place, why string) { n.add(at, remarkNote, leftOut, why) }

// Listing holds the first notes of each kind, for --format json. Omitted counts the rest, which are in notes.txt.
type Listing struct {
	Gaps    []Note `json:"gaps"`
	Guesses []Note `json:"guesses"`
	Remarks []Note `json:"remarks"`
	Omitted int    `json:"omittedNotes,omitempty"`
}

// NewListing returns a listing with no notes, whose lists are [] in JSON.
func NewListing() Listing { return Listing{Gaps: []Note{}, Guesses: []Note{}, Remarks: []Note{}} }

// list returns all sentences, those that are no mere remarks, and the listing, each in the order of the input.
func (n notes) list() (all, gaps []string, listing Listing) {
	slices.SortStableFunc(n, func(a, b Note) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	listing = NewListing()
	lists := [...]*[]Note{remarkNote: &listing.Remarks, gapNote: &listing.Gaps, guessNote: &listing.Guesses}
	for _, one := range slices.Compact(n) {
		all = append(all, one.sentence)
		if one.kind != remarkNote {
			gaps = append(gaps, one.sentence)
		}
		if list := lists[one.kind]; len(*list) < maxInListing {
			*list = append(*list, one)
		} else {
			listing.Omitted++
		}
	}
	return all, gaps, listing
}

func firstNotes(sentences []string) []string {
	if len(sentences) <= maxListed {
		return sentences
	}
	return append(slices.Clone(sentences[:maxListed]), fmt.Sprintf("%d more are in %s", len(sentences)-maxListed, notesFile))
}
