package kubelet

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// minGracePeriod is the time that a kubelet leaves between SIGTERM and SIGKILL, however short the grace period.
const minGracePeriod = 2 * time.Second

var errRemoved = errors.New("the pod was removed")

// stop ends a container as a kubelet does: its preStop hook, SIGTERM, and SIGKILL once its grace period is over.
// When the kubelet itself stops, the container is killed at once.
func (p *pod) stop(container corev1.Container, running *sandbox.Sandbox, failed *probe) {
	defer running.Stop()
	select {
	case <-running.Done:
		return
	default:
	}
	grace, cancel := context.WithTimeout(p.exists, p.gracePeriod(failed))
	defer cancel()
	if hooks := container.Lifecycle; hooks != nil && grace.Err() == nil {
		p.preStop(grace, hooks, running)
	}
	running.Terminate()
	least := time.After(minGracePeriod)
	select {
	case <-running.Done:
	case <-grace.Done():
	}
	if errors.Is(context.Cause(grace), context.Canceled) {
		return
	}
	select {
	case <-running.Done:
	case <-least:
	}
}

func (p *pod) gracePeriod(failed *probe) time.Duration {
	object := p.object.Load()
	seconds := object.Spec.TerminationGracePeriodSeconds
	if failed != nil {
		seconds = cmp.Or(failed.TerminationGracePeriodSeconds, seconds)
	}
	return time.Duration(ptr.Deref(cmp.Or(object.DeletionGracePeriodSeconds, seconds), 0)) * time.Second
}

func (p *pod) preStop(ctx context.Context, hooks *corev1.Lifecycle, running *sandbox.Sandbox) {
	if hooks.StopSignal != nil {
		p.standIn("with SIGTERM in place of its stopSignal")
	}
	switch hook := hooks.PreStop; {
	case hook == nil:
	case hook.Sleep != nil:
		sleep(ctx, time.Duration(hook.Sleep.Seconds)*time.Second)
	case hook.HTTPGet != nil:
		_ = p.network(running).get(ctx, hook.HTTPGet, "kube-lifecycle/") // A kubelet goes on after a failure.
	default:
		p.standIn("without its preStop hook")
	}
}

// remove finishes the deletion of a pod in which nothing runs any more.
func (k *Kubelet) remove(ctx context.Context, object *corev1.Pod) {
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(object.UID))}
	for ctx.Err() == nil {
		err := k.client.CoreV1().Pods(object.Namespace).Delete(ctx, object.Name, options)
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return
		}
		sleep(ctx, retryTime)
	}
}
