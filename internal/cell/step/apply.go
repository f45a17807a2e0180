package step

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/pasted"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

func buildApply(b *scenario.Builder, file yamlfile.Text) scenario.Step {
	step := scenario.Step{Summary: "apply " + b.Text(file), Apply: b.Manifests(file)}
	step.Action = action{manifestsOf([]scenario.Step{step}), applyAll}
	return step
}

// readyLimit is how long a kind may take to be served after its CRD was applied, and a new namespace to get its service account.
const readyLimit = 10 * time.Second

// applied is what the apply steps of one script remember.
type applied struct {
	owners *pasted.Owners
	// unlinked are the owner references that wait for their owners.
	unlinked []link
	last     map[kube.Ref]*unstructured.Unstructured
	// clientSide holds the objects that stay with client-side apply, since server-side apply would not remove what that has set.
	clientSide map[kube.Ref]bool
	// refused holds the fields of pasted objects that this cluster did not take.
	refused map[kube.Ref][]string
}

func newApplied(script *scenario.Script) applied {
	values, _ := json.Marshal(script.Scope.Values) // They were made from JSON.
	return applied{
		owners: pasted.NewOwners(manifestsOf(script.Steps), string(values)),
		last:   map[kube.Ref]*unstructured.Unstructured{}, clientSide: map[kube.Ref]bool{}, refused: map[kube.Ref][]string{},
	}
}

func manifestsOf(steps []scenario.Step) (objects []*unstructured.Unstructured) {
	for _, step := range steps {
		for _, manifest := range step.Apply {
			objects = append(objects, manifest.Object)
		}
	}
	return objects
}

func applyAll(ctx context.Context, c *Cell, step scenario.Step) error {
	if c.applied.owners == nil {
		c.applied = newApplied(c.Script)
	}
	c.Plain.EndFile()
	for _, manifest := range pasted.InOrder(step.Apply, func(m scenario.Manifest) *unstructured.Unstructured { return m.Object }) {
		if err := c.apply(ctx, manifest); err != nil {
			return outcome.Undecided(manifest.Place.Errorf("%s was not applied: %w", describe(manifest.Object), err))
		}
	}
	return c.linkOwners(ctx, c.stepsAfter(step))
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + cmp.Or(object.GetName(), object.GetGenerateName())
}

func (c *Cell) apply(ctx context.Context, manifest scenario.Manifest) error {
	object := pasted.Clean(manifest.Object)
	var ref kube.Ref
	err := await.Success(ctx, readyLimit, "its kind", func(context.Context) (err error) {
		ref, err = c.Client.RefOf(object)
		return err
	})
	if err != nil {
		c.Plain.Write(plain.ServerSide, object, c.Client.Namespace)
		return err
	}
	if ref.Namespace == "" {
		object.SetNamespace("")
	}
	c.Observer.Watch(ref)
	awaited := c.takeUnknownOwners(manifest, object)
	if pasted.Is(manifest.Object) {
		c.unbind(ctx, manifest, object)
	}
	c.overrideApply(ref, object)
	stored, err := c.writeWithRetries(ctx, ref, object, pasted.Is(manifest.Object))
	c.recordPlain(c.applied.methodFor(ref), ref, object)
	if err != nil {
		return err
	}
	c.applied.last[ref] = object
	c.applied.owners.Give(manifest.Object.GetUID(), stored.GetUID())
	ref.Name = stored.GetName()
	c.applied.unlinked = slices.DeleteFunc(c.applied.unlinked, func(l link) bool { return l.dependent == ref })
	for _, owner := range awaited {
		c.applied.unlinked = append(c.applied.unlinked, link{manifest, ref, owner})
	}
	return nil
}

// unbind removes from a pasted object what binds it to the other cluster, such as a node that this one lacks.
func (c *Cell) unbind(ctx context.Context, manifest scenario.Manifest, object *unstructured.Unstructured) {
	if manifest.Object.GetDeletionTimestamp() != nil {
		c.noteLeftOut(object, "metadata.deletionTimestamp")
	}
	field := pasted.Unbind(object, func(kind, name string) bool {
		if c.applied.owners.HasName(metav1.OwnerReference{APIVersion: "v1", Kind: kind, Name: name}) {
			return true
		}
		ref, err := c.Client.Ref(kind, name)
		if err == nil {
			_, err = c.Client.At(ref).Get(ctx, name, metav1.GetOptions{})
		}
		return !apierrors.IsNotFound(err)
	})
	if field != "" {
		c.noteLeftOut(object, field)
	}
}

func (c *Cell) noteLeftOut(object *unstructured.Unstructured, field string) {
	c.Stack.StandIn("the pasted " + describe(object) + " without its " + field)
}

// writeWithRetries writes an object. It tries again without a pasted field that was refused, client-side, or once the service account is there.
func (c *Cell) writeWithRetries(ctx context.Context, ref kube.Ref, object *unstructured.Unstructured, isPasted bool) (*unstructured.Unstructured, error) {
	write := c.send
	if c.Stack.Existing {
		write = c.writeExisting
	}
	for deadline := time.Now().Add(readyLimit); ; {
		for _, field := range c.applied.refused[ref] {
			unstructured.RemoveNestedField(object.Object, strings.Split(field, ".")...)
		}
		stored, err := write(ctx, ref, object)
		if err == nil {
			return stored, nil
		}
		foreign := pasted.Refused(object, err.Error())
		switch {
		case isPasted && foreign != nil && !slices.Contains(c.applied.refused[ref], foreign[0]):
			c.applied.refused[ref] = append(c.applied.refused[ref], foreign...)
			c.noteLeftOut(object, foreign[0])
		case kube.NeedsClientSide(err) && c.applied.methodFor(ref) == plain.ServerSide:
			c.applied.clientSide[ref] = true
			if earlier := c.applied.last[ref]; earlier != nil {
				c.Plain.Write(plain.SetLastApplied, earlier, c.Client.Namespace)
			}
		case strings.Contains(err.Error(), `serviceaccount "default" not found`) && time.Now().Before(deadline):
			time.Sleep(observe.LookSpacing)
		default:
			return nil, err
		}
	}
}

func (a applied) methodFor(ref kube.Ref) plain.Method {
	switch {
	case ref.Name == "":
		return plain.Create // kubectl apply refuses an object with only a generateName.
	case a.clientSide[ref]:
		return plain.ClientSide
	}
	return plain.ServerSide
}

func (c *Cell) send(ctx context.Context, ref kube.Ref, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	switch c.applied.methodFor(ref) {
	case plain.Create:
		return c.Client.Create(ctx, ref, object)
	case plain.ClientSide:
		return c.Client.ApplyClientSide(ctx, ref, object, c.applied.last[ref])
	}
	return c.Client.Apply(ctx, ref, object)
}
