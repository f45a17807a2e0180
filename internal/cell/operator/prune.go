package operator

import (
	"context"
	"fmt"
	"slices"

	helmkube "helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
)

// createPart creates the objects of a part. For a chart it then removes what only its earlier release had, as Helm does.
func (j *job) createPart(ctx context.Context, p part, namespace string, objects []*unstructured.Unstructured) error {
	if err := j.create(ctx, namespace, objects); err != nil || p.load == nil {
		return err
	}
	return j.prune(ctx, p.release, namespace, objects)
}

// prune leaves CRDs, hooks, and objects that ask to be kept.
func (in *Installation) prune(ctx context.Context, name, namespace string, objects []*unstructured.Unstructured) error {
	dropped := in.released[name]
	var removable []kube.Ref
	for _, object := range objects {
		ref, err := in.Client.RefOf(object)
		if err != nil {
			continue // It was not created either.
		}
		if ref.Namespace != "" && object.GetNamespace() == "" {
			ref.Namespace = namespace
		}
		dropped = slices.DeleteFunc(dropped, func(earlier kube.Ref) bool { return earlier.Key() == ref.Key() })
		if notes := object.GetAnnotations(); !isCRD(object) && notes[release.HookAnnotation] == "" && notes[helmkube.ResourcePolicyAnno] != helmkube.KeepPolicy {
			removable = append(removable, ref)
		}
	}
	if in.released == nil {
		in.released = map[string][]kube.Ref{}
	}
	in.released[name] = removable
	for _, ref := range dropped {
		if err := in.Client.Delete(ctx, ref); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("removing %s %s, which the chart no longer has: %w", ref.Resource.Resource, ref.Name, err)
		}
	}
	return nil
}
