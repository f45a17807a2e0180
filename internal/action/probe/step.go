package probe

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

// step is one action on the cluster. A trial takes it in the lab, and its JSON form is the same step in a scenario.
type step struct {
	When   map[string]string `json:"when,omitempty"`
	Apply  string            `json:"apply,omitempty"`
	Patch  *patchStep        `json:"patch,omitempty"`
	Delete *target           `json:"delete,omitempty"`
	Inject *injectStep       `json:"inject,omitempty"`
	Fault  *faultStep        `json:"fault,omitempty"`
	Settle *settleStep       `json:"settle,omitempty"`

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

// write is one that the operator has made. The name is empty if it was generated.
type write struct {
	Verb        string `json:"verb"`
	Kind        string `json:"kind"`
	Name        string `json:"name,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Skip counts the same writes before it.
	Skip int `json:"skip,omitempty"`
}

// longestPause bounds one in a scenario, whose cluster is less busy than the lab.
const longestPause = 15 * time.Second

func settleFor(took time.Duration) step {
	return step{Settle: &settleStep{After: min(took+2*time.Second, longestPause).Round(time.Second).String()}}
}

func adding(at path, value any) jsonpatch.Operation {
	return jsonpatch.Operation{Op: "add", Path: at.pointer(), Value: json.RawMessage(literal(value))}
}

func patching(object target, operations ...jsonpatch.Operation) step {
	return step{Patch: &patchStep{object, operations}}
}

var annotations = path{".metadata", ".annotations"}

// touching has an operator look at a resource again.
func touching(object target) step {
	return patching(object, adding(annotations.key(fault.TouchAnnotation), "again"))
}

// growingVolumes lets claims of the default StorageClass grow.
var growingVolumes = patching(target{"storageclasses.storage.k8s.io", "standard"}, adding(path{".allowVolumeExpansion"}, true))

// take leaves faults and waits to its caller.
func (m step) take(ctx context.Context, l *lab, namespace string) error {
	refOf := func(t target) (kube.Ref, error) { return l.Client.Ref(t.Kind, namespace+"/"+t.Name) }
	switch {
	case m.Inject != nil:
		return l.Inject(ctx, namespace, m.Inject.Sidecar)
	case m.Patch != nil:
		ref, err := refOf(m.Patch.target)
		if err != nil {
			return err
		}
		return l.Client.Patch(ctx, ref, m.Patch.Ops, func(kube.Edit) {})
	case m.Delete != nil:
		ref, err := refOf(*m.Delete)
		if err != nil {
			return err
		}
		return l.Client.Delete(ctx, ref)
	}
	for _, object := range m.objects {
		ref, err := l.Client.RefOf(object)
		if err != nil {
			return err
		}
		if ref.Namespace != "" {
			ref.Namespace = namespace
		}
		if _, err := l.Client.Apply(ctx, ref, object); err != nil {
			return err
		}
	}
	return nil
}
