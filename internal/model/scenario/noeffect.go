package scenario

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// This file finds triggers that are sent, and have no effect.

// Conditions joins the text of the judge's conditions and the preconditions.
func (s *Script) Conditions() string {
	conditions := []string{s.Judge.Healthy.CEL}
	for _, cond := range s.Judge.Symptoms {
		conditions = append(conditions, cond.CEL, cond.Rising)
	}
	return strings.Join(append(conditions, s.Preconditions()...), "\n")
}

// Preconditions lists the expression of each require step.
func (s *Script) Preconditions() (sources []string) {
	for _, step := range s.Steps {
		if step.Require != nil {
			sources = append(sources, step.Require.CEL)
		}
	}
	return sources
}

// Manifests lists the objects of all steps.
func (s *Script) Manifests() (all []Manifest) {
	for _, step := range s.Steps {
		all = append(all, step.Sent()...)
	}
	return all
}

// onlyApplies is true where nothing but Kubernetes itself acts on the objects, after they have been applied.
func (s *Scenario) onlyApplies(script *Script) bool {
	return len(s.needs) == 1 && !slices.ContainsFunc(script.Steps, func(step Step) bool { return step.Apply == nil && step.Require == nil })
}

// idleLabel finds a variant that differs from its control only in a label or an annotation that nothing reads.
func (s *Scenario) idleLabel(variant string, script, control *Script) error {
	own, other := script.Manifests(), control.Manifests()
	conditions := script.Conditions()
	if !s.onlyApplies(script) || len(script.Steps) != len(control.Steps) || len(own) != len(other) || !s.onlyApplies(control) ||
		strings.Contains(conditions, "labels") || strings.Contains(conditions, "annotations") {
		return nil
	}
	var found error
	text := script.Actions() + conditions
	for i, manifest := range own {
		object := manifest.Object.DeepCopy()
		for _, field := range []string{"labels", "annotations"} {
			for _, key := range differingPlainKeys(object, other[i].Object, field) {
				if strings.Count(text, key) == 1 {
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
func (s *Scenario) missingDelete(script *Script) error {
	at := slices.IndexFunc(script.Judge.Symptoms, func(cond Condition) bool { return strings.Contains(cond.CEL, "deletionTimestamp") })
	if at < 0 || !s.onlyApplies(script) {
		return nil
	}
	for _, manifest := range script.Manifests() {
		// Kubernetes deletes these by itself.
		object := manifest.Object
		ends := object.GetKind() == "Pod" || object.GetKind() == "Job" || len(object.GetOwnerReferences()) > 0
		cond := script.Judge.Symptoms[at]
		if len(object.GetFinalizers()) > 0 && !ends && strings.Contains(cond.CEL, object.GetName()) {
			return cond.Place.Errorf("the symptom %s reads deletionTimestamp, and no step deletes %s %s; add a delete step", cond.Name, object.GetKind(), object.GetName())
		}
	}
	return nil
}

// admissionKinds act only on the requests that come after them.
var admissionKinds = []string{"LimitRange", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}

// lateAdmission finds a rule of admission that is applied after the objects that it is meant for.
func (s *Scenario) lateAdmission(script *Script) error {
	last := script.LastAction()
	if last < 1 || !s.onlyApplies(script) {
		return nil
	}
	conditions := strings.ToLower(script.Conditions())
	isUnread := func(m Manifest) bool {
		kind := m.Object.GetKind()
		return slices.Contains(admissionKinds, kind) && !strings.Contains(conditions, strings.ToLower(kind))
	}
	makesMore := func(m Manifest) bool { return m.Object.GetKind() == "CronJob" || m.Object.GetKind() == "Job" }
	step := script.Steps[last]
	if slices.ContainsFunc(step.Apply, func(m Manifest) bool { return !isUnread(m) }) || slices.ContainsFunc(script.Manifests(), makesMore) ||
		strings.Contains(conditions, "rejected(") || strings.Contains(conditions, "loglines(") {
		return nil
	}
	return step.Place.Errorf("a %s acts only on later requests, and this is the last step; move it before the objects that it is for", step.Apply[0].Object.GetKind())
}

// repeatedFile finds a step that applies what has just been applied, while a file of manifests is never used.
func (s *Scenario) repeatedFile(script *Script) error {
	spare := slices.IndexFunc(s.folder.names, func(name string) bool {
		return s.folder.read[name] == nil && path.Dir(name) == "." && (path.Ext(name) == ".yaml" || path.Ext(name) == ".yml")
	})
	if spare < 0 {
		return nil
	}
	var last []Manifest
	for _, step := range script.Steps {
		if step.Apply != nil && reflect.DeepEqual(step.Apply, last) {
			return step.Place.Errorf("this step applies the same objects as the one before, and no step uses %s; name that file here, or move it out of the folder", s.folder.names[spare])
		}
		if step.Require == nil {
			last = step.Apply
		}
	}
	return nil
}
