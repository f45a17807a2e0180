package assume

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// Need says why a cell needs a real node.
type Need struct {
	// why names the pod and the fields.
	why string
	// statement is the item of simulate.assume that would let the verdict stand, if there is one.
	statement string
	// kindCannotTell is set if a real node could not tell either.
	kindCannotTell bool
}

func (c Container) need(fields []string, problem string) *Need {
	list := strings.Join(fields, ", ")
	return &Need{
		why:            fmt.Sprintf("the container %s of the pod %s %s (%s)", c.Name, c.Pod, problem, list),
		statement:      fmt.Sprintf("state it under simulate.assume, as {container: %s, fields: [%s], that: SENTENCE}", c.Name, list),
		kindCannotTell: c.LacksProgram() && slices.Contains(fields, "command"),
	}
}

// RealNode is why the cell should run on kind. It is empty where that would not help.
func (n *Need) RealNode() string {
	if n == nil || n.kindCannotTell {
		return ""
	}
	return n.why
}

// Reason gives the need with the ways on.
func (n *Need) Reason() string {
	switch {
	case n.kindCannotTell:
		return n.why + "; a placeholder image holds no other program on any backend, so name a real image, or if this makes no difference " + n.statement
	case n.statement == "":
		return "this needs a real node, since " + n.why + "; run it on kind"
	}
	return "this needs a real node, since " + n.why + "; run it on kind, or if this makes no difference " + n.statement
}

// Recorded lists the cell's assumptions for its result.
func (c Cell) Recorded() (all []reports.Assumption) {
	for _, container := range c.Containers {
		next := reports.Assumption{Pod: container.Pod, Container: container.Name, Image: container.Image, Fields: container.FieldNames()}
		if !slices.ContainsFunc(all, func(earlier reports.Assumption) bool {
			return earlier.Container == next.Container && earlier.Image == next.Image && slices.Equal(earlier.Fields, next.Fields)
		}) {
			all = append(all, next)
		}
	}
	return all
}

// ImageToPull returns a real image that kind would have to pull for some assumptions, or "".
// A container that a program adds has a stand-in there.
func ImageToPull(script *scenario.Script, assumptions []reports.Assumption) string {
	added := statements(script)[len(script.Assumptions):]
	for _, assumption := range assumptions {
		if !placeholder.Is(assumption.Image) && !slices.ContainsFunc(added, func(s program.Assumption) bool { return s.Container == assumption.Container }) {
			return assumption.Image
		}
	}
	return ""
}

// Sentences say what did not really run in the cell, which has given a Service an address if balanced is set.
func (c Cell) Sentences(balanced bool) (sentences []string) {
	add := func(sentence string) {
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	if c.HasPods {
		add("The node is simulated, so the scenario's pods run no container.")
	}
	if balanced {
		add("Nothing answers at a load balancer's address.")
	}
	for _, container := range c.Containers {
		if whole, stated := c.stated(container); !whole && len(container.without(stated).Fields) > 0 {
			add(fmt.Sprintf("Assumed to work in the container %s: %s.", container.Name, strings.Join(container.without(stated).FieldNames(), ", ")))
		}
	}
	for i, statement := range statements(c.Script) {
		if i < len(c.Script.Assumptions) || slices.ContainsFunc(c.Containers, func(container Container) bool { return container.Name == statement.Container }) {
			add("Assumed: " + strings.TrimSuffix(statement.That, ".") + ".")
		}
	}
	return sentences
}
