package terraform

import (
	"encoding/json"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
)

// Sensitive returns every value that Terraform has been told to keep quiet about so far.
func (w *Workspace) Sensitive() []string {
	w.noteSensitiveState()
	return w.sensitive
}

func (w *Workspace) noteStrings(value any) {
	for _, value := range jsontree.All[any]("", value) {
		switch value := value.(type) {
		case string:
			w.sensitive = append(w.sensitive, value)
		case float64:
			w.sensitive = append(w.sensitive, strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
}

// noteMasked follows a plan's mask, which has the shape of the value and is true where that is sensitive.
func (w *Workspace) noteMasked(value, mask any) {
	switch mask := mask.(type) {
	case bool:
		if mask {
			w.noteStrings(value)
		}
	case []any:
		for i, inner := range mask {
			w.noteMasked(descend(value, float64(i)), inner)
		}
	case map[string]any:
		for key, inner := range mask {
			w.noteMasked(descend(value, key), inner)
		}
	}
}

func descend(value, step any) any {
	if typed, is := step.(map[string]any); is {
		step = typed["value"]
	}
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	if key, is := step.(string); is {
		return fields[key]
	} else if index, is := step.(float64); is && index >= 0 && int(index) < len(items) {
		return items[int(index)]
	}
	return nil
}

func (w *Workspace) noteSensitiveState() {
	saved, _ := w.readState() // State reports what is wrong with it.
	for _, output := range saved.Outputs {
		w.noteMasked(output.Value, output.Sensitive)
	}
	for _, resource := range saved.Resources {
		for _, instance := range resource.Instances {
			for _, path := range instance.Sensitive {
				var value any
				_ = json.Unmarshal(instance.Attributes, &value) // It is part of a file that was read as JSON.
				for _, step := range path {
					value = descend(value, step.Value)
				}
				w.noteStrings(value)
			}
		}
	}
}

// noteSensitiveVariables adds the values of the variables that are marked sensitive. It reads the configuration, since an apply that fails leaves neither a plan nor a state.
func (w *Workspace) noteSensitiveVariables(vars map[string]any) {
	for _, block := range scenario.TerraformBlocks(w.setup.Files, "variable", "name") {
		settings, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "sensitive"}, {Name: "default"}}})
		w.noteMasked([]any{vars[block.Labels[0]], literal(settings.Attributes["default"])}, literal(settings.Attributes["sensitive"]))
	}
}

func literal(attribute *hcl.Attribute) (plain any) {
	if attribute == nil {
		return nil
	}
	if value, problems := attribute.Expr.Value(nil); !problems.HasErrors() {
		encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		_ = json.Unmarshal(encoded, &plain)
	}
	return plain
}
