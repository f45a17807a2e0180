package assume

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Cell is what the rules know of a cell on the simulated node.
type Cell struct {
	Script     *scenario.Script
	Containers []Container
	// Control holds the containers of a healthy control, if there is one.
	Control []Container
	// Symptom names the one that was seen. Undecided is set if the cell saw neither side, or never got as far.
	Symptom   string
	Undecided bool
	// Simulated is false on kind, where only the command of a placeholder is assumed.
	Simulated bool
	// HasPods is set if the node was given any pod, and Loopback if pods had addresses that endpoints cannot hold.
	HasPods, Loopback bool
	// WebhookFailed is set if the API server could not call a webhook.
	WebhookFailed bool
}

// unplayedEvents are the reasons of a kubelet's Events that the simulated node never gives, though nothing is assumed.
var unplayedEvents = []string{"Pulling", "Pulled", "Created", "Started", "Killing", "SandboxChanged", "ErrImageNeverPull"}

// unplayedStatus holds the fields of a container's status that the simulated node never writes.
var unplayedStatus = []string{"imageID", "containerID", "resources", "allocatedResources", "user", "volumeMounts"}

// Check returns the first need for a real node, or nil if the outcome stands without one.
func (c Cell) Check() *Need {
	if step := c.Script.ReachesContainer(); step != nil && c.Simulated {
		return &Need{why: "the step " + step.Summary + " reaches into a container"}
	}
	// Most cells assume nothing, and their conditions are never parsed.
	seen := sync.OnceValue(c.nodeReads)
	for _, container := range c.Containers {
		if need := c.checkContainer(container, seen); need != nil {
			return need
		}
	}
	switch {
	case !c.HasPods:
	case c.Loopback && slices.Contains(seen().kinds, "endpoints"):
		return &Need{why: "the scenario reads endpoints, and simulated pods have none while an operator runs as a process"}
	case slices.Contains(seen().kinds, "events") && seen().mentions(unplayedEvents...):
		return &Need{why: "the scenario reads Events that only a kubelet gives"}
	case seen().mentions("containerStatuses", "initContainerStatuses") && seen().mentions(unplayedStatus...):
		return &Need{why: "the scenario reads a part of a container's status that only a kubelet gives"}
	}
	return nil
}

// nodeReads says what the verdict looks at. If the symptom that was seen comes from a program and not from the cluster, only that counts.
func (c Cell) nodeReads() nodeReads {
	judge := c.Script.Judge
	for _, symptom := range judge.Symptoms {
		if symptom.Name == c.Symptom {
			alone := readScript(c.Script, symptom)
			if !alone.objects && slices.ContainsFunc(alone.words, func(word string) bool { return strings.Contains(word, "panic") }) {
				return nodeReads{crash: true}
			} else if !alone.objects {
				return alone
			}
		}
	}
	return readScript(c.Script, judge.All()...)
}

func (c Cell) checkContainer(container Container, seen func() nodeReads) *Need {
	whole, stated := c.stated(container)
	open := container.without(stated)
	if len(open.Fields) == 0 {
		return nil
	}
	switch {
	case seen().crash:
		return nil
	case !whole && open.MustEnd && open.RunsProgram() && c.mayWait(seen()):
		return open.need(open.programFields(), "is meant to end, and its program is not run")
	case !whole && open.Fields["image"] != "" && c.WebhookFailed:
		return open.need([]string{"image"}, "does not run, and a webhook could not be called")
	case seen().use == ignores:
		return nil
	}
	fields, inControl := c.differences(open, stated, seen().use)
	switch {
	case len(fields) == 0 || whole && !inControl:
		return nil
	case !inControl:
		return open.need(fields, "has something that is not played, and no healthy control shares it")
	}
	return open.need(fields, "differs from the control's in something that is not played")
}

// mayWait reports whether anything may be waiting for a pod to end.
func (c Cell) mayWait(seen nodeReads) bool {
	judge := c.Script.Judge
	holds := judge.Healthy.Hold > 0 || slices.ContainsFunc(judge.Symptoms, func(cond scenario.Condition) bool { return cond.Hold > 0 })
	return seen.use > ignores || c.Undecided || slices.ContainsFunc(c.Script.Steps, mayAwaitHook) ||
		seen.objects && (holds || len(c.Script.Programs.Among(c.Script.Axes, program.Operator)) > 0)
}

// statements lists the assumptions that a script and its programs state.
func statements(script *scenario.Script) []program.Assumption {
	all := slices.Clone(script.Assumptions)
	for _, axis := range script.Axes {
		all = append(all, script.Programs[axis].Assumptions...)
	}
	return all
}

// stated reports whether the container is taken to start and stay up, and lists its fields that are taken to make no difference.
// A field of the pod may be stated for any of its containers.
func (c Cell) stated(container Container) (whole bool, fields []string) {
	for _, statement := range statements(c.Script) {
		own := statement.Container == container.Name
		beside := slices.ContainsFunc(c.Containers, func(other Container) bool { return other.Name == statement.Container && other.Pod == container.Pod })
		whole = whole || own && len(statement.Fields) == 0
		for _, field := range statement.Fields {
			if own || beside && strings.HasPrefix(field, podPrefix) {
				fields = append(fields, field)
			}
		}
	}
	return whole, fields
}

// differences lists the fields in which a container differs from the control's most similar one, or all of them if the control has no container of its name.
func (c Cell) differences(container Container, stated []string, by use) (fields []string, inControl bool) {
	compared := func(of Container) map[string]string {
		of = of.without(stated)
		if by == awaits {
			return of.without([]string{"image"}).Fields // A pod that is only waited for may have any image.
		}
		maps.Copy(of.Fields, of.Inputs)
		return of.Fields
	}
	own := compared(container)
	if len(own) == 0 {
		return nil, false
	}
	fields = slices.DeleteFunc(container.FieldNames(), func(field string) bool { return own[field] == "" })
	for _, other := range c.Control {
		theirs := compared(other)
		var differing []string
		for _, field := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(theirs))))) {
			// An input that only one of them has belongs to a field that differs.
			if own[field] != theirs[field] && (container.Inputs[field] == "") == (other.Inputs[field] == "") {
				differing = append(differing, field)
			}
		}
		if len(differing) == 0 {
			return nil, true
		}
		if other.Name == container.Name && (!inControl || len(differing) < len(fields)) {
			fields, inControl = differing, true
		}
	}
	return fields, inControl
}

func (c Container) without(fields []string) Container {
	listed := func(field, _ string) bool { return slices.Contains(fields, field) }
	c.Fields, c.Inputs = maps.Clone(c.Fields), maps.Clone(c.Inputs)
	maps.DeleteFunc(c.Fields, listed)
	maps.DeleteFunc(c.Inputs, listed)
	return c
}

func (c Container) programFields() []string {
	return slices.DeleteFunc(c.FieldNames(), func(field string) bool { return !slices.Contains([]string{"image", "command", "args"}, field) })
}

// ReadsNode reports whether a script's verdict may turn on what pods do.
func ReadsNode(script *scenario.Script) bool { return Cell{Script: script}.nodeReads().use == reads }

// ReadsScale reports whether a script's verdict may turn on what an autoscaler does.
func ReadsScale(script *scenario.Script) bool {
	seen := Cell{Script: script}.nodeReads()
	return seen.use == reads || seen.mentions("replicas")
}
