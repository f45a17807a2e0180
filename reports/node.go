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
	var moved, notRun []string
	for _, cell := range cells {
		switch {
		case !cell.HasVerdict():
		case cell.Moved():
			moved = append(moved, cell.Variant+", since "+cell.RealNode)
		default:
			for _, sentence := range cell.NotRun {
				notRun = appendNew(notRun, sentence)
			}
		}
	}
	if len(moved) > 1 {
		moved[0] += fmt.Sprintf("; and %d more", len(moved)-1)
	}
	if len(moved) > 0 {
		lines = append(lines, AnswerLine{Label: "Ran on kind", Text: moved[0]})
	}
	if len(notRun) > 0 {
		lines = append(lines, AnswerLine{Label: "Not really run", Text: strings.Join(notRun, " ")})
	}
	return lines
}
