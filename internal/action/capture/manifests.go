package capture

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/internal/model/pasted"
)

// This file turns live objects into manifests that hold no secret.

// madeUp is the value of every key of a Secret. Redaction leaves it as it is.
const madeUp = "redacted-secret-data"

// manifest returns an object as its user wrote it, as far as its managed fields tell. That leaves out the status, the metadata
// that controllers added, and what webhooks and the control plane filled in. A controller's changes to the spec stay.
func manifest(o object, controllers map[string]bool) *unstructured.Unstructured {
	var sets []map[string]any
	var authors []string
	for _, entry := range o.GetManagedFields() {
		var set map[string]any
		filledIn := entry.Subresource == "status" || entry.Subresource == "" && entry.Manager == "kube-controller-manager" && o.GetOwnerReferences() == nil
		if filledIn || entry.FieldsV1 == nil || kubejson.Unmarshal([]byte(entry.FieldsV1.String()), &set) != nil {
			continue
		}
		if controllers[entry.Manager] {
			delete(set, "f:metadata")
		}
		if len(set) > 0 {
			sets, authors = append(sets, set), append(authors, entry.Manager)
		}
	}
	written := pasted.Clean(o.Unstructured)
	written.Object = pick(written.Object, sets).(map[string]any)
	// Client-side apply is also given the defaults, but it keeps a copy of what it sent.
	var applied map[string]any
	if slices.Equal(authors, []string{"kubectl-client-side-apply"}) && kubejson.Unmarshal([]byte(o.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) == nil &&
		applied["apiVersion"] == o.GetAPIVersion() {
		written.Object = applied
	}
	labels, annotations, finalizers := written.GetLabels(), written.GetAnnotations(), written.GetFinalizers()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	delete(written.Object, "status")
	written.Object["apiVersion"], written.Object["kind"], written.Object["metadata"] = o.GetAPIVersion(), o.GetKind(), map[string]any{"name": o.GetName()}
	written.SetNamespace(o.GetNamespace())
	written.SetFinalizers(finalizers)
	if len(labels) > 0 {
		written.SetLabels(labels)
	}
	if len(annotations) > 0 {
		written.SetAnnotations(annotations)
	}
	if o.resource.plural() == "secrets" {
		makeUpValues(written.Object, o)
	}
	return written
}

// pick returns the parts of a value that any of these sets of managed fields holds. Where they name no part, it is all of it.
func pick(value any, sets []map[string]any) any {
	if !slices.ContainsFunc(sets, func(set map[string]any) bool { return len(set) > 0 }) {
		return value
	}
	inner := func(matches func(key string) bool) (found []map[string]any) {
		for _, set := range sets {
			for key, part := range set {
				if fields, is := part.(map[string]any); is && matches(key) {
					found = append(found, fields)
				}
			}
		}
		return found
	}
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range value {
			if found := inner(func(key string) bool { return strings.HasPrefix(key, "f:") && key[2:] == name }); found != nil {
				kept[name] = pick(field, found)
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, item := range value {
			if found := inner(func(key string) bool { return isKeyOf(key, item) }); found != nil {
				kept = append(kept, pick(item, found))
			}
		}
		return kept
	}
	return value
}

// isKeyOf reports whether a key of managed fields, such as k:{"name":"app"} or v:"a", stands for an item of a list.
func isKeyOf(key string, item any) bool {
	kind, wanted, _ := strings.Cut(key, ":")
	var keys map[string]any
	if fields, is := item.(map[string]any); is && kind == "k" && kubejson.Unmarshal([]byte(wanted), &keys) == nil {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(keys)), func(name string) bool { return fields[name] != keys[name] })
	}
	encoded, _ := json.Marshal(item) // It was made from JSON.
	return kind == "v" && wanted == string(encoded)
}

// makeUpValues gives a Secret's manifest the keys of the live one, with values that the API server accepts.
func makeUpValues(written map[string]any, secret object) {
	keys, _ := secret.Object["data"].(map[string]any)
	values := map[string]any{}
	for key := range keys {
		values[key] = madeUp
		if key == corev1.DockerConfigJsonKey || key == corev1.DockerConfigKey {
			values[key] = "{}"
		}
	}
	delete(written, "data")
	written["stringData"], written["type"] = values, secret.Object["type"]
}

// addSecrets tells a redactor the values of the Secrets among some objects, since other objects may repeat them.
func addSecrets(known *redact.Redactor, objects []object) {
	for _, o := range objects {
		var secret corev1.Secret
		if o.resource.plural() == "secrets" && runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &secret) == nil {
			known.AddSecret(&secret)
		}
	}
}

// learnSecrets tells a redactor the values that only their keys give away, such as that of a variable DB_PASSWORD.
func learnSecrets(known *redact.Redactor, objects []object) {
	for _, o := range objects {
		encoded, _ := o.MarshalJSON() // It was made from JSON.
		known.Learn("object.json", encoded)
	}
}

// mapTexts returns a copy of a value in which each text is replaced. replace is also given the key under which it stands.
func mapTexts(key string, value any, replace func(key, text string) string) any {
	switch value := value.(type) {
	case string:
		return replace(key, value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapTexts(key, item, replace)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			fields[name] = mapTexts(name, field, replace)
		}
		return fields
	}
	return value
}

// rewrite is mapTexts for a manifest.
func rewrite(o *unstructured.Unstructured, replace func(key, text string) string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: mapTexts("", o.Object, replace).(map[string]any)}
}

// moved returns a manifest for another namespace, in which the fields and host names that name the namespace have changed too.
func moved(o *unstructured.Unstructured, from, to string) *unstructured.Unstructured {
	return rewrite(o, func(key, text string) string {
		namesNamespace := strings.Contains(strings.ToLower(key), "namespace") || key == "values" || key == corev1.LabelMetadataName || key == "name" && o.GetKind() == "Namespace"
		if text == from && namesNamespace {
			return to
		}
		return strings.ReplaceAll(text, "."+from+".svc", "."+to+".svc")
	})
}
