package scenario

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// referredKinds gives the kind that a field names, by its own key or by that of the mapping in which it is "name".
var referredKinds = map[string]string{
	"serviceAccountName": "ServiceAccount", "claimName": "PersistentVolumeClaim", "storageClassName": "StorageClass",
	"priorityClassName": "PriorityClass", "runtimeClassName": "RuntimeClass", "ingressClassName": "IngressClass",
	"serviceName": "Service", "service": "Service",
	"secretName": "Secret", "secretRef": "Secret", "secretKeyRef": "Secret",
	"configMap": "ConfigMap", "configMapRef": "ConfigMap", "configMapKeyRef": "ConfigMap",
}

const label = "label"

// maxNames bounds the pairs of names that are compared.
const maxNames = 1000

// reference is a name of some kind, or a label as key=value.
type reference struct{ kind, name string }

func labelsIn(mapping map[string]any) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if value, is := mapping[key].(string); is {
			pairs = append(pairs, key+"="+value)
		}
	}
	return pairs
}

func referencesIn(object map[string]any) (found []reference) {
	for key, mapping := range jsontree.All[map[string]any]("", object) {
		if key == "matchLabels" || key == "selector" {
			for _, pair := range labelsIn(mapping) {
				found = append(found, reference{label, pair})
			}
		}
		kind, _ := mapping["kind"].(string)
		for _, field := range slices.Sorted(maps.Keys(mapping)) {
			of := referredKinds[field]
			if field == "name" {
				of = cmp.Or(kind, referredKinds[key])
			}
			if name, is := mapping[field].(string); is && of != "" {
				found = append(found, reference{of, name})
			}
		}
	}
	return found
}

// misspeltReferences finds the names and selectors in manifests that match nothing, and are one typo away from what would.
func (s *Script) misspeltReferences() map[reference]error {
	defined := map[string][]string{}
	for _, manifest := range s.Manifests() {
		defined[manifest.Object.GetKind()] = append(defined[manifest.Object.GetKind()], manifest.Object.GetName())
		for key, mapping := range jsontree.All[map[string]any]("", manifest.Object.Object) {
			if key == "labels" {
				defined[label] = append(defined[label], labelsIn(mapping)...)
			}
		}
	}
	patched := s.sentOtherwise()
	typos := map[reference]error{}
	for _, manifest := range s.Manifests() {
		for _, r := range referencesIn(manifest.Object.Object) {
			value := r.name[strings.LastIndex(r.name, "=")+1:]
			if len(defined[r.kind]) > maxNames || strings.Contains(patched, value) {
				continue
			}
			if near := suggest.Slip(r.name, defined[r.kind]); near != "" && typos[r] == nil {
				typos[r] = manifest.Place.Errorf("this object refers to the %s %s, and the manifests have only %s; correct the spelling", r.kind, r.name, near)
			}
		}
	}
	return typos
}

// sentOtherwise is the text of all that may make or name an object, besides the manifests.
func (s *Script) sentOtherwise() string {
	var sent []any
	for _, step := range s.Steps {
		sent = append(sent, step.Patch)
		if command := step.Command; command != nil && command.Objects == nil {
			sent = append(sent, command.Text())
		}
	}
	encoded, _ := json.Marshal(sent) // A script is made from JSON values.
	return string(encoded)
}

// referenceProblems lists the misspelt references. One that the control does not have is the trigger, and is left out.
func referenceProblems(script, control *Script) []error {
	typos := script.misspeltReferences()
	if control != nil && len(typos) > 0 {
		shared := control.misspeltReferences()
		maps.DeleteFunc(typos, func(r reference, _ error) bool { return shared[r] == nil })
	}
	return slices.SortedFunc(maps.Values(typos), func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
}
