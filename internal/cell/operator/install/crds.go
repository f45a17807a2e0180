package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/certmanager"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// Prepare creates what must be there before a chart is rendered: the stand-in for cert-manager if the definition
// asks for it, and the CRDs that the operator ships beside its charts.
func (r *Release) Prepare(ctx context.Context) error {
	if err := r.provideCertManager(ctx, nil); err != nil || !r.Definition.HasCRDs() {
		return err
	}
	objects, err := r.CRDs.load(r.Entry.CRDs())
	if err != nil {
		return err
	}
	if err := r.patch(objects); err != nil {
		return err
	}
	crds, _ := split(objects, isCRD)
	return r.createCRDs(ctx, crds)
}

// provideCertManager starts the stand-in if the definition or an object needs cert-manager, and its kinds are not served yet.
func (r *Release) provideCertManager(ctx context.Context, objects []*unstructured.Unstructured) (err error) {
	if !r.Definition.CertManager && !slices.ContainsFunc(objects, certmanager.IsNeededBy) {
		return nil
	}
	if _, err := r.Client.Ref("certificates."+certmanager.Group, ""); !errors.Is(err, kube.ErrUnknownKind) {
		return err
	}
	r.StandIn(certmanager.StandIn)
	if err := r.storeCRDs(ctx, certmanager.CRDs()); err != nil {
		return err
	}
	r.CertManager, err = certmanager.Start(r.Client.Config, r.StandIn)
	return err
}

func isCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

// versionsOf returns a CRD's spec.versions, not copied.
func versionsOf(crd *unstructured.Unstructured) (versions []map[string]any) {
	found, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	list, _ := found.([]any)
	for _, item := range list {
		version, _ := item.(map[string]any)
		versions = append(versions, version)
	}
	return versions
}

// createCRDs returns once they are served, since an operator that starts earlier sleeps for ten seconds.
func (r *Release) createCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	if len(crds) == 0 {
		return nil
	}
	r.StandIn("CRDs without their descriptions")
	for _, crd := range crds {
		dropDescriptions(crd)
		certmanager.DropPlaceholder(crd)
		r.noteKind(crd)
	}
	return r.storeCRDs(ctx, crds)
}

func (r *Release) storeCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	if r.Restorer != nil && !r.IsUpgrade {
		return r.restoreCRDs(ctx, crds)
	}
	return r.putCRDs(ctx, crds)
}

func (r *Release) noteKind(crd *unstructured.Unstructured) {
	// With one version there is nothing to convert, and projects leave such a webhook half set up.
	if len(versionsOf(crd)) > 1 && len(kube.Calls(crd)) > 0 {
		r.Converted = append(r.Converted, crd.GetName())
	}
	if !slices.Contains(r.Kinds, crd.GetName()) {
		r.Kinds = append(r.Kinds, crd.GetName())
	}
}

func (t *Target) putCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, crd := range crds {
		group.Go(func() error {
			if err := put(groupCtx, t.Client.Dynamic.Resource(kube.CRDs), crd); err != nil {
				return fmt.Errorf("creating the CRD %s: %w", crd.GetName(), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return t.awaitServed(ctx, crds)
}

// awaitServed reads discovery, which lists a kind once its CRD is established, and is far cheaper than the CRDs.
func (t *Target) awaitServed(ctx context.Context, crds []*unstructured.Unstructured) error {
	t.Client.Rediscover()
	return await.Success(ctx, await.StartLimit, "the CRDs to be served", func(context.Context) error {
		for _, crd := range crds {
			if _, err := t.Client.Ref(crd.GetName(), ""); err != nil {
				return err
			}
		}
		return nil
	})
}

// dropDescriptions removes the documentation from a CRD's schemas. It is most of their
// bytes, and so most of the API server's time and memory, and nothing acts on it.
func dropDescriptions(crd *unstructured.Unstructured) {
	for _, version := range versionsOf(crd) {
		root, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema")
		dropFromSchema(root)
	}
}

// dropFromSchema follows only schemas, so a property or a default that is called "description" stays.
func dropFromSchema(node any) {
	fields, isSchema := node.(map[string]any)
	if !isSchema {
		return
	}
	delete(fields, "description")
	dropFromSchema(fields["items"])
	dropFromSchema(fields["additionalProperties"])
	properties, _ := fields["properties"].(map[string]any)
	for _, property := range properties {
		dropFromSchema(property)
	}
}
