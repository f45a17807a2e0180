package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/harness/internal/kube"
	"github.com/kuberepro/kuberepro/internal/await"
)

func isCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

// runsPods reports whether an object exists only to run containers, which a simulated node would merely pretend to do.
func runsPods(object *unstructured.Unstructured) bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Pod", "HorizontalPodAutoscaler", "PodDisruptionBudget"}, object.GetKind())
}

func (j *job) createNamespace(ctx context.Context, name string) error {
	_, err := j.Client.Typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// createSupport creates everything of a chart but its workloads.
func (j *job) createSupport(ctx context.Context, namespace string, objects []*unstructured.Unstructured) error {
	if err := errors.Join(j.createNamespace(ctx, namespace), j.createCRDs(ctx, objects)); err != nil {
		return err
	}
	for _, object := range objects {
		if isCRD(object) || runsPods(object) {
			continue
		}
		ref, err := j.Client.RefOf(object)
		if err == nil {
			if ref.Namespace != "" && object.GetNamespace() == "" {
				ref.Namespace = namespace
			}
			_, err = j.Client.At(ref).Create(ctx, object, metav1.CreateOptions{FieldManager: kube.FieldManager})
		}
		if err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// createCRDs waits until they are served: an operator that starts earlier sleeps for ten seconds.
func (j *job) createCRDs(ctx context.Context, objects []*unstructured.Unstructured) error {
	crds := j.Client.At(kube.Ref{Resource: schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}})
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	var kinds []string
	for _, object := range objects {
		if !isCRD(object) {
			continue
		}
		kinds = append(kinds, object.GetName())
		group.Go(func() error {
			if _, err := crds.Create(groupCtx, object, metav1.CreateOptions{FieldManager: kube.FieldManager}); err != nil {
				return fmt.Errorf("creating the CRD %s: %w", object.GetName(), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Discovery lists a kind once its CRD is established, and is far cheaper to read than the CRDs.
	return await.Success(ctx, await.StartLimit, "the CRDs to be served", func(context.Context) error {
		for _, kind := range kinds {
			if _, err := j.Client.Ref(kind, ""); err != nil {
				return err
			}
		}
		return nil
	})
}
