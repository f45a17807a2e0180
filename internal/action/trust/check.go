package trust

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Setting is where a script would run. The zero value is the embedded backend, on a machine that allows sandboxes.
type Setting struct {
	// Containers is set where pods really run, and Existing on the user's own cluster.
	Containers, Existing bool
	NoSandbox            bool
	Releases             scenario.Versions
}

type checker struct {
	Setting
	risks []string
}

func (c *checker) add(where string, risks ...string) {
	for _, risk := range risks {
		c.risks = append(c.risks, where+": "+risk)
	}
}

// definedPrograms lists the programs that a scenario defines, apart from the user's own.
func definedPrograms(s *scenario.Scenario, own []string) (risks []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Programs)) {
		if !s.Programs[name].BuiltIn && !slices.Contains(own, name) {
			risks = append(risks, name+": a program that the scenario defines would be fetched and run")
		}
	}
	return risks
}

// Check lists what in a script could act outside its cell, each as "where: what".
func Check(script *scenario.Script, setting Setting) []string {
	c := &checker{Setting: setting}
	if c.Existing {
		c.add("the steps", "they would run on your own cluster")
	}
	for _, axis := range script.Programs.Among(script.Axes, program.Operator) {
		c.operator(axis, script.Install[axis])
	}
	for _, encoded := range script.OwnStages() {
		var stage struct{ Metadata struct{ Name string } }
		_ = json.Unmarshal(encoded, &stage) // One with no name is listed too.
		c.add("the Stage "+stage.Metadata.Name, "kuberepro would run its templates")
	}
	c.terraform(script.TerraformFiles)
	for _, step := range script.Steps {
		c.step(step)
	}
	return c.risks
}

func (c *checker) operator(axis string, install scenario.Install) {
	if c.Containers || c.NoSandbox {
		c.add(axis, "this operator would run with no sandbox")
	}
	for _, values := range install.Values {
		encoded, _ := json.Marshal(values) // They were made from JSON.
		c.add(axis, "it would be installed with the values "+string(encoded))
	}
	for _, patch := range install.Patches {
		encoded, _ := json.Marshal(patch.Operations) // As above.
		c.add(axis, fmt.Sprintf("its %s %s would be patched with %s", patch.Kind, patch.Name, encoded))
	}
	for _, variable := range install.Env {
		c.add(axis, "it would run with "+variable.Name+"="+variable.Value)
	}
}

func (c *checker) step(step scenario.Step) {
	for _, manifest := range step.Apply {
		c.object(step.Summary, manifest.Object.Object)
	}
	switch {
	case step.Patch != nil:
		c.unknownPods(step.Summary)
		c.operations(step.Summary, step.Patch.Operations)
	case step.Command != nil:
		c.command(step.Summary, step.Command)
	case step.Terraform != nil:
		c.unknownPods("Terraform")
		if strings.HasPrefix(step.Terraform.Address, "-") {
			c.add(step.Summary, "Terraform would take its address for a flag")
		}
	}
}

// unknownPods adds a risk, where pods really run, for a step whose pods cannot be told from its files.
func (c *checker) unknownPods(where string) {
	if c.Containers {
		c.add(where, "it could start any container")
	}
}

func (c *checker) object(where string, object map[string]any) {
	if items, isList := object["items"].([]any); isList {
		for _, item := range items {
			fields, _ := item.(map[string]any)
			c.object(where, fields)
		}
		return
	}
	if metadata, _ := object["metadata"].(map[string]any); metadata["name"] != nil {
		where = fmt.Sprint(where, ", ", object["kind"], " ", metadata["name"])
	}
	c.add(where, slices.Concat(outside.Calls("", object), outside.Storage(object))...)
	if c.Containers {
		c.add(where, containerRisks(object)...)
	}
}

// operations checks each value of a JSON patch under the keys of its path.
func (c *checker) operations(where string, operations []jsonpatch.Operation) {
	for _, operation := range operations {
		var value any
		_ = json.Unmarshal(operation.Value, &value) // A removal has none.
		for _, key := range slices.Backward(strings.Split(operation.Path, "/")) {
			value = map[string]any{key: value}
		}
		c.add(where, outside.Calls("", value)...)
	}
}
