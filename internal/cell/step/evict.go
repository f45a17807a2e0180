package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

type evictFormat struct {
	podFormat    `yaml:",inline"`
	MayBeRefused bool `yaml:"mayBeRefused" doc:"True to go on after a refusal, which is then in 'rejected()'."`
}

func buildEvict(b *scenario.Builder, format evictFormat) scenario.Step {
	e := eviction{readPod(b, format.podFormat), format.MayBeRefused}
	return scenario.Step{Summary: "evict " + e.pick.String(), OnlyDeletes: true, Action: action{e.pick, e.take}}
}

type eviction struct {
	pick         podPick
	mayBeRefused bool
}

func (e eviction) take(ctx context.Context, c *Cell, step scenario.Step) error {
	pod, ref, err := c.findPod(ctx, e.pick, false)
	if err != nil {
		return failed(step, err)
	}
	return c.change(ctx, step, scenario.Target{Kind: "pods.v1.", Name: ref.Namespace + "/" + ref.Name}, func(kube.Ref) error {
		request := &policyv1.Eviction{TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}
		body, _ := json.Marshal(request) // It is an API type.
		path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/eviction", pod.Namespace, pod.Name)
		c.Plain.Pipe(string(body), "kubectl", "create", "--raw="+path, "--filename=-")
		// The client would otherwise ask ten times more, since a budget's refusal says when to try again.
		err := c.Client.Typed.CoreV1().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(body).MaxRetries(0).Do(ctx).Error()
		if err == nil {
			return c.awaitGone(ctx, pod)
		}
		// A budget refuses with 429, and two budgets for one pod with 500.
		if status, is := errors.AsType[*apierrors.StatusError](err); is && e.mayBeRefused && !apierrors.IsNotFound(status) {
			c.announce("the eviction was refused: "+status.Error(), "")
			return nil
		}
		return err
	})
}

// awaitGone waits for a pod to go. As after a delete step, the cell goes on if it does not.
func (c *Cell) awaitGone(ctx context.Context, pod corev1.Pod) error {
	grace := time.Duration(min(120, *pod.Spec.TerminationGracePeriodSeconds)) * time.Second
	_ = await.Success(ctx, hangLimit+grace, "the pod to go", func(ctx context.Context) error {
		live, err := c.Client.Typed.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && live.UID != pod.UID {
			return nil
		}
		return errors.New("it is still there")
	})
	return context.Cause(ctx)
}
