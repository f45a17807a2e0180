// Package conformance reads results as answers to requirements, in named groups.
package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/publish/history"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

const formatVersion = 1

// The results of a requirement, a group and a report.
const (
	Passed  = "passed"
	Failed  = "failed"
	Partial = "partial"
)

// Report is conformance.json.
type Report struct {
	FormatVersion int     `json:"formatVersion"`
	Result        string  `json:"result"`
	Groups        []Group `json:"groups"`
}

// Group is one group of requirements on one stack.
type Group struct {
	Name string `json:"name"`
	// Stack holds the backend and the versions.
	Stack        []string `json:"stack"`
	Result       string   `json:"result"`
	Requirements []Answer `json:"requirements"`
}

// Answer is what became of one requirement.
type Answer struct {
	reports.Requirement
	Result string `json:"result"`
	Reason string `json:"reason"`
	// OnKind is set if it needed a real node, and so ran on kind in place of the stack's backend.
	OnKind bool `json:"onKind,omitempty"`
}

// Of answers every requirement of each group that the results touch. One that did not run counts against its group too.
func Of(results reports.Results) Report {
	requirements := results.Requirements
	report := Report{FormatVersion: formatVersion, Groups: []Group{}}
	cells := slices.Clone(results.Cells)
	for _, pending := range results.Pending {
		cells = append(cells, pending.Cell())
	}
	byVariant := map[[2]string][]reports.Cell{}
	for _, cell := range cells {
		byVariant[[2]string{cell.Scenario, cell.Variant}] = append(byVariant[[2]string{cell.Scenario, cell.Variant}], cell)
	}
	for _, requirement := range requirements {
		for _, cell := range byVariant[[2]string{requirement.Scenario, requirement.Variant}] {
			report.addStack(requirement.Group, history.Place(cell).On)
		}
	}
	overall := []string{}
	for i := range report.Groups {
		group := &report.Groups[i]
		var answers []string
		for _, requirement := range requirements {
			if requirement.Group == group.Name {
				answer := answer(requirement, byVariant[[2]string{requirement.Scenario, requirement.Variant}], group.Stack)
				group.Requirements, answers = append(group.Requirements, answer), append(answers, answer.Result)
			}
		}
		group.Result = worst(answers)
		overall = append(overall, group.Result)
	}
	report.Result = worst(overall)
	return report
}

func within(part, stack []string) bool {
	return !slices.ContainsFunc(part, func(label string) bool { return !slices.Contains(stack, label) })
}

// addStack keeps only the fullest stacks, since a requirement that needs fewer programs holds for each that includes them.
func (r *Report) addStack(name string, stack []string) {
	if !slices.ContainsFunc(r.Groups, func(g Group) bool { return g.Name == name && within(stack, g.Stack) }) {
		r.Groups = slices.DeleteFunc(r.Groups, func(g Group) bool { return g.Name == name && within(g.Stack, stack) })
		r.Groups = append(r.Groups, Group{Name: name, Stack: stack})
	}
}

func answer(requirement reports.Requirement, cells []reports.Cell, stack []string) Answer {
	reasons := map[string]string{}
	var results []string
	onKind := false
	for _, cell := range cells {
		if !within(history.Place(cell).On, stack) {
			continue
		}
		result := cmp.Or(map[reports.Outcome]string{reports.Absent: Passed, reports.Reproduced: Failed}[cell.Outcome], Partial)
		results, onKind = append(results, result), onKind || cell.Moved()
		reasons[result], _, _ = strings.Cut(cell.Reason, "\n")
		if result == Partial && cell.Outcome != "" {
			reasons[result] = string(cell.Outcome) + ": " + reasons[result]
		}
	}
	return Answer{requirement, worst(results), cmp.Or(reasons[worst(results)], "it did not run"), onKind}
}

func worst(results []string) string {
	switch {
	case slices.Contains(results, Failed):
		return Failed
	case slices.Contains(results, Partial) || len(results) == 0:
		return Partial
	}
	return Passed
}

// Text is the report for a terminal.
func (r Report) Text() string {
	text := "Conformance: " + r.Result + "\n"
	for _, group := range r.Groups {
		text += fmt.Sprintf("\n%s: %s, on %s\n", group.Name, group.Result, strings.Join(group.Stack, ", "))
		for _, answer := range group.Requirements {
			text += fmt.Sprintf("  %-8s %s/%s", answer.Result, answer.Scenario, answer.Variant)
			if answer.OnKind {
				text += ", which ran on kind"
			}
			text += "\n"
			if answer.Result == Partial {
				text += "           " + answer.Reason + "\n"
			}
		}
	}
	return printable.Text(text)
}

// Differences says which requirements are met on some stacks and not on others, or that none is. It is "" where there is only one stack.
func (r Report) Differences() string {
	var differ, undecided []string
	compared := 0
	for i, group := range r.Groups {
		stacks := slices.DeleteFunc(slices.Clone(r.Groups), func(other Group) bool { return other.Name != group.Name })
		if len(stacks) < 2 || slices.IndexFunc(r.Groups, func(other Group) bool { return other.Name == group.Name }) < i {
			continue
		}
		for j, answer := range group.Requirements {
			on := map[string][]string{}
			for _, stack := range stacks {
				on[stack.Requirements[j].Result] = append(on[stack.Requirements[j].Result], distinguish(stack, stacks))
			}
			switch name := answer.Scenario + "/" + answer.Variant; {
			case on[Passed] != nil && on[Failed] != nil:
				differ = append(differ, fmt.Sprintf("  %s passed on %s, and failed on %s\n", name, strings.Join(on[Passed], "; "), strings.Join(on[Failed], "; ")))
			case on[Partial] != nil:
				undecided = append(undecided, name)
			default:
				compared++
			}
		}
	}
	var text string
	if differ != nil {
		text = fmt.Sprintf("\nThe stacks differ in %d of %d requirements:\n%s", len(differ), len(differ)+compared, strings.Join(differ, ""))
	} else if compared > 0 {
		text = fmt.Sprintf("\nNothing differs between the stacks, in the %d requirements that have a verdict on each.\n", compared)
	}
	if undecided != nil {
		text = cmp.Or(text, "\n") + "Not compared, for lack of a verdict on some stack: " + strings.Join(undecided, ", ") + ".\n"
	}
	return printable.Text(text)
}

// distinguish names the versions of one stack that some of the others do not share.
func distinguish(one Group, all []Group) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(one.Stack), func(label string) bool {
		return !slices.ContainsFunc(all, func(other Group) bool { return !slices.Contains(other.Stack, label) })
	}), ", ")
}

// Write writes conformance.json and badge.svg.
func (r Report) Write(dir string) error {
	encoded, err := json.MarshalIndent(r, "", "  ")
	return errors.Join(err,
		atomicfile.Write(filepath.Join(dir, "conformance.json"), append(encoded, '\n')),
		atomicfile.Write(filepath.Join(dir, "badge.svg"), r.badge()))
}

func (r Report) badge() []byte {
	passed := len(slices.DeleteFunc(slices.Clone(r.Groups), func(g Group) bool { return g.Result != Passed }))
	words := fmt.Sprintf("%s: %d of %d passed", r.Result, passed, len(r.Groups))
	if r.Result == Passed {
		words = fmt.Sprintf("%d of %[1]d passed", passed)
	}
	colour := map[string]string{Passed: "#116329", Failed: "#b3261e", Partial: "#7d4e00"}[r.Result]
	const left = 90
	right := 7*len(words) + 10
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="20" role="img" aria-label="conformance %s">
<rect width="%[1]d" height="20" fill="#444"/><rect x="%[3]d" width="%[4]d" height="20" fill="%[5]s"/>
<g fill="#fff" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle"><text x="45" y="14">conformance</text><text x="%[6]d" y="14">%[2]s</text></g>
</svg>
`, left+right, words, left, right, colour, left+right/2)
}
