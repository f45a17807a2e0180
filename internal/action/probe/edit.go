package probe

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

// edit sets one field of a sample, or leaves it out.
type edit struct {
	// Field is what the edit is about. Value goes to At, which is the field or the first of its parents that the sample lacks.
	Field path `json:"field"`
	At    path `json:"at"`
	// Value is nil to leave the field out.
	Value json.RawMessage `json:"value,omitempty"`
}

func (e edit) String() string {
	if e.Value == nil {
		return "without " + e.Field.String()
	}
	return "with " + e.At.String() + ": " + shorten(string(e.Value))
}

// hides reports whether two edits must not share a trial: one lies under the other, or both leave out a key of one object.
func (e edit) hides(other edit) bool {
	siblings := e.Value == nil && other.Value == nil && slices.Equal(e.At[:len(e.At)-1], other.At[:len(other.At)-1])
	return siblings || isWithin(e.Field.String(), other.Field.String()) || isWithin(other.Field.String(), e.Field.String())
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 120 {
		return string(runes[:120]) + "…"
	}
	return text
}

// edited returns a copy of a sample with the edits. An edit under a field that another has removed does nothing.
func edited(sample *unstructured.Unstructured, edits []edit) *unstructured.Unstructured {
	object := sample.DeepCopy()
	for _, e := range edits {
		last := len(e.At) - 1
		parent, found := e.At[:last].find(object.Object).(map[string]any)
		value, _ := condition.Decode(e.Value) // No value gives nil.
		switch key := e.At[last][1:]; {
		case !found:
		case value == nil:
			delete(parent, key)
		case e.At.find(sample.Object) == nil:
			parent[key] = merged(parent[key], value)
		default:
			parent[key] = value
		}
	}
	return object
}

// merged joins what two edits have put in one place.
func merged(earlier, later any) any {
	switch earlier := earlier.(type) {
	case map[string]any:
		if fields, is := later.(map[string]any); is {
			for key, value := range fields {
				earlier[key] = merged(earlier[key], value)
			}
			return earlier
		}
	case []any:
		if items, is := later.([]any); is && len(items) == 1 && len(earlier) == 1 {
			return []any{merged(earlier[0], items[0])}
		}
	}
	return later
}

// operations returns the patch from one form of a sample to another. It leaves alone what the operator has added.
func operations(at path, from, to any) (all []jsonpatch.Operation) {
	oldFields, wasMap := from.(map[string]any)
	newFields, isMap := to.(map[string]any)
	oldItems, _ := from.([]any)
	newItems, _ := to.([]any)
	switch {
	case reflect.DeepEqual(from, to):
	case to == nil && slices.Contains([]string{"[]", "{}", "false", "0", `""`}, literal(from)):
		// Add before removing, since an operator that updates the resource drops empty fields.
		return []jsonpatch.Operation{adding(at, from), {Op: "remove", Path: at.pointer()}}
	case to == nil:
		return []jsonpatch.Operation{{Op: "remove", Path: at.pointer()}}
	case wasMap && isMap:
		for _, key := range keysOf(oldFields, newFields) {
			all = append(all, operations(at.key(key), oldFields[key], newFields[key])...)
		}
	case namesIn(oldItems, "name") != nil && slices.Equal(namesIn(oldItems, "name"), namesIn(newItems, "name")):
		for i := range newItems {
			all = append(all, operations(at.item(newItems, i), oldItems[i], newItems[i])...)
		}
	default:
		return []jsonpatch.Operation{adding(at, to)}
	}
	return all
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
