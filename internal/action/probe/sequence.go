package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// skipReason says why a trial shows nothing, as when its input is refused.
type skipReason string

func (e skipReason) Error() string { return string(e) }

const errMissed = skipReason("the fault did not strike")

// sequence is a series of steps in one namespace. Its methods chain, and do nothing once err is set.
type sequence struct {
	*search
	ctx       context.Context
	cluster   *cluster
	namespace string
	subject   target
	steps     []step
	// err is a candidate, a skip reason or a failure.
	err error

	// settled is the last checkpoint, and began is when the first step after it was taken.
	settled *checkpoint
	began   time.Time
	// mayBeInvalid is set if a complaint about the input is a reason to skip the trial.
	mayBeInvalid bool
	// onDeletion is a trial whose fault strikes the deletion of the subject.
	onDeletion *trial
}

// newSequence creates a namespace, and waits until pods can be created in it.
func (s *search) newSequence(ctx context.Context, of subject) *sequence {
	seq := &sequence{search: s, ctx: ctx, cluster: s.cluster, namespace: fmt.Sprintf("probe-%05d", s.namespaces.Add(1)), subject: of.target}
	core := seq.cluster.Client.Typed.CoreV1()
	_, seq.err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: seq.namespace}}, metav1.CreateOptions{})
	if seq.err == nil {
		seq.err = await.Success(ctx, await.StartLimit, "a namespace", func(ctx context.Context) error {
			_, err := core.ServiceAccounts(seq.namespace).Get(ctx, "default", metav1.GetOptions{})
			return err
		})
	}
	return seq
}

func (seq *sequence) take(steps ...step) *sequence {
	if seq.began.IsZero() {
		seq.began = time.Now()
	}
	for _, next := range steps {
		if seq.err != nil {
			break
		}
		seq.steps = append(seq.steps, next)
		if err := next.take(seq.ctx, seq.cluster, seq.namespace); err != nil {
			seq.err = skipReason("refused: " + shorten(seq.normalize(err.Error())))
		}
	}
	return seq
}

// normalize replaces the sequence's namespace with default, which is where a scenario runs.
func (seq *sequence) normalize(text string) string {
	return strings.ReplaceAll(text, seq.namespace, metav1.NamespaceDefault)
}

// takeWithFault takes a step, and injects a trial's fault into the writes with which the operator answers it.
func (seq *sequence) takeWithFault(t trial, next step) *sequence {
	f := *t.Fault
	ref, err := seq.cluster.Client.Ref(f.Kind, "")
	if seq.err = errors.Join(seq.err, err); seq.err != nil {
		return seq
	}
	armed := &fault.Fault{Kind: f.Do, Skip: f.Skip, At: fault.Write{
		Verb: f.Verb, Resource: ref.Resource.GroupResource(), Subresource: f.Subresource, Namespace: seq.namespace, Name: f.Name,
	}}
	proxy := seq.cluster.Proxy(f.Operator)
	proxy.Arm(armed)
	seq.steps = append(seq.steps, step{Fault: &f})
	quiet := seq.baseline.quiet
	if t.Missed {
		quiet = seq.baseline.limit
	}
	seq.take(next).awaitQuiet(quiet, armed.Struck())
	switch struck := proxy.Disarm(armed); {
	case struck && f.Do == fault.Crash:
		defer seq.cluster.disturb()()
		seq.err = errors.Join(seq.err, seq.cluster.restartOperator())
	case struck && f.Do == fault.Lag:
		defer seq.cluster.disturb()()
		time.Sleep(fault.LagTime)
	case !struck && seq.err == nil:
		seq.err = errMissed
	}
	return seq
}

// events lists the writes in the namespace since a time. It leaves out endpoints, which pods on loopback cannot have.
func (seq *sequence) events(since time.Time) []*timeline.Event {
	return filter(seq.cluster.Events(), func(e *timeline.Event) bool {
		return e.Namespace == seq.namespace && e.Source == timeline.FromAudit && !e.Time.Before(since) && !strings.HasPrefix(e.Resource, "endpoint")
	})
}

func filter[T any](items []T, wanted func(T) bool) (kept []T) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (seq *sequence) resource(kind string) (dynamic.ResourceInterface, error) {
	ref, err := seq.cluster.Client.Ref(kind, seq.namespace+"/")
	return seq.cluster.Client.At(ref), err
}

// get returns nil for an object that is not there.
func (seq *sequence) get(object target) (*unstructured.Unstructured, error) {
	resource, err := seq.resource(object.Kind)
	if err != nil {
		return nil, err
	}
	found, err := resource.Get(seq.ctx, object.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

// cleanUp deletes the sequence's custom resources, so that a loop does not go on beside later trials. It ignores errors,
// since what stays costs only time. Deleting the namespace would cost the API server more than a trial does.
func (seq *sequence) cleanUp() {
	for _, object := range append(seq.sample.deletionOrder(), seq.subject) {
		if resource, err := seq.resource(object.Kind); err == nil {
			_ = resource.Delete(seq.cluster.ctx, object.Name, metav1.DeleteOptions{})
			if _, hasPanicked := seq.cluster.panics.Load(seq.namespace); hasPanicked {
				_, _ = resource.Patch(seq.cluster.ctx, object.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			}
		}
	}
}
