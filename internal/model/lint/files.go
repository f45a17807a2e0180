package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Warnings checks a scenario's files, with no cluster, and returns each mistake that would withhold absent or could pass for the bug.
func Warnings(s *scenario.Scenario) (warnings []string) {
	add := func(problems ...error) {
		for _, problem := range problems {
			if problem != nil && !slices.Contains(warnings, problem.Error()) {
				warnings = append(warnings, problem.Error())
			}
		}
	}
	add(s.DraftWarning())
	for _, expansion := range s.Expansions {
		add(TriggerProblems(s, expansion.Variant, expansion.Script, expansion.Control)...)
		add(anyFailure(expansion.Script)...)
		add(failingSteps(expansion.Script)...)
		l := &linter{script: expansion.Script, filesOnly: true}
		if expansion.Control != nil {
			l.control = evidenceInFiles(expansion.Control).objects
		}
		report, err := l.run(evidenceInFiles(expansion.Script), nil)
		add(err)
		for _, finding := range report.Findings {
			if !finding.Repeats {
				add(finding.Err)
			}
		}
	}
	add(s.UnusedValues()...)
	return warnings
}

// manifests is the evidence that a script's own files give.
type manifests struct {
	kinds   []*inspect.Kind
	objects []Object
	byName  map[string]*inspect.Kind
}

// evidenceInFiles gathers the built-in kinds, and the kinds and objects of a script's manifests.
func evidenceInFiles(script *scenario.Script) *manifests {
	m := &manifests{byName: map[string]*inspect.Kind{}}
	for _, gvk := range fields.BuiltInKinds() {
		m.kinds = append(m.kinds, &inspect.Kind{GVK: gvk, Resource: plural(gvk)})
	}
	// The core group goes first, and of two versions the later.
	slices.SortFunc(m.kinds, func(a, b *inspect.Kind) int {
		return strings.Compare(a.GVK.Group+" "+b.GVK.Version, b.GVK.Group+" "+a.GVK.Version)
	})
	for _, manifest := range script.Manifests() {
		m.declare(manifest.Object)
	}
	for _, manifest := range script.Manifests() {
		m.add(manifest.Object, script.Scope.Namespace)
	}
	return m
}

func plural(gvk schema.GroupVersionKind) string {
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	return resource.GroupResource().String()
}

// declare adds the kind that a CRD defines.
func (m *manifests) declare(object *unstructured.Unstructured) {
	var crd struct {
		Spec struct {
			Group    string
			Names    struct{ Kind, Plural string }
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema *spec.Schema }
			}
		}
	}
	if object.GetKind() != "CustomResourceDefinition" {
		return
	}
	encoded, _ := object.MarshalJSON()
	if json.Unmarshal(encoded, &crd) != nil || len(crd.Spec.Versions) == 0 {
		return // The API server will say what is wrong with it.
	}
	kind := &inspect.Kind{
		GVK:      schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind},
		Resource: crd.Spec.Names.Plural + "." + crd.Spec.Group,
	}
	if len(crd.Spec.Versions) == 1 {
		kind.Schema = fields.OfResource(fields.FromOpenAPI(crd.Spec.Versions[0].Schema.OpenAPIV3Schema))
	}
	m.kinds = append(m.kinds, kind)
}

// add records an object and its pods. One that names no namespace is taken to be in the cell's, since only the cluster knows each kind's scope.
func (m *manifests) add(object *unstructured.Unstructured, cellNamespace string) {
	gvk := object.GroupVersionKind()
	at := slices.IndexFunc(m.kinds, func(kind *inspect.Kind) bool { return kind.GVK.GroupKind() == gvk.GroupKind() })
	if at < 0 {
		at, m.kinds = len(m.kinds), append(m.kinds, &inspect.Kind{GVK: gvk, Resource: plural(gvk)})
	}
	namespace := cmp.Or(object.GetNamespace(), cellNamespace)
	m.objects = append(m.objects, Object{Resource: m.kinds[at].Resource, Namespace: namespace, Name: object.GetName(), Labels: object.GetLabels(), Made: true})
	if template, found, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "labels"); found || gvk.Group == "batch" {
		pod := Object{Resource: "pods", Namespace: namespace, Labels: template, Made: true}
		if gvk.Kind == "StatefulSet" {
			pod.Name = object.GetName() + "-0"
		}
		m.objects = append(m.objects, pod)
	}
}

func (m *manifests) Objects() []Object { return m.objects }

// Kind fails only for a name that is one typo away from a known one, since operators bring kinds of their own.
func (m *manifests) Kind(name string) (*inspect.Kind, error) {
	if found := m.byName[name]; found != nil {
		return found, nil
	}
	var found *inspect.Kind
	var known []string
	for _, kind := range m.kinds {
		known = append(known, kind.GVK.Kind)
		switch {
		case !names(name, kind.GVK, kind.Resource):
		case found == nil:
			found = new(*kind)
		case kind.Resource != found.Resource:
			found.Rivals = append(found.Rivals, kind.Resource)
		}
	}
	if found == nil {
		if near := suggest.Slip(name, known); near != "" && len(name) > len("pod") {
			return nil, fmt.Errorf("Kubernetes and the manifests have no kind %s, but they have %s; correct the spelling", name, near) //nolint:staticcheck // It is a name.
		}
		return nil, nil
	}
	found.Namespaced = true
	if found.Schema == nil {
		found.Schema = fields.BuiltIn(found.GVK)
	}
	m.byName[name] = found
	return found, nil
}

// names reports whether a name, as a scenario writes it, can stand for a kind.
func names(name string, gvk schema.GroupVersionKind, resource string) bool {
	word, group, qualified := strings.Cut(strings.ToLower(name), ".")
	plural, _, _ := strings.Cut(resource, ".")
	return (word == plural || word == strings.ToLower(gvk.Kind)) && (!qualified || group == gvk.Group)
}
