// Package override names what a step has decided about an object, so that a simulated node does not undo it.
package override

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// The fields that are no key of the status.
const (
	// Spec is the whole spec.
	Spec = "/spec"
	// Existence is what a deletion overrides.
	Existence = "/"
	// Ready is the condition of that type.
	Ready = conditions + "/Ready"

	conditions = "conditions"
)

// Object names an object. Resource is the plural name with its group.
type Object struct{ Resource, Namespace, Name string }

// Override is a write that a step is about to make.
type Override struct {
	Object
	// UID is empty if the step did not read the object.
	UID types.UID
	// Fields holds keys of the status, the names that Condition gives, Spec and Existence.
	Fields []string
}

// Yielder is a cluster whose simulated parts leave overridden fields alone.
type Yielder interface {
	// Yield returns once no write that could undo the override is under way.
	Yield(Override)
}

// Condition names one of the status's conditions as a field.
func Condition(kind string) string { return conditions + "/" + kind }

// Fields returns what a write changes, and what its JSON Patch paths name, since a step may set a field to the value that it has.
func Fields(before, after map[string]any, paths []string) []string {
	was, is := byField(before), byField(after)
	overridden := map[string]bool{}
	for _, field := range slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is))) {
		if !reflect.DeepEqual(was[field], is[field]) {
			overridden[field] = true
		}
	}
	for _, path := range paths {
		rest, inStatus := strings.CutPrefix(path, "/status/")
		if kind, picked := strings.CutPrefix(rest, conditions+"[type="); inStatus && picked {
			kind, _, _ = strings.Cut(kind, "]")
			overridden[Condition(kind)] = true
		} else if key := rest[:strings.IndexAny(rest+"/", "/[")]; inStatus && key != conditions {
			overridden[key] = true
		}
	}
	return slices.Sorted(maps.Keys(overridden))
}

func byField(object map[string]any) map[string]any {
	fields := map[string]any{Spec: object["spec"]}
	status, _ := object["status"].(map[string]any)
	maps.Copy(fields, status)
	delete(fields, conditions)
	list, _ := status[conditions].([]any)
	for _, condition := range list {
		fields[fieldOf(condition)] = condition
	}
	return fields
}

func fieldOf(condition any) string {
	fields, _ := condition.(map[string]any)
	kind, _, _ := unstructured.NestedString(fields, "type")
	return Condition(kind)
}

// Trim takes the overridden fields out of a strategic merge patch of a status.
func Trim(status map[string]any, overridden []string) {
	maps.DeleteFunc(status, func(key string, _ any) bool { return slices.Contains(overridden, key) })
	list, _ := status[conditions].([]any)
	list = slices.DeleteFunc(list, func(condition any) bool { return slices.Contains(overridden, fieldOf(condition)) })
	delete(status, conditions)
	if len(list) > 0 {
		status[conditions] = list
	}
}

// PodLabel marks a pod that really runs on a simulated node, and which the simulator therefore leaves alone.
const PodLabel = "kuberepro/program"
