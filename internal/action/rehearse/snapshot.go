package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// nameOf names an object for the report, and leaves out the default namespace.
func nameOf(object *unstructured.Unstructured) string {
	name := strings.TrimPrefix(strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), scenario.Namespace+"/"), "/")
	if object.GetName() == "" {
		name += object.GetGenerateName()
	}
	return object.GetKind() + " " + name
}

// state is one object at one moment.
type state struct {
	*unstructured.Unstructured
	// name is for the report, and root is that of its topmost owner or else its own.
	name, root string
}

// snapshot is the user's objects at one moment.
type snapshot map[types.UID]state

// without leaves out the objects that some findings are about, and all that they own.
func (s snapshot) without(findings []finding) snapshot {
	rest := maps.Clone(s)
	maps.DeleteFunc(rest, func(_ types.UID, object state) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return f.object == object.root })
	})
	return rest
}

// compare says which objects were changed, replaced or deleted, in the order of their names.
// One that is gone counts as replaced if there is a new one of its kind under the same topmost owner.
func compare(before, after snapshot) (findings []finding) {
	isNew := map[[2]string]bool{}
	for uid, object := range after {
		if before[uid].Unstructured == nil {
			isNew[[2]string{object.GetKind(), object.root}] = true
		}
	}
	for uid, was := range before {
		owner := ""
		if was.root != was.name {
			owner = "it belongs to " + was.root
		}
		is, kept := after[uid]
		switch {
		case !kept && isNew[[2]string{was.GetKind(), was.root}]:
			findings = append(findings, finding{replaced, was.name, owner})
		case !kept || is.GetDeletionTimestamp() != nil && was.GetDeletionTimestamp() == nil:
			findings = append(findings, finding{deleted, was.name, owner})
		case is.GetAPIVersion() != was.GetAPIVersion():
			findings = append(findings, finding{warning, was.name, "its fields were not compared, since " + was.GetAPIVersion() + " is served no more"})
		default:
			if fields := changedFields(was.Object, is.Object); fields != nil {
				findings = append(findings, finding{changed, was.name, strings.Join(fields, ", ")})
			}
		}
	}
	slices.SortFunc(findings, func(a, b finding) int { return strings.Compare(a.object, b.object) })
	return findings
}

// changedFields names the fields that differ, apart from the status and what the API server keeps for itself. It gives no value, which may be a secret.
func changedFields(was, is map[string]any) (paths []string) {
	before, after := flatten(was), flatten(is)
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		bookkeeping := slices.ContainsFunc([]string{".status.", ".metadata.managedFields", ".metadata.resourceVersion", ".metadata.generation", ".metadata.selfLink"},
			func(prefix string) bool { return strings.HasPrefix(path, prefix) })
		if before[path] != after[path] && !bookkeeping {
			paths = append(paths, path[1:])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// flatten maps the path of each value to its text. A null counts as no field, since releases differ in which they write.
func flatten(value any) map[string]string {
	flat := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for key, inner := range value {
				walk(path+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), inner)
			}
		default:
			flat[path] = fmt.Sprintf("%#v", value)
		}
	}
	walk("", value)
	return flat
}
