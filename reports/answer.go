package reports

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Answer is what a run measured of one bug, or of the command that `kuberepro exec` ran.
type Answer struct {
	Scenario string `json:"scenario"`
	// Title is the scenario's name where the results hold no title.
	Title    string       `json:"title"`
	Upstream []string     `json:"upstream,omitempty"`
	Lines    []AnswerLine `json:"lines"`
}

// AnswerLine is one statement, worded for people. The words may change from one release to the next.
type AnswerLine struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	// Outcome is that of the cells which the line is about. It is empty if they have none in common.
	Outcome Outcome `json:"outcome,omitempty"`
	// Unexpected is set if those cells disagree with what was known, or required.
	Unexpected bool `json:"unexpected,omitempty"`
}

// Answers has one entry for each scenario. It rests on outcomes alone, and never on what was known.
func (r Results) Answers() []Answer {
	var answers []Answer
	for _, cells := range groupBy(r.markImports().Cells, func(c Cell) string { return c.Scenario }) {
		answer := Answer{Scenario: cells[0].Scenario, Title: cells[0].Scenario}
		if at := slices.IndexFunc(cells, func(c Cell) bool { return c.Title != "" }); at >= 0 {
			answer.Title, answer.Upstream = cells[at].Title, cells[at].Upstream
		}
		answer.Lines = append(newScenarioCells(cells).lines(), nodeLines(cells)...)
		answers = append(answers, answer)
	}
	return answers
}

// variantCell is a cell of a variant, with the versions and settings on which it ran.
type variantCell struct {
	*Cell
	place place
}

// key is the same for all attempts at a cell.
func (t variantCell) key() string { return t.Variant + " " + t.place.key() }

// scenarioCells holds the variant cells of one scenario.
type scenarioCells struct {
	cells []variantCell
	// axes are those that differ between its cells, or allAxes if none does.
	axes []string
	// allAxes also has the programs whose version is the same in every cell.
	allAxes []string
}

func newScenarioCells(all []Cell) scenarioCells {
	var s scenarioCells
	for i, cell := range all {
		if !cell.IsControl() {
			s.cells = append(s.cells, variantCell{&all[i], cell.coordinates()})
		}
	}
	ran := s.where(func(t variantCell) bool { return t.Outcome != Skipped })
	if len(ran) == 0 {
		ran = s.cells
	}
	s.axes, s.allAxes = axesOf(ran)
	return s
}

func (s scenarioCells) where(wanted func(variantCell) bool) []variantCell {
	return filter(s.cells, wanted)
}

func (s scenarioCells) lines() []AnswerLine {
	is := func(outcome Outcome) func(variantCell) bool {
		return func(t variantCell) bool { return t.Outcome == outcome }
	}
	patched := func(outcome Outcome) func(variantCell) bool {
		return func(t variantCell) bool { return t.Outcome == outcome && t.Patched && t.Workaround == "" }
	}
	surprise := func(outcome Outcome, required bool) func(variantCell) bool {
		return func(t variantCell) bool { return t.Outcome == outcome && t.Status == Fail && t.Required == required }
	}
	// Where one attempt gave a verdict, the others that gave none are left to the matrix.
	answered := map[string]bool{}
	for _, t := range s.where(func(t variantCell) bool { return t.HasVerdict() }) {
		answered[t.key()] = true
	}
	lines := slices.Concat(
		s.releaseLines(),
		s.workaroundLines(),
		s.about(AnswerLine{Label: "Has the bug when patched", Outcome: Reproduced}, patched(Reproduced)),
		s.about(AnswerLine{Label: "Absent when patched", Outcome: Absent}, patched(Absent)),
		s.about(AnswerLine{Label: "Failed on", Outcome: Failed}, is(Failed)),
		s.about(AnswerLine{Label: "Passed on", Outcome: Passed}, is(Passed)),
		s.about(AnswerLine{Label: "UNEXPECTED, as it was known to be absent", Outcome: Reproduced, Unexpected: true}, surprise(Reproduced, false)),
		s.about(AnswerLine{Label: "UNEXPECTED, as it was known to have the bug", Outcome: Absent, Unexpected: true}, surprise(Absent, false)),
		s.about(AnswerLine{Label: "REQUIREMENT NOT MET", Outcome: Reproduced, Unexpected: true}, surprise(Reproduced, true)),
		s.about(AnswerLine{Label: "No verdict on", Outcome: Inconclusive}, func(t variantCell) bool { return (t.lacksAnswer() || t.Optional) && !answered[t.key()] }),
	)
	if len(lines) == 0 {
		return []AnswerLine{{Label: "No verdict", Text: "no variant of it ran", Outcome: Skipped}}
	}
	return lines
}

// about fills in a line with the versions on which the wanted cells ran.
func (s scenarioCells) about(line AnswerLine, wanted func(variantCell) bool) []AnswerLine {
	var statements []statement
	for _, cells := range byVariant(s.where(wanted)) {
		line.Text = describe(cells, s.axes)
		statements = append(statements, statement{line, cells[0].Variant})
	}
	return merged(statements, len(byVariant(s.cells)))
}

// releaseLines are about the programs as they were released, with no patch and no workaround.
func (s scenarioCells) releaseLines() []AnswerLine {
	const firstWithout = "First version without it"
	variants := byVariant(s.where(func(t variantCell) bool { return !t.Patched && t.Workaround == "" && t.Outcome != Skipped }))
	var has, first, free []statement
	unfixed := 0
	for _, cells := range variants {
		variant := cells[0].Variant
		found := divide(slices.DeleteFunc(cells, func(t variantCell) bool { return !t.HasVerdict() }), s.allAxes)
		add := func(to *[]statement, label, text string, outcome Outcome) {
			if text != "" {
				*to = append(*to, statement{AnswerLine{Label: label, Text: text, Outcome: outcome}, variant})
			}
		}
		add(&has, "Has the bug", found.has, Reproduced)
		add(&first, firstWithout, found.first, Absent)
		add(&free, "Absent on", found.free, Absent)
		if found.has != "" && found.first+found.free == "" {
			add(&first, firstWithout, "none in these results", "")
			unfixed++
		}
	}
	// Where no variant with the bug lost it, they need not be named again.
	named := len(variants)
	if unfixed == len(has) {
		named = unfixed
	}
	return slices.Concat(merged(has, len(variants)), merged(first, named), merged(free, len(variants)))
}

// workaroundLines credit a workaround only where another variant shows that the bug was there to be avoided.
func (s scenarioCells) workaroundLines() []AnswerLine {
	var works, fails, untested []AnswerLine
	// A workaround may bring the symptom by itself, on a version that is free of the bug.
	_, free := split(s.where(func(t variantCell) bool { return t.HasVerdict() && !t.Patched && t.Workaround == "" }))
	freeAt := placesOf(free)
	for _, cells := range byVariant(s.where(func(t variantCell) bool { return t.HasVerdict() && t.Workaround != "" })) {
		own := cells[0]
		bugAt := placesOf(s.where(func(t variantCell) bool {
			return t.Outcome == Reproduced && t.Variant != own.Variant && (!t.Patched || own.Patched) && (t.Workaround == "" || !freeAt[t.place.key()])
		}))
		failed, absent := split(cells)
		helped := filter(absent, func(t variantCell) bool { return bugAt[t.place.key()] })
		add := func(to *[]AnswerLine, label string, outcome Outcome, on []variantCell) {
			if len(on) > 0 {
				text := strings.TrimSuffix(strings.TrimSpace(own.Workaround), ".") + " (variant " + own.Variant
				if len(placesOf(s.cells)) > 1 {
					text += ", on " + describe(on, s.axes)
				}
				*to = append(*to, AnswerLine{Label: label, Text: text + ")", Outcome: outcome})
			}
		}
		add(&works, "Workaround that works", Absent, helped)
		add(&fails, "Workaround that fails", Reproduced, failed)
		if len(helped)+len(failed) == 0 {
			add(&untested, "Workaround not put to the test", "", absent)
		}
	}
	return slices.Concat(works, fails, untested)
}

func byVariant(cells []variantCell) [][]variantCell {
	return groupBy(cells, func(t variantCell) string { return t.Variant })
}

// statement is a line that holds for one variant.
type statement struct {
	AnswerLine
	variant string
}

// merged joins equal statements into one line, which names its variants unless it holds for all of them.
func merged(statements []statement, variants int) (lines []AnswerLine) {
	for _, alike := range groupBy(statements, func(s statement) string { return s.Label + "\n" + s.Text }) {
		line := alike[0].AnswerLine
		if len(alike) < variants {
			names := make([]string, len(alike))
			for i, s := range alike {
				names[i] = s.variant
			}
			line.Text += " (" + english.PluralWord(len(names), "variant", "") + " " + strings.Join(names, ", ") + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
