package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// electionLimit is a little more than the usual time for which a lease holds.
const electionLimit = 20 * time.Second

// Restart kills an operator's process, or deletes its pods, and waits until it is back.
func (in *Installation) Restart(ctx context.Context, axis string) error {
	resume, err := in.operators[axis].suspend(ctx)
	if err != nil {
		return err
	}
	return resume()
}

// RestartAround stops every operator, calls outage, and starts them again. Few of them outlive an outage of the API server.
func (in *Installation) RestartAround(ctx context.Context, cause string, outage func() error) error {
	actions := []func() error{outage}
	for _, o := range in.sorted() {
		o.Differs("was restarted with " + cause)
		resume, err := o.suspend(ctx)
		if err != nil {
			return err
		}
		actions = append(actions, resume)
	}
	for _, action := range actions {
		if err := action(); err != nil {
			return err
		}
	}
	return nil
}

// suspend stops a process at once. Pods are deleted only by resume, and may end by themselves until then.
func (o *operator) suspend(ctx context.Context) (resume func() error, _ error) {
	if o.crashed.Load() {
		o.Differs("had crashed before its restart")
	} else if err := o.answers(ctx); err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", o.name(), err)
	}
	o.in.KeepLogs(ctx)
	awaitLeader := o.noteLeases(ctx)
	o.started.Store(false)
	start, err := o.in.Servers.Suspend(o.name())
	if start == nil {
		start = func() error { return o.deletePods(ctx) }
	}
	return func() error {
		if err := start(); err != nil {
			return err
		}
		if err := o.in.AwaitBack(ctx, o.Definition.Name); err != nil {
			return err
		}
		awaitLeader()
		return nil
	}, err
}

func (o *operator) deletePods(ctx context.Context) error {
	pods, err := o.livePods(ctx)
	for _, pod := range pods {
		if failure := o.Client.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(failure) {
			err = errors.Join(err, failure)
		}
	}
	o.retireLog()
	return err
}

// AwaitBack waits until an operator that has been disturbed is ready, and its webhooks answer.
func (in *Installation) AwaitBack(ctx context.Context, axis string) error {
	o := in.operators[axis]
	o.started.Store(false)
	defer o.started.Store(true)
	if err := o.await(ctx, o.name()+" to come back", o.isBack); err != nil {
		return err
	}
	return o.awaitWebhooks(ctx)
}

// isBack looks at the pods themselves, since their Deployment's status lags behind a deletion.
func (o *operator) isBack(ctx context.Context) (err error) {
	if o.pods, err = o.livePods(ctx); err != nil {
		return err
	}
	if !o.in.Servers.Has(o.name()) && len(o.pods) < len(o.Workloads) {
		return errors.New("it has no pod")
	}
	for _, pod := range o.pods {
		if conditionOf(pod, corev1.PodScheduled).Status == corev1.ConditionFalse && !o.hasOpenNode(ctx) {
			return fmt.Errorf("%s %w", o.name(), ErrNoNode)
		}
		if conditionOf(pod, corev1.PodReady).Status != corev1.ConditionTrue && !o.crashed.Load() {
			return errors.New(whyNotReady(pod))
		}
	}
	return o.answers(ctx)
}

// hasOpenNode reports whether a node takes pods. It is true when it cannot tell.
func (o *operator) hasOpenNode(ctx context.Context) bool {
	nodes, err := o.Client.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	return err != nil || slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool {
		return !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule })
	})
}

// noteLeases returns a wait for new pods to take over the leases that the operator's pods hold now.
// Until then they are ready, and do nothing. A lease that the new release does not use stays as it is.
func (o *operator) noteLeases(ctx context.Context) (awaitLeader func()) {
	holders := func(ctx context.Context) map[types.UID]string {
		held := map[types.UID]string{}
		if list, err := o.Client.Typed.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{}); err == nil {
			for _, lease := range list.Items {
				if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); strings.HasPrefix(holder, o.Main().Deployment+"-") {
					held[lease.UID] = holder
				}
			}
		}
		return held
	}
	before := holders(ctx)
	return func() {
		_ = await.Success(ctx, electionLimit, "a new leader", func(ctx context.Context) error {
			now := holders(ctx)
			for lease, holder := range before {
				if now[lease] == "" || now[lease] == holder {
					return errors.New("there is none")
				}
			}
			return nil
		})
	}
}
