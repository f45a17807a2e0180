package pasted

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
)

var version4 = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

// leastDigits is how many different digits all but one in a million random UIDs have. A made-up one repeats a few.
const leastDigits = 9

// Owners knows the manifests of a script, and the UIDs that they have been given here.
type Owners struct {
	written map[types.UID]bool
	// named is true for a kind and name if a manifest of it has a UID, and false if none has.
	named  map[owner]bool
	values string
	given  map[types.UID]types.UID
	here   map[types.UID]bool
}

type owner struct {
	kind schema.GroupKind
	name string
}

func ownerOf(reference metav1.OwnerReference) owner {
	return owner{schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind(), reference.Name}
}

func nameOf(object *unstructured.Unstructured) owner {
	return owner{object.GroupVersionKind().GroupKind(), object.GetName()}
}

// NewOwners takes every manifest of a script, and its values as text.
func NewOwners(manifests []*unstructured.Unstructured, values string) *Owners {
	o := &Owners{written: map[types.UID]bool{}, named: map[owner]bool{}, values: values, given: map[types.UID]types.UID{}, here: map[types.UID]bool{}}
	for _, manifest := range manifests {
		o.written[manifest.GetUID()] = manifest.GetUID() != ""
		o.named[nameOf(manifest)] = o.named[nameOf(manifest)] || manifest.GetUID() != ""
	}
	return o
}

// Give notes the UID that stands here for one that is written in a manifest.
func (o *Owners) Give(written, given types.UID) {
	if written != "" {
		o.given[written], o.here[given] = given, true
	}
}

// Given returns what Give was told last.
func (o *Owners) Given(written types.UID) types.UID { return o.given[written] }

// WasGiven reports whether a reference has been translated.
func (o *Owners) WasGiven(reference metav1.OwnerReference) bool { return o.here[reference.UID] }

// HasUID reports whether the owner is a manifest with that very UID. Any other has to be found by its name.
func (o *Owners) HasUID(reference metav1.OwnerReference) bool { return o.written[reference.UID] }

// HasName reports whether a manifest has that kind and name.
func (o *Owners) HasName(reference metav1.OwnerReference) bool {
	_, has := o.named[ownerOf(reference)]
	return has
}

// Dangles reports whether a manifest means a reference to have no owner.
func (o *Owners) Dangles(dependent *unstructured.Unstructured, reference metav1.OwnerReference) bool {
	switch {
	case o.HasUID(reference):
		return false
	case o.named[ownerOf(reference)]:
		return true // The owner of that name has another UID, so it dangled where it was copied from.
	case strings.Contains(o.values, string(reference.UID)):
		return true
	}
	return !Is(dependent) && !looksRandom(reference.UID)
}

func looksRandom(uid types.UID) bool {
	digits := slices.Sorted(slices.Values([]byte(strings.ReplaceAll(string(uid), "-", ""))))
	return version4.MatchString(string(uid)) && len(slices.Compact(digits)) >= leastDigits
}

// Translate replaces the UIDs that have been given, in every field, label and annotation whose name ends in "uid".
func (o *Owners) Translate(object *unstructured.Unstructured, own types.UID) {
	for _, fields := range jsontree.All[map[string]any]("", object.Object) {
		for key, field := range fields {
			written, _ := field.(string)
			if given := o.given[types.UID(written)]; given != "" && types.UID(written) != own && strings.HasSuffix(strings.ToLower(key), "uid") {
				fields[key] = string(given)
			}
		}
	}
}

// InOrder moves each workload behind its pasted pods and revisions, so that it adopts them and does not make others.
func InOrder[T any](file []T, objectOf func(T) *unstructured.Unstructured) []T {
	rank := map[types.UID]int{}
	for _, item := range file {
		object := objectOf(item)
		controller := metav1.GetControllerOf(object)
		if controller == nil || !slices.Contains([]string{"v1", "apps/v1", "batch/v1"}, controller.APIVersion) {
			continue
		}
		if is(object, "", "Pod") || is(object, "apps", "ControllerRevision") {
			rank[controller.UID] = 1
		} else if is(object, "apps", "ReplicaSet") {
			rank[controller.UID] = 2
		}
	}
	delete(rank, "")
	return slices.SortedStableFunc(slices.Values(file), func(a, b T) int {
		return cmp.Compare(rank[objectOf(a).GetUID()], rank[objectOf(b).GetUID()])
	})
}
