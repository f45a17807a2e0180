package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

// step is one action on the cluster. A trial takes it on the shared cluster, and its JSON form is the same step in a scenario.
type step struct {
	When   map[string]string `json:"when,omitempty"`
	Apply  string            `json:"apply,omitempty"`
	Patch  *patchStep        `json:"patch,omitempty"`
	Delete *target           `json:"delete,omitempty"`
	Inject *injectStep       `json:"inject,omitempty"`
	Fault  *faultStep        `json:"fault,omitempty"`
	Settle *settleStep       `json:"settle,omitempty"`
	Judge  *judgeStep        `json:"judge,omitempty"`

	// objects are those of the file that Apply names.
	objects []*unstructured.Unstructured
}

type patchStep struct {
	target
	Ops []jsonpatch.Operation `json:"ops"`
}

type injectStep struct {
	Sidecar string `json:"sidecar"`
}

type settleStep struct {
	After  string `json:"after"`
	MayLag bool   `json:"mayLag,omitempty"`
}

type faultStep struct {
	Operator string     `json:"operator"`
	Do       fault.Kind `json:"do"`
	write
}

// write is a request that the operator has made. The name is empty if it was generated.
type write struct {
	Verb        string `json:"verb"`
	Kind        string `json:"kind"`
	Name        string `json:"name,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Skip counts the same writes before it.
	Skip int `json:"skip,omitempty"`
}

// changedFile holds the samples with the edits of a trial.
const changedFile = "changed.yaml"

// maxSettle limits a wait in a scenario, whose cluster is less busy than the shared one.
const maxSettle = 15 * time.Second

func settleFor(took time.Duration) step {
	return step{Settle: &settleStep{After: min(took+2*time.Second, maxSettle).Round(time.Second).String()}}
}

func adding(at path, value any) jsonpatch.Operation {
	return jsonpatch.Operation{Op: "add", Path: at.pointer(), Value: json.RawMessage(literal(value))}
}

func patching(object target, operations ...jsonpatch.Operation) step {
	return step{Patch: &patchStep{object, operations}}
}

var (
	annotations = path{".metadata", ".annotations"}
	touchPath   = annotations.key(fault.TouchAnnotation)
)

// touching changes an annotation, so that the operator reconciles the resource again.
func touching(object target) step { return patching(object, adding(touchPath, "again")) }

// growingVolumes lets claims of the default StorageClass grow.
var growingVolumes = patching(target{"storageclasses.storage.k8s.io", "standard"}, adding(path{".allowVolumeExpansion"}, true))

// take carries out an inject, patch, delete or apply step.
func (s step) take(ctx context.Context, c *cluster, namespace string) error {
	refOf := func(t target) (kube.Ref, error) { return c.Client.Ref(t.Kind, namespace+"/"+t.Name) }
	switch {
	case s.Inject != nil:
		return c.Inject(ctx, namespace, s.Inject.Sidecar)
	case s.Patch != nil:
		ref, err := refOf(s.Patch.target)
		if err != nil {
			return err
		}
		return c.Client.Patch(ctx, ref, s.Patch.Ops, func(kube.Edit) {})
	case s.Delete != nil:
		ref, err := refOf(*s.Delete)
		if err != nil {
			return err
		}
		return c.Client.Delete(ctx, ref)
	}
	for _, object := range s.objects {
		ref, err := c.Client.RefOf(object)
		if err != nil {
			return err
		}
		if ref.Namespace != "" {
			ref.Namespace = cmp.Or(object.GetNamespace(), namespace)
		}
		if _, err := c.Client.Apply(ctx, ref, object); err != nil {
			return err
		}
	}
	return nil
}
