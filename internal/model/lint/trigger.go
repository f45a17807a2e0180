package lint

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// This file finds triggers that are sent, and have no effect.

// TriggerProblems says why a variant may not have pulled its trigger. The control is nil if there is none.
func TriggerProblems(s *scenario.Scenario, variant string, script, control *scenario.Script) []error {
	problems := append(s.TriggerProblems(variant, script, control), missingDelete(script), lateAdmission(script))
	if control != nil {
		problems = append(problems, unreadLabel(variant, script, control))
	}
	return slices.DeleteFunc(problems, func(problem error) bool { return problem == nil })
}

// onlyApplies is true where nothing but Kubernetes itself acts on the objects, after they have been applied.
func onlyApplies(script *scenario.Script) bool {
	return len(script.Axes) == 1 && !slices.ContainsFunc(script.Steps, func(step scenario.Step) bool { return step.Apply == nil && step.Require == nil })
}

// unreadLabel finds a variant that differs from its control only in a label or an annotation that nothing reads.
func unreadLabel(variant string, script, control *scenario.Script) error {
	own, other := script.Manifests(), control.Manifests()
	if !onlyApplies(script) || len(script.Steps) != len(control.Steps) || len(own) != len(other) || !onlyApplies(control) ||
		anyNode(conditionsOf(script), selects("labels", "annotations")) {
		return nil
	}
	var found error
	for i, manifest := range own {
		object := manifest.Object.DeepCopy()
		for _, field := range []string{"labels", "annotations"} {
			for _, key := range differingPlainKeys(object, other[i].Object, field) {
				if strings.Count(script.Actions(), key) == 1 && !anyNode(conditionsOf(script), quotes(key)) {
					value, _, _ := unstructured.NestedString(other[i].Object.Object, "metadata", field, key)
					_ = unstructured.SetNestedField(object.Object, value, "metadata", field, key) // The key was read from there.
					found = manifest.Place.Errorf("the variant %s differs from its control only in metadata.%s.%s, which nothing reads; "+
						"use the value in the field that is the trigger", variant, field, key)
				}
			}
		}
		if !reflect.DeepEqual(object.Object, other[i].Object.Object) {
			return nil
		}
	}
	return found
}

// differingPlainKeys leaves out the keys with a prefix, which may be Kubernetes' own, and values whose size could matter.
func differingPlainKeys(a, b *unstructured.Unstructured, field string) []string {
	own, _, _ := unstructured.NestedStringMap(a.Object, "metadata", field)
	other, _, _ := unstructured.NestedStringMap(b.Object, "metadata", field)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(own)), func(key string) bool {
		value, shared := other[key]
		return !shared || value == own[key] || strings.Contains(key, "/") || len(own[key]) > validation.LabelValueMaxLength
	})
}

// missingDelete finds a symptom that waits for a deletion to hang, where nothing can start one.
func missingDelete(script *scenario.Script) error {
	at := slices.IndexFunc(script.Judge.Symptoms, func(cond scenario.Condition) bool { return anyNode([]string{cond.CEL}, selects("deletionTimestamp")) })
	if at < 0 || !onlyApplies(script) {
		return nil
	}
	for _, manifest := range script.Manifests() {
		// Kubernetes deletes these by itself.
		object := manifest.Object
		ends := object.GetKind() == "Pod" || object.GetKind() == "Job" || len(object.GetOwnerReferences()) > 0
		cond := script.Judge.Symptoms[at]
		if len(object.GetFinalizers()) > 0 && !ends && anyNode([]string{cond.CEL}, quotes(object.GetName())) {
			return cond.Place.Errorf("the symptom %s reads deletionTimestamp, and no step deletes %s %s; add a delete step", cond.Name, object.GetKind(), object.GetName())
		}
	}
	return nil
}

// admissionKinds act only on the requests that come after them.
var admissionKinds = []string{"LimitRange", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}

// lateAdmission finds a rule of admission that is applied after the objects that it is meant for.
func lateAdmission(script *scenario.Script) error {
	last := script.LastAction()
	if last < 1 || !onlyApplies(script) {
		return nil
	}
	conditions := conditionsOf(script)
	isUnread := func(m scenario.Manifest) bool {
		kind := m.Object.GetKind()
		return slices.Contains(admissionKinds, kind) && !anyNode(conditions, quotes(kind))
	}
	makesMore := func(m scenario.Manifest) bool { return m.Object.GetKind() == "CronJob" || m.Object.GetKind() == "Job" }
	step := script.Steps[last]
	if slices.ContainsFunc(step.Apply, func(m scenario.Manifest) bool { return !isUnread(m) }) || slices.ContainsFunc(script.Manifests(), makesMore) ||
		anyNode(conditions, calls("rejected")) || anyNode(conditions, calls("logLines")) {
		return nil
	}
	return step.Place.Errorf("a %s acts only on later requests, and this is the last step; move it before the objects that it is for", step.Apply[0].Object.GetKind())
}
