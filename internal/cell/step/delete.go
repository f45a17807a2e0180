package step

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func buildDelete(b *scenario.Builder, format scenario.TargetFormat) scenario.Step {
	target := b.Target(format)
	take := func(ctx context.Context, c *Cell, step scenario.Step) error {
		return c.change(ctx, step, target, func(ref kube.Ref) error { return c.delete(ctx, step, ref) })
	}
	return scenario.Step{Summary: "delete " + target.Kind + " " + target.Name, OnlyDeletes: true, Action: action{target, take}}
}

const (
	// hangLimit is how long an object may outlast its grace period before its deletion counts as hanging.
	hangLimit = 10 * time.Second
	// namespaceGrace covers the namespace controller, which pauses for 5 s and then for half the grace period of the pods.
	namespaceGrace = 25 * time.Second
)

// delete waits for the object to go, as kubectl does, unless the deletion hangs or the next step is there to watch it.
func (c *Cell) delete(ctx context.Context, step scenario.Step, ref kube.Ref) error {
	target, err := c.Client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	watched := c.watcherOfDeletion(ctx, c.stepsAfter(step))
	if err == nil {
		c.override(ref, target.GetUID(), []string{override.Existence})
		err = c.Client.Delete(ctx, ref)
	}
	for began := time.Now(); err == nil; {
		// This comes first, so that it speaks of a time when the object was still there.
		isWatched := watched()
		var live *unstructured.Unstructured
		live, err = c.Client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), err == nil && live.GetUID() != target.GetUID():
			c.Plain.Kubectl("delete", ref)
			return nil
		case err != nil:
		case time.Since(began) > hangLimit+gracePeriod(live):
			c.Plain.Comment(fmt.Sprintf("After the next command, wait %s. The object was still there then.", time.Since(began).Round(time.Second)))
			fallthrough
		case isWatched:
			c.Plain.Kubectl("delete", ref, "--wait=false")
			return nil
		default:
			err = c.Observer.AwaitChange(ctx, time.Now().Add(observe.PollTime))
		}
	}
	c.Plain.Kubectl("delete", ref)
	return err
}

func gracePeriod(object *unstructured.Unstructured) time.Duration {
	if seconds := object.GetDeletionGracePeriodSeconds(); seconds != nil && *seconds > 0 {
		return min(time.Duration(*seconds), 120) * time.Second
	}
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Namespace" {
		return namespaceGrace
	}
	return 0
}

// watcherOfDeletion is called before a deletion. Its result reports whether the next step is about the deletion that is under way:
// a requirement that has come true since, or a symptom that is true and has a hold of its own to wait out.
func (c *Cell) watcherOfDeletion(ctx context.Context, later []scenario.Step) func() bool {
	holds := func(expression string) bool {
		// The next step reports what is wrong with it.
		return c.Observer.Refresh(ctx) == nil && c.Observer.Holds(ctx, expression)
	}
	switch {
	case len(later) == 0:
		return func() bool {
			return slices.ContainsFunc(c.Script.Judge.Symptoms, func(symptom scenario.Condition) bool { return symptom.Hold > 0 && holds(symptom.CEL) })
		}
	case later[0].Require != nil && !holds(later[0].Require.CEL):
		return func() bool { return holds(later[0].Require.CEL) }
	}
	return func() bool { return false }
}
