package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

const (
	// finalizerGrace is how long an operator gets to finish a deletion between scripts.
	finalizerGrace = 10 * time.Second
	sweepRounds    = 3
)

// Try removes what the last script made, and runs another that installs the same, for at most limit.
// Something may pass from one script to the next, so the outcome guides a search and is no verdict.
// An error means that the cluster is of no more use.
func (c *Cluster) Try(script *scenario.Script, pace, limit time.Duration) (Result, error) {
	r := c.run
	if err := inOrder(c.ctx, r.sweep); err != nil {
		return Result{}, cmp.Or(context.Cause(c.ctx), err)
	}
	r.Script = script
	r.Control = &Control{Pace: func() (time.Duration, bool) { return pace, true }}
	r.result = Result{StandIns: r.namedStandIns()}
	ctx, cancel := context.WithTimeoutCause(c.ctx, limit, fmt.Errorf("no answer came within %s", limit.Round(time.Second)))
	defer cancel()
	if err := inOrder(ctx, r.prepareScript, r.takeSteps, r.judge); err != nil {
		r.result.Err = outcome.Undecided(cmp.Or(context.Cause(ctx), err))
	}
	if part := r.stack.CrashedPart(); part != "" {
		return r.result, errors.New(part + " has crashed")
	}
	if err := inOrder(c.ctx, r.checkHealth); err != nil {
		return r.result, cmp.Or(context.Cause(c.ctx), err)
	}
	return r.result, nil
}

// sweep deletes all that was created since the first step. It goes round again for what was created meanwhile.
func (r *run) sweep(ctx context.Context) error {
	if r.observer.FirstStep.IsZero() {
		return nil
	}
	swept := map[string]bool{}
	for range sweepRounds {
		if err := r.observer.Sync(ctx); err != nil {
			return err
		}
		var made []*timeline.Event
		for _, event := range r.observer.Events() {
			if event.Creation() && event.Time.After(r.observer.FirstStep) && event.Namespace != metav1.NamespaceSystem && !swept[event.UID+event.Name] {
				made, swept[event.UID+event.Name] = append(made, event), true
			}
		}
		start := time.Now()
		err := await.Success(ctx, step.RemovalLimit, "the objects of a trial to go", func(ctx context.Context) error {
			made = slices.DeleteFunc(made, func(event *timeline.Event) bool { return r.remove(ctx, event, time.Since(start) > finalizerGrace) })
			if len(made) > 0 {
				return fmt.Errorf("%s %s is still there", made[0].Resource, made[0].Name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	err := r.observer.Sync(ctx)
	r.observer.Forget()
	return err
}

// remove deletes an object, or with force its finalizers. It is called until the object is gone, so it ignores a failed request.
func (r *run) remove(ctx context.Context, created *timeline.Event, force bool) (gone bool) {
	ref, err := r.client.Ref(created.Resource, created.Namespace+"/"+created.Name)
	if err != nil {
		return errors.Is(err, kube.ErrUnknownKind)
	}
	switch object, err := r.client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{}); {
	case err != nil:
		return apierrors.IsNotFound(err)
	case created.UID != "" && string(object.GetUID()) != created.UID:
		return true
	case object.GetDeletionTimestamp() == nil:
		_ = r.client.Delete(ctx, ref)
	case force:
		_, _ = r.client.At(ref).Patch(ctx, ref.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	return false
}
