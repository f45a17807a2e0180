package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	helmkube "helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/workload"
)

func isWorkload(object *unstructured.Unstructured) bool { return workload.Is(object.GetKind()) }

// WithoutWorkloads leaves out what exists only to run containers, which a simulated node would merely pretend to do.
// With keepOwn, the operator's own Deployments stay.
func (r *Release) WithoutWorkloads(p Part, keepOwn bool) Part {
	_, p.Objects = split(p.Objects, func(object *unstructured.Unstructured) bool {
		if r.runs(object) {
			return !keepOwn
		}
		if isWorkload(object) {
			r.Differs("without its " + object.GetKind() + " " + object.GetName())
		}
		return isWorkload(object) || object.GetKind() == "HorizontalPodAutoscaler" || object.GetKind() == "PodDisruptionBudget"
	})
	return p
}

// Differs names a stand-in, in a sentence that begins with the operator's name.
func (r *Release) Differs(how string) { r.StandIn(r.Main().Name + " " + how) }

// Create creates the objects of a part. For a chart it then removes what only its earlier release had, as Helm does.
func (r *Release) Create(ctx context.Context, p Part) error {
	if err := r.create(ctx, r.Main().Namespace, p.Objects); err != nil || p.load == nil {
		return err
	}
	return r.prune(ctx, p.release, r.Main().Namespace, p.Objects)
}

// create creates the namespace, then the CRDs, and then the other objects.
func (r *Release) create(ctx context.Context, namespace string, objects []*unstructured.Unstructured) error {
	_, err := r.Client.Typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: r.NamespaceLabels}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	if err := r.provideCertManager(ctx, objects); err != nil {
		return err
	}
	crds, others := split(objects, isCRD)
	if err := r.createCRDs(ctx, crds); err != nil {
		return err
	}
	for _, object := range others {
		ref, err := r.refIn(namespace, object)
		// These only tell a Prometheus what to scrape.
		if errors.Is(err, kube.ErrUnknownKind) && object.GroupVersionKind().Group == "monitoring.coreos.com" {
			r.Differs("without its " + object.GetKind() + " " + object.GetName())
			continue
		}
		if err == nil {
			err = put(ctx, r.Client.At(ref), object)
		}
		if err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// refIn locates an object, which goes in the given namespace unless it names one.
func (t *Target) refIn(namespace string, object *unstructured.Unstructured) (kube.Ref, error) {
	ref, err := t.Client.RefOf(object)
	if ref.Namespace != "" && object.GetNamespace() == "" {
		ref.Namespace = namespace
	}
	return ref, err
}

// put creates an object, or replaces the one of an earlier release.
func put(ctx context.Context, resource dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	_, err := resource.Create(ctx, object, metav1.CreateOptions{FieldManager: kube.FieldManager})
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := resource.Get(ctx, object.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		object.SetResourceVersion(live.GetResourceVersion())
		object.SetFinalizers(live.GetFinalizers())
		_, err = resource.Update(ctx, object, metav1.UpdateOptions{FieldManager: kube.FieldManager})
		return err
	})
}

// prune deletes the objects that a Helm release had and no longer has. It leaves CRDs, hooks, and objects that ask to be kept.
func (t *Target) prune(ctx context.Context, name, namespace string, objects []*unstructured.Unstructured) error {
	dropped := t.released[name]
	var removable []kube.Ref
	for _, object := range objects {
		ref, err := t.refIn(namespace, object)
		if err != nil {
			continue // It was not created either.
		}
		dropped = slices.DeleteFunc(dropped, func(earlier kube.Ref) bool { return earlier.Key() == ref.Key() })
		if notes := object.GetAnnotations(); !isCRD(object) && notes[release.HookAnnotation] == "" && notes[helmkube.ResourcePolicyAnno] != helmkube.KeepPolicy {
			removable = append(removable, ref)
		}
	}
	if t.released == nil {
		t.released = map[string][]kube.Ref{}
	}
	t.released[name] = removable
	for _, ref := range dropped {
		if err := t.Client.Delete(ctx, ref); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("removing %s %s, which the chart no longer has: %w", ref.Resource.Resource, ref.Name, err)
		}
	}
	return nil
}
