package step

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// override tells a simulated node what a step is about to write.
func (c *Cell) override(ref kube.Ref, uid types.UID, fields []string) {
	if c.Node != nil && len(fields) > 0 {
		object := override.Object{Resource: ref.Resource.GroupResource().String(), Namespace: ref.Namespace, Name: ref.Name}
		c.Node.Yield(override.Override{Object: object, UID: uid, Fields: fields})
	}
}

func (c *Cell) overridePatch(ref kube.Ref, patch *scenario.Patch, edit kube.Edit) {
	var paths []string
	for _, operation := range patch.Operations {
		if operation.Op != "test" {
			paths = append(paths, operation.Path)
		}
	}
	// The API server takes the status only through its subresource, and the spec only without it.
	ignored := func(field string) bool { return (field == override.Spec) != (patch.Subresource == "") }
	c.override(ref, edit.Before.GetUID(), slices.DeleteFunc(override.Fields(edit.Before.Object, edit.After.Object, paths), ignored))
}

// overrideApply covers the two kinds that the node writes and a manifest can set: a Node is created with its status.
func (c *Cell) overrideApply(ref kube.Ref, object *unstructured.Unstructured) {
	if ref.Resource.Resource == "nodes" || ref.Resource.Resource == "leases" {
		c.override(ref, "", override.Fields(nil, object.Object, nil))
	}
}
