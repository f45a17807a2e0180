package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/pasted"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// target names an object in a trial's namespace, as a step does.
type target struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func targetOf(key timeline.Key) target { return target{key.Resource, key.Name} }

func (t target) String() string { return t.Kind + " " + t.Name }

// call returns the CEL that calls a function with the object's kind and name.
func (t target) call(function string) string {
	return function + "(" + literal(t.Kind) + ", " + literal(t.Name) + ")"
}

// sample is what the user has given, sorted by its part in a trial.
type sample struct {
	// shared have no namespace, and are applied once for all trials. Each trial gets a copy of own.
	shared, own []*unstructured.Unstructured
	// subjects are the custom resources among own.
	subjects []subject
}

// subject is a resource that trials vary.
type subject struct {
	target
	object *unstructured.Unstructured
	spec   schema
}

func objectsOf(manifests []scenario.Manifest) (objects []*unstructured.Unstructured) {
	for _, manifest := range manifests {
		objects = append(objects, manifest.Object)
	}
	return objects
}

func readManifests(files []string) (all []scenario.Manifest, _ error) {
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%w; give files of manifests", err)
		}
		found, err := scenario.ReadManifests(file, content, nil)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no object; give files of manifests", file)
		}
		for _, manifest := range found {
			if manifest.Object.GetName() == "" {
				return nil, manifest.Place.Errorf("this %s has no metadata.name; give it one", manifest.Object.GetKind())
			}
		}
		all = append(all, found...)
	}
	return all, nil
}

func sortSamples(ctx context.Context, client *kube.Client, manifests []scenario.Manifest) (sorted sample, _ error) {
	places := map[target]scenario.Manifest{}
	for _, manifest := range manifests {
		object := pasted.Clean(manifest.Object)
		object.SetNamespace("")
		ref, err := client.RefOf(object)
		if err != nil {
			return sorted, plan.BadInput(manifest.Place.Errorf("%w; correct it, or install the operator that serves it", err))
		}
		id := target{ref.Key().Resource, ref.Name}
		if earlier, twice := places[id]; twice {
			return sorted, plan.BadInput(manifest.Place.Errorf("%s is also at %s, and all samples go into one namespace; rename one", id, earlier.Place))
		}
		places[id] = manifest
		if ref.Namespace == "" {
			sorted.shared = append(sorted.shared, object)
			continue
		}
		sorted.own = append(sorted.own, object)
		spec, err := specSchema(ctx, client, ref)
		if err == nil {
			sorted.subjects = append(sorted.subjects, subject{id, object, spec})
		} else if !apierrors.IsNotFound(err) {
			return sorted, err
		}
	}
	if len(sorted.subjects) == 0 {
		return sorted, plan.BadInput(errors.New("the samples hold no custom resource that lives in a namespace, and only such a one can be probed; add one"))
	}
	return sorted, nil
}

func specSchema(ctx context.Context, client *kube.Client, ref kube.Ref) (schema, error) {
	found, err := client.At(kube.Ref{Resource: kube.CRDs}).Get(ctx, ref.Key().Resource, metav1.GetOptions{})
	if err != nil {
		return schema{}, err
	}
	var crd apiextensions.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &crd); err != nil {
		return schema{}, err
	}
	at := slices.IndexFunc(crd.Spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool { return v.Name == ref.Resource.Version })
	return crd.Spec.Versions[at].Schema.OpenAPIV3Schema.Properties["spec"], nil
}

// deletionOrder lists the subjects with the last first, since it may depend on the others.
func (s sample) deletionOrder() (targets []target) {
	for _, one := range slices.Backward(s.subjects) {
		targets = append(targets, one.target)
	}
	return targets
}

// with returns the objects of a trial, with one subject replaced.
func (s sample) with(of subject, form *unstructured.Unstructured) []*unstructured.Unstructured {
	objects := slices.Clone(s.own)
	objects[slices.Index(objects, of.object)] = form
	return objects
}
