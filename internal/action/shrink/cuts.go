package shrink

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Cut is an object or a field that can be taken out of a list of manifests.
type Cut struct{ path cut }

// Cuts lists what can be taken out of some manifests, the largest first.
func Cuts(manifests []*unstructured.Unstructured) (cuts []Cut) {
	found := candidates{}
	found.addObjects(nil, objectsOf(manifests...))
	for _, c := range found.largestFirst() {
		cuts = append(cuts, Cut{c.cut})
	}
	return cuts
}

// String is KIND/NAME, and then the path of the field if there is one.
func (c Cut) String() string { return c.path.String() }

// Depth is the length of the field's path, or 0 for a whole object.
func (c Cut) Depth() int { return len(c.path) - 1 }

// IsIn reports whether the cut takes out this object or a field of it.
func (c Cut) IsIn(manifest *unstructured.Unstructured) bool {
	return c.path[0] == objectsOf(manifest)[0].name
}

// Covers reports whether the cut takes out all that another does.
func (c Cut) Covers(other Cut) bool {
	return len(c.path) <= len(other.path) && slices.EqualFunc(c.path, other.path[:len(c.path)], func(a, b string) bool { return a == b || a == anyItem })
}

// From returns the manifests after the cut, and leaves those that it is given as they are.
func (c Cut) From(manifests []*unstructured.Unstructured) (rest []*unstructured.Unstructured) {
	for _, o := range cutObjects(objectsOf(manifests...), c.path) {
		rest = append(rest, &unstructured.Unstructured{Object: o.fields})
	}
	return rest
}

func objectsOf(manifests ...*unstructured.Unstructured) (objects []object) {
	for _, manifest := range manifests {
		objects = append(objects, object{manifest.GetKind() + "/" + manifest.GetName(), manifest.Object})
	}
	return objects
}
