package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// This file keeps a cell within bounds on a cluster that is the user's.

// RemovalLimit is how long an object may take to go.
const RemovalLimit = 2 * time.Minute

// owns reports whether the cell made an object. The UID covers a label that a step took off, and the label a creation whose answer was lost.
func (c *Cell) owns(object *unstructured.Unstructured) bool {
	return slices.Contains(c.madeUIDs, object.GetUID()) || object.GetLabels()[clusters.OwnerLabel] == c.Client.Namespace
}

// checkOwn refuses an object that is neither in the cell's namespace nor made by the cell.
func (c *Cell) checkOwn(ctx context.Context, ref kube.Ref) error {
	if !c.Stack.Existing || ref.Namespace == c.Client.Namespace {
		return nil
	}
	if ref.Namespace != "" {
		return outcome.Skipped(fmt.Errorf("it writes to the namespace %s, and on this backend a cell keeps to its own", ref.Namespace))
	}
	object, err := c.Client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	switch owner := object.GetLabels()[clusters.OwnerLabel]; {
	case c.owns(object):
		return nil
	case owner == "":
		return outcome.Skipped(fmt.Errorf("it would change the cluster's own %s %s", object.GetKind(), ref.Name))
	default:
		return outcome.Skipped(fmt.Errorf("%s %s belongs to another run; if that was killed, delete what has the label %s=%s", object.GetKind(), ref.Name, clusters.OwnerLabel, owner))
	}
}

// writeExisting writes an object, and notes it for the clean-up. A new one outside namespaces is created, since an apply could take over another's.
func (c *Cell) writeExisting(ctx context.Context, ref kube.Ref, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	isNew := ref.Name == "" && ref.Namespace == ""
	if !isNew {
		err := c.checkOwn(ctx, ref)
		isNew = apierrors.IsNotFound(err)
		if err != nil && !isNew {
			return nil, err
		}
	}
	c.noteMade(ref)
	// A request that is abandoned could still take effect after the clean-up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), observe.ReadLimit)
	defer cancel()
	send := c.send
	if isNew {
		send = c.createOwned
	}
	stored, err := send(ctx, ref, object)
	if err == nil {
		ref.Name = stored.GetName()
		c.noteMade(ref)
	}
	return stored, err
}

func (c *Cell) noteMade(ref kube.Ref) {
	if ref.Name != "" && ref.Name != c.Client.Namespace && !slices.Contains(c.Observer.Made, ref) {
		c.Observer.Made = append(c.Observer.Made, ref)
	}
}

// createOwned creates an object with the cell's label.
func (c *Cell) createOwned(ctx context.Context, ref kube.Ref, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	if err := unstructured.SetNestedField(object.Object, c.Client.Namespace, "metadata", "labels", clusters.OwnerLabel); err != nil {
		return nil, err
	}
	created, err := c.Client.Create(ctx, ref, object)
	if err == nil {
		c.madeUIDs = append(c.madeUIDs, created.GetUID())
	}
	return created, err
}

// RemoveMade deletes what the steps made, last first, and waits for each: an operator needs its definitions to finalize what uses them.
func (c *Cell) RemoveMade(ctx context.Context) error {
	var failures []error
	for _, ref := range slices.Backward(c.Observer.Made) {
		var options metav1.DeleteOptions
		failures = append(failures, await.Success(ctx, RemovalLimit, ref.Resource.Resource+" "+ref.Name+" to go", func(ctx context.Context) error {
			object, err := c.Client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err):
				return nil
			case err != nil:
				return err
			case ref.Namespace == "" && !c.owns(object),
				options.Preconditions != nil && *options.Preconditions.UID != object.GetUID():
				return nil
			case object.GetDeletionTimestamp() == nil:
				options = metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(object.GetUID())), PropagationPolicy: new(metav1.DeletePropagationBackground)}
				err = c.Client.At(ref).Delete(ctx, ref.Name, options)
			}
			return errors.Join(err, fmt.Errorf("it is still there, with the finalizers %v", object.GetFinalizers()))
		}))
	}
	return errors.Join(failures...)
}

// checkTerraformStaysInside plans, and skips the cell if the apply would write outside its namespace, where no clean-up reaches.
func (c *Cell) checkTerraformStaysInside(ctx context.Context, command *scenario.TerraformStep) (terraform.Diagnostics, error) {
	plan, diagnostics, err := c.Stack.Workspace.Plan(ctx, command.Targets)
	if err != nil || len(diagnostics.Errors) > 0 {
		return diagnostics, err
	}
	for _, touched := range plan.Touched() {
		inside := touched.Namespace == c.Client.Namespace
		if inside && touched.Kind != "" {
			ref, err := c.Client.Ref(touched.Kind, "")
			inside = err == nil && ref.Namespace != ""
		}
		if !inside {
			return diagnostics, outcome.Skipped(fmt.Errorf("the apply would write %s outside the cell's namespace", touched.Address))
		}
	}
	return terraform.Diagnostics{}, nil
}
