package fields

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const (
	anything   Sort = "anything"
	impossible Sort = "impossible"
)

// checkSorts follows paths in which [] stands for the items of a list.
func checkSorts(t *testing.T, root *Type, sorts map[string]Sort) {
	t.Helper()
	for path, want := range sorts {
		at, possible := root, true
		for name := range strings.FieldsSeq(path) {
			if name == "[]" {
				at = at.Item
			} else if possible {
				at, possible = at.Field(name)
			}
		}
		got := anything
		if !possible {
			got = impossible
		} else if at != nil {
			got = at.Sort
		}
		if got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestABuiltInKindHasTheFieldsOfItsJSON(t *testing.T) {
	checkSorts(t, BuiltIn(schema.GroupVersionKind{Version: "v1", Kind: "Pod"}), map[string]Sort{
		"kind": Text, "metadata labels app": Text, "metadata deletionTimestamp": Text, "metadata generation": Number,
		"spec hostNetwork": Boolean, "spec containers": List, "spec containers [] resources limits cpu": Either,
		"spec containers [] livenessProbe httpGet port": Either, "metadata managedFields [] fieldsV1": anything, "spec replicas": impossible,
	})
	checkSorts(t, BuiltIn(schema.GroupVersionKind{Version: "v1", Kind: "Secret"}), map[string]Sort{"data key": Text})
	if got := BuiltIn(schema.GroupVersionKind{Group: "example.invalid", Version: "v1", Kind: "Pod"}); got != nil {
		t.Errorf("a custom kind has the type %v", got)
	}
}

func TestTheBuiltInKindsAreStableObjects(t *testing.T) {
	kinds := BuiltInKinds()
	if !slices.Contains(kinds, schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}) {
		t.Error("Deployment is missing")
	}
	for _, kind := range kinds {
		if _, possible := BuiltIn(kind).Field("metadata"); !possible || strings.Contains(kind.Version, "beta") || kind.Kind == "PodList" {
			t.Errorf("%s is listed", kind)
		}
	}
}

func TestACustomResourceHasTheFieldsOfItsSchemaAndOfEveryObject(t *testing.T) {
	var crd spec.Schema
	if err := json.Unmarshal([]byte(`{"type": "object", "properties": {
		"metadata": {"type": "object"},
		"port": {"x-kubernetes-int-or-string": true},
		"sizes": {"type": "array", "items": {"type": "integer"}},
		"phase": {"type": "string", "enum": ["Up", "Down"]},
		"flags": {"type": "object", "additionalProperties": {"type": "boolean"}},
		"config": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"a": {"type": "string"}}}}}`), &crd); err != nil {
		t.Fatal(err)
	}
	resource := OfResource(FromOpenAPI(&crd))
	checkSorts(t, resource, map[string]Sort{
		"port": Either, "sizes []": Number, "flags a": Boolean, "config a": Text, "config b c": anything,
		"metadata name": Text, "metadata title": impossible, "other": impossible,
	})
	if got := resource.Fields["phase"].Enum; !slices.Equal(got, []string{"Up", "Down"}) {
		t.Errorf("phase is one of %v", got)
	}
	checkSorts(t, OfResource(nil), map[string]Sort{"metadata name": Text, "other": anything})
}

func TestEveryBuiltInKindCanBeDescribed(t *testing.T) {
	for _, kind := range BuiltInKinds() {
		if BuiltIn(kind).Fields["metadata"] == nil {
			t.Errorf("%s has no metadata", kind)
		}
	}
}
