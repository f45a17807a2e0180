package probe

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// This file writes a candidate as a scenario.

// hold is how long a state must last, after the waits of the steps.
const hold = "10s"

type scenarioFile struct {
	APIVersion string                       `json:"apiVersion"`
	Kind       string                       `json:"kind"`
	Name       string                       `json:"name"`
	Title      string                       `json:"title"`
	Needs      map[string]string            `json:"needs"`
	Programs   []string                     `json:"programs,omitempty"`
	Install    map[string]map[string]string `json:"install,omitempty"`
	Simulate   map[string]string            `json:"simulate"`
	Values     map[string]bool              `json:"values,omitempty"`
	Control    map[string]map[string]bool   `json:"control"`
	Steps      []json.RawMessage            `json:"steps"`
}

type conditionFormat struct {
	CEL    string `json:"cel"`
	Hold   string `json:"hold,omitempty"`
	Rising string `json:"rising,omitempty"`
}

type judge struct {
	Within   string                     `json:"within"`
	Healthy  conditionFormat            `json:"healthy"`
	Symptoms map[string]conditionFormat `json:"symptoms"`
}

// name stays the same from one probe to the next, so that a finding can be accepted.
func (a *candidate) name() string {
	resource, _, _ := strings.Cut(a.kind, ".")
	sum := sha256.Sum256([]byte(a.causes[0]))
	return fmt.Sprintf("%s-%.36s-%x", a.check, resource, sum[:3])
}

func (a *candidate) title(t trial) string {
	trigger := t.String()
	if t.Family == input {
		patches := slices.ContainsFunc(a.steps, func(m step) bool {
			return m.Patch != nil && m.Patch.Ops[0].Path != touching(target{}).Patch.Ops[0].Path
		})
		switch {
		case !patches:
			trigger = "in a resource that is created " + trigger
		case a.steps[0].Apply == "changed.yaml":
			trigger = "in a resource that is created " + trigger + " and then changed to the sample"
		default:
			trigger = "after a change to a resource " + trigger + ", but not in one that is created so"
		}
	}
	return strings.ToUpper(trigger[:1]) + trigger[1:] + ", " + a.sentence
}

// mergedSteps joins the steps of the variant and its control, and gives once what both begin and end with.
func (a *candidate) mergedSteps() []step {
	same := func(one, other step) bool {
		return one.Settle != nil && other.Settle != nil && (one.Settle.MayLag || !other.Settle.MayLag) || reflect.DeepEqual(one, other)
	}
	only := func(variant string, steps []step) []step {
		steps = slices.Clone(steps)
		for i := range steps {
			steps[i].When = map[string]string{"variant": variant}
		}
		return steps
	}
	own, control := a.steps, a.control
	var start, end []step
	for len(own) > 0 && len(control) > 0 && same(own[0], control[0]) {
		start, own, control = append(start, own[0]), own[1:], control[1:]
	}
	for len(own) > 0 && len(control) > 0 && same(own[len(own)-1], control[len(control)-1]) {
		end, own, control = append([]step{own[len(own)-1]}, end...), own[:len(own)-1], control[:len(control)-1]
	}
	return slices.Concat(start, only("default", own), only("control", control), end)
}

// files writes the scenario. setUp comes before all else, and programs are the definitions as seen from its folder.
func (a *candidate) files(t trial, operator string, setUp []step, programs []string) (map[string][]byte, error) {
	file := scenarioFile{
		APIVersion: "kuberepro/v1alpha1", Kind: "Scenario", Name: a.name(), Title: printable.Line(a.title(t)), Programs: programs,
		Needs: map[string]string{operator: "*"}, Simulate: map[string]string{"podStartDelay": podStartDelay.String()}, Control: map[string]map[string]bool{},
	}
	if strings.Contains(a.healthy, "values.triggered") {
		file.Values = map[string]bool{"triggered": true}
		file.Control["values"] = map[string]bool{"triggered": false}
	}
	symptom := conditionFormat{CEL: a.symptom, Rising: a.rising}
	if a.check == panics {
		file.Install = map[string]map[string]string{operator: {"mayCrashWith": "(?m)" + panicPattern}}
	} else if a.rising == "" {
		symptom.Hold = hold
	}
	files := map[string][]byte{}
	for _, next := range slices.Concat(setUp, a.mergedSteps()) {
		file.Steps = append(file.Steps, json.RawMessage(literal(next)))
		var documents []any
		for _, object := range next.objects {
			documents = append(documents, object.Object)
		}
		if next.Apply != "" {
			files[next.Apply], _ = asYAML(documents...) // The scenario's own file fails alike.
		}
	}
	file.Steps = append(file.Steps, json.RawMessage(literal(map[string]judge{"judge": {"90s", conditionFormat{CEL: a.healthy, Hold: hold}, map[string]conditionFormat{a.check: symptom}}})))
	var err error
	files[scenario.FileName], err = asYAML(file)
	return files, err
}

// asYAML keeps the order of a struct's fields.
func asYAML(documents ...any) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		var node yaml.Node
		if err := yaml.Unmarshal([]byte(literal(document)), &node); err != nil {
			return nil, err
		}
		asBlocks(&node)
		if err := encoder.Encode(&node); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// asBlocks leaves the quotes on the words that YAML 1.1, and so kubectl, takes for true or false.
func asBlocks(node *yaml.Node) {
	if !slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(node.Value)) {
		node.Style = 0
	}
	for _, inner := range node.Content {
		asBlocks(inner)
	}
}
