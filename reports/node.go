package reports

import (
	"fmt"
	"strings"
)

// Assumption is a container of which the simulated node did not play some fields.
type Assumption struct {
	// Pod is the first pod that had the container.
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Image     string `json:"image"`
	// Fields are named as in the container, or as pod.NAME for those of the pod.
	Fields []string `json:"fields"`
}

// Moved reports whether --backend auto ran the cell on kind.
func (c Cell) Moved() bool { return c.RealNode != "" && c.Backend == "kind" }

// PlannedBackend is the backend under which the cell has its ID and its history.
func (c Cell) PlannedBackend() string {
	if c.Moved() {
		return "embedded"
	}
	return c.Backend
}

// nodeLines say which cells moved to kind and why, and what did not really run in the others.
func nodeLines(cells []Cell) (lines []AnswerLine) {
	verdicts := filter(cells, Cell.HasVerdict)
	if moved := filter(verdicts, Cell.Moved); len(moved) > 0 {
		text := moved[0].Variant + ", since " + moved[0].RealNode
		if len(moved) > 1 {
			text += fmt.Sprintf("; and %d more", len(moved)-1)
		}
		lines = append(lines, AnswerLine{Label: "Ran on kind", Text: text})
	}
	if text := notRun(cells); text != "" {
		lines = append(lines, AnswerLine{Label: "Not the real thing", Text: text})
	}
	return lines
}

// notRun says what did not really run in the cells that have a verdict.
func notRun(cells []Cell) string {
	simulated := filter(cells, func(c Cell) bool { return c.HasVerdict() && !c.Moved() })
	return strings.Join(collect(simulated, func(c Cell) []string { return c.NotRun }), " ")
}
