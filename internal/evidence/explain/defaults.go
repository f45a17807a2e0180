package explain

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// defaults lists the fields of a stored object that hold their default.
// They have to be looked for, because the audit log shows a creation or an update only after they have been filled in.
func (e Evidence) defaults(write timeline.Write) (found []suspect) {
	version := (&unstructured.Unstructured{Object: write.Stored}).GroupVersionKind().Version
	schema := at(e.live("customresourcedefinitions", "", write.Resource), []string{"spec", "versions", "[name=" + version + "]", "schema", "openAPIV3Schema"})
	walk([]string{"spec"}, write.Stored["spec"], func(path []string, value any) bool {
		s := suspect{change: change{path: path, after: value}, by: "the default in its CRD", rank: mayBeDefault}
		isDefault := value != nil && encode(crdDefault(schema, path)) == encode(value)
		if schema == nil {
			s.by = "a default of the API server"
			s.rank, isDefault = serverDefault(path, value)
		}
		if isDefault {
			found = append(found, s)
		}
		return !isDefault
	})
	return found
}

// crdDefault returns the default that a CRD's schema gives the field at a path, or nil.
func crdDefault(schema any, path []string) any {
	for _, key := range path {
		inner := at(schema, []string{"properties", key})
		if strings.HasPrefix(key, "[") {
			inner = at(schema, []string{"items"})
		} else if inner == nil {
			inner = at(schema, []string{"additionalProperties"})
		}
		schema = inner
	}
	return at(schema, []string{"default"})
}

func (e Evidence) live(kind, namespace, name string) map[string]any {
	if e.Live == nil {
		return nil
	}
	return e.Live(kind, namespace, name)
}

// ownerOf returns the spec of an object's owner, from which a controller builds its request.
func (e Evidence) ownerOf(write timeline.Write) (name string, spec any) {
	owners := (&unstructured.Unstructured{Object: write.Stored}).GetOwnerReferences()
	if len(owners) == 0 {
		return "", nil
	}
	kind := owners[0].Kind
	if group, _, grouped := strings.Cut(owners[0].APIVersion, "/"); grouped {
		kind += "." + group
	}
	return "its owner " + owners[0].Kind + " " + owners[0].Name, e.live(kind, write.Namespace, owners[0].Name)["spec"]
}

// copiedFrom reports whether an owner's spec has the part of an object that holds a field, and whether it has the field too.
func copiedFrom(owner any, stored map[string]any, path []string) (copied, withField bool) {
	parent, field := path[:len(path)-1], path[len(path)-1]
	if len(parent) < 2 {
		return false, false
	}
	own, _ := at(stored, parent).(map[string]any)
	tail, named := parent[len(parent)-1:], strings.HasPrefix(parent[len(parent)-1], "[name=")
	if strings.HasPrefix(tail[0], "[") {
		tail = parent[len(parent)-2:]
	}
	walk(nil, owner, func(_ []string, part any) bool {
		// A part with no name was surely copied only if the object has all of it.
		fields, found := at(part, tail).(map[string]any)
		if named && found || len(fields) > 0 && !slices.ContainsFunc(compare(nil, fields, own), func(c change) bool { return c.before != nil }) {
			copied = true
			withField = withField || fields[field] != nil
		}
		return true
	})
	return copied, withField
}

// at returns the value at a path, or nil.
func at(value any, path []string) any {
	for _, key := range path {
		parts, _ := children(value)
		value = parts[key]
	}
	return value
}
