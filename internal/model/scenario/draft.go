package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The names of the symptoms that are a bug whatever a report says. They reproduce a draft without being confirmed.
const (
	Panic          = "panic"
	RecreationLoop = "recreation-loop"
	WriteLoop      = "write-loop"
	PlanNeverEmpty = "plan-never-empty"
)

// Draft is what is known of a scenario in which nobody has said yet what the bug is.
type Draft struct {
	// Reported names the symptoms that the report quotes, and Confirmed those that someone has called a bug.
	Reported  []string
	Confirmed []string `json:",omitempty"`
	// Gaps are sentences on what was left out, guessed or repaired.
	Gaps []string
}

// The parts of a reason by which Withheld knows it again.
const (
	nothingSeen = "no symptom was seen"
	isDraft     = "; but the scenario is a draft, and "
)

// Withhold says why a cell of the draft gets no verdict, or returns nil if its symptom counts.
// The symptom is "" where healthy behaviour was seen. The reason starts with the evidence.
func (d *Draft) Withhold(symptom, evidence string) error {
	const mend = "write what the bug is under judge, and remove draft"
	confirm := fmt.Sprintf("if it is a bug, write confirmed: [%s] under draft", symptom)
	var parts []string
	switch {
	case slices.Contains([]string{Panic, RecreationLoop, WriteLoop, PlanNeverEmpty}, symptom) || slices.Contains(d.Confirmed, symptom):
		return nil
	case symptom == "":
		parts = []string{nothingSeen + isDraft + "its checks were guessed and may miss the bug", mend}
	case slices.Contains(d.Reported, symptom):
		parts = []string{evidence + isDraft + symptom + " may be a rightful refusal", confirm}
	default:
		parts = []string{evidence + isDraft + symptom + " is not a symptom that the report describes", confirm}
	}
	return errors.New(strings.Join(append(parts, d.Gaps...), "; "))
}

// Withheld reads a reason that Withhold gave. It returns false for any other.
func Withheld(reason string) (symptom, evidence string, is bool) {
	evidence, rest, is := strings.Cut(reason, isDraft)
	if !is || evidence == nothingSeen {
		return "", evidence, is
	}
	symptom, _, _ = strings.Cut(rest, " ")
	return symptom, evidence, true
}

func (b *Builder) buildDraft() {
	if b.format.Draft.Line == 0 {
		return
	}
	draft := b.format.Draft.Value
	for _, name := range slices.Concat(draft.Reported, draft.Confirmed) {
		b.among("symptom", name, b.steps[len(b.steps)-1].Judge.Symptoms.Keys())
	}
	b.made.Draft = &Draft{Reported: draft.Reported.Values(), Confirmed: draft.Confirmed.Values(), Gaps: draft.Gaps.Values()}
}

// DraftWarning says that the scenario is a draft, or returns nil.
func (s *Scenario) DraftWarning() error {
	if s.format.Draft.Line == 0 {
		return nil
	}
	return s.atLine(s.format.Draft.Line).Errorf("this is a draft, so it is never absent; write what the bug is under judge, and remove draft")
}
