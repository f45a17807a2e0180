package step

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/pasted"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// This file points pasted owner references at this cluster's objects. The garbage collector deletes an object whose owner has an unknown UID.

// ownerLimit is how long a controller gets to make an owner that no manifest holds.
const ownerLimit = 3 * time.Second

// link is an owner reference, as it is written, that its dependent does not have yet.
type link struct {
	manifest  scenario.Manifest
	dependent kube.Ref
	owner     metav1.OwnerReference
}

// takeUnknownOwners translates the UIDs of an object, and takes out and returns the references whose owners are still to be found.
func (c *Cell) takeUnknownOwners(manifest scenario.Manifest, object *unstructured.Unstructured) (awaited []metav1.OwnerReference) {
	owners := c.applied.owners
	references := object.GetOwnerReferences()
	// The list is edited as it is written, so that a mistake in it still reaches the API server.
	written, _, _ := unstructured.NestedSlice(object.Object, "metadata", "ownerReferences")
	var kept []any
	for i, reference := range references {
		if owners.Dangles(manifest.Object, reference) || owners.HasUID(reference) && owners.Given(reference.UID) != "" {
			kept = append(kept, written[i])
		} else {
			awaited = append(awaited, reference)
		}
	}
	if len(awaited) > 0 {
		_ = unstructured.SetNestedSlice(object.Object, kept, "metadata", "ownerReferences") // It has just been read.
	}
	if len(awaited) > 0 && len(kept) == 0 {
		object.SetOwnerReferences(nil)
	}
	owners.Translate(object, manifest.Object.GetUID())
	return awaited
}

// linkOwners adds each reference whose owner is here now. One whose owner no later step applies leaves the cell undecided.
func (c *Cell) linkOwners(ctx context.Context, later []scenario.Step) error {
	if len(c.applied.unlinked) == 0 {
		return nil
	}
	toCome := pasted.NewOwners(manifestsOf(later), "")
	var waiting []link
	for _, l := range c.applied.unlinked {
		comes := toCome.HasUID(l.owner) || toCome.HasName(l.owner)
		uid, err := c.findOwner(ctx, l)
		if err != nil && comes {
			waiting = append(waiting, l)
			continue
		} else if err != nil {
			err = await.Success(ctx, ownerLimit, "it", func(ctx context.Context) (err error) {
				uid, err = c.findOwner(ctx, l)
				return err
			})
		}
		if err != nil {
			return outcome.Undecided(l.manifest.Place.Errorf("%s was copied from another cluster without its owner, %s %s, so it would be garbage collected at once; "+
				"add the owner or remove the ownerReference, or, if the owner is meant to be missing, put its uid under values (%w)",
				describe(l.manifest.Object), l.owner.Kind, l.owner.Name, err))
		}
		if err := c.addOwner(ctx, l, uid); err != nil {
			return outcome.Undecided(l.manifest.Place.Errorf("%s was not given its owner %s %s: %w", describe(l.manifest.Object), l.owner.Kind, l.owner.Name, err))
		}
	}
	c.applied.unlinked = waiting
	return nil
}

func (c *Cell) findOwner(ctx context.Context, l link) (types.UID, error) {
	if c.applied.owners.HasUID(l.owner) {
		if given := c.applied.owners.Given(l.owner.UID); given != "" {
			return given, nil
		}
		return "", fmt.Errorf("%s %s has not been applied", l.owner.Kind, l.owner.Name)
	}
	wanted := &unstructured.Unstructured{}
	wanted.SetAPIVersion(l.owner.APIVersion)
	wanted.SetKind(l.owner.Kind)
	wanted.SetNamespace(l.dependent.Namespace)
	ref, err := c.Client.RefOf(wanted)
	if err != nil {
		return "", err
	}
	found, err := c.Client.At(ref).Get(ctx, l.owner.Name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	c.applied.owners.Give(l.owner.UID, found.GetUID())
	return found.GetUID(), nil
}

// addOwner writes nothing if the owner has adopted the dependent already, or if that has gone.
func (c *Cell) addOwner(ctx context.Context, l link, uid types.UID) error {
	owner := l.owner
	owner.UID = uid
	var owners []metav1.OwnerReference
	err := retry.RetryOnConflict(kube.Patience, func() error {
		live, err := c.Client.At(l.dependent).Get(ctx, l.dependent.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		owners = live.GetOwnerReferences()
		if slices.ContainsFunc(owners, func(has metav1.OwnerReference) bool { return has.UID == uid }) {
			return nil
		}
		owners = append(owners, owner)
		c.applied.owners.Translate(live, "")
		// A plain struct always has a JSON form.
		metadata, _ := json.Marshal(metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), Labels: live.GetLabels(), OwnerReferences: owners})
		_, err = c.Client.At(l.dependent).Patch(ctx, l.dependent.Name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":%s}`, metadata), metav1.PatchOptions{FieldManager: kube.FieldManager})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	c.Plain.SetOwners(l.dependent, owners, c.applied.owners.WasGiven)
	return err
}

// recordPlain adds an object to the plain commands. This cluster's UIDs stay out, so a second command gives it its owners.
func (c *Cell) recordPlain(how plain.Method, ref kube.Ref, object *unstructured.Unstructured) {
	owners := object.GetOwnerReferences()
	translated := slices.ContainsFunc(owners, c.applied.owners.WasGiven)
	if translated && ref.Name == "" {
		c.Plain.Comment("In the next file, put in the uid that each owner has in your cluster.")
	}
	if !translated || ref.Name == "" {
		c.Plain.Write(how, object, c.Client.Namespace)
		return
	}
	object = object.DeepCopy()
	object.SetOwnerReferences(nil)
	c.Plain.Write(how, object, c.Client.Namespace)
	c.Plain.SetOwners(ref, owners, c.applied.owners.WasGiven)
}
