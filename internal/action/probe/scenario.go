package probe

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// This file writes a candidate as a scenario.

// hold is how long a condition must stay true.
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
	Steps      []step                       `json:"steps"`
}

type conditionFormat struct {
	CEL    string `json:"cel"`
	Hold   string `json:"hold,omitempty"`
	Rising string `json:"rising,omitempty"`
}

type judgeStep struct {
	Within   string                     `json:"within"`
	Healthy  conditionFormat            `json:"healthy"`
	Symptoms map[string]conditionFormat `json:"symptoms"`
}

// mergedSteps joins the steps of the variant and its control. Those that both begin or end with are written once.
func (c *candidate) mergedSteps() []step {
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
	own, control := c.steps, c.control
	var start, end []step
	for len(own) > 0 && len(control) > 0 && same(own[0], control[0]) {
		start, own, control = append(start, own[0]), own[1:], control[1:]
	}
	for len(own) > 0 && len(control) > 0 && same(own[len(own)-1], control[len(control)-1]) {
		end, own, control = append([]step{own[len(own)-1]}, end...), own[:len(own)-1], control[:len(control)-1]
	}
	return slices.Concat(start, only("default", own), only("control", control), end)
}

// files returns the files of the scenario. setUp comes before all other steps, and programs are paths from the scenario's folder.
func (c *candidate) files(f finding, operator string, setUp []step, programs []string) map[string][]byte {
	file := scenarioFile{
		APIVersion: "kuberepro/v1alpha1", Kind: "Scenario", Name: f.Name, Title: printable.Line(f.Title), Programs: programs,
		Needs: map[string]string{operator: "*"}, Simulate: map[string]string{"podStartDelay": podStartDelay.String()}, Control: map[string]map[string]bool{},
	}
	if strings.Contains(c.healthy, "values.triggered") {
		file.Values = map[string]bool{"triggered": true}
		file.Control["values"] = map[string]bool{"triggered": false}
	}
	symptom := conditionFormat{CEL: c.symptom, Rising: c.rising}
	if c.check == panics {
		file.Install = map[string]map[string]string{operator: {"mayCrashWith": "(?m)" + panicPattern}}
	} else if c.rising == "" {
		symptom.Hold = hold
	}
	files := map[string][]byte{}
	for _, next := range slices.Concat(setUp, c.mergedSteps()) {
		file.Steps = append(file.Steps, next)
		var documents [][]byte
		for _, object := range next.objects {
			documents = append(documents, asYAML(object.Object))
		}
		if next.Apply != "" {
			files[next.Apply] = bytes.Join(documents, []byte("---\n"))
		}
	}
	file.Steps = append(file.Steps, step{Judge: &judgeStep{"90s", conditionFormat{CEL: c.healthy, Hold: hold}, map[string]conditionFormat{c.check: symptom}}})
	files[scenario.FileName] = asYAML(file)
	return files
}

// asYAML keeps the order of a struct's fields. It writes YAML 1.1, as kubectl reads it.
func asYAML(value any) []byte {
	var ordered yaml.MapSlice
	_ = yaml.Unmarshal([]byte(literal(value)), &ordered) // JSON is YAML.
	text, _ := yaml.Marshal(ordered)
	return text
}
