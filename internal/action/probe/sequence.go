package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// sequence is a series of steps in one namespace. A candidate or a skip reason ends it as its error, and its methods then do nothing.
type sequence struct {
	*search
	ctx       context.Context
	lab       *lab
	namespace string
	subject   target
	steps     []step
	err       error

	// began is when the steps after the last checkpoint began.
	began time.Time
	// settled is the last checkpoint.
	settled *checkpoint
	// checksComplaints is set where the input may be invalid.
	checksComplaints bool
	// onDeletion is a trial whose fault strikes the deletion.
	onDeletion *trial
}

// checkpoint is the state of a sequence once it has settled, with the steps and events that led there.
type checkpoint struct {
	steps []step
	state state
	// events are those since the checkpoint before, and took is the time until the last change among them.
	events []*timeline.Event
	took   time.Duration
}

func (s *search) begin(ctx context.Context, of subject) *sequence {
	seq := &sequence{search: s, ctx: ctx, lab: s.lab, namespace: fmt.Sprintf("probe-%05d", s.namespaces.Add(1)), subject: of.target}
	core := seq.lab.Client.Typed.CoreV1()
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
		if err := next.take(seq.ctx, seq.lab, seq.namespace); err != nil {
			seq.err = skipReason("refused: " + shorten(seq.plain(err.Error())))
		}
	}
	return seq
}

// plain names the namespace as a scenario's.
func (seq *sequence) plain(text string) string {
	return strings.ReplaceAll(text, seq.namespace, metav1.NamespaceDefault)
}

// takeWith disturbs the operator's answer to a step.
func (seq *sequence) takeWith(t trial, next step) *sequence {
	f := *t.Fault
	ref, err := seq.lab.Client.Ref(f.Kind, "")
	if seq.err != nil || err != nil {
		seq.err = errors.Join(seq.err, err)
		return seq
	}
	armed := &fault.Fault{Kind: f.Do, Skip: f.Skip, At: fault.Write{
		Verb: f.Verb, Resource: ref.Resource.GroupResource(), Subresource: f.Subresource, Namespace: seq.namespace, Name: f.Name,
	}}
	proxy := seq.lab.Proxy(f.Operator)
	proxy.Arm(armed)
	seq.steps = append(seq.steps, step{Fault: &f})
	seq.take(next).awaitQuiet(map[bool]time.Duration{false: seq.baseline.quiet, true: seq.baseline.limit}[t.Missed], armed.Struck())
	switch struck := proxy.Disarm(armed); {
	case struck && f.Do == fault.Crash:
		seq.err = errors.Join(seq.err, seq.lab.disturbed(seq.lab.restartOperator))
	case struck && f.Do == fault.Lag:
		_ = seq.lab.disturbed(func() error {
			time.Sleep(fault.LagTime)
			return nil
		})
	case !struck && seq.err == nil:
		seq.err = errMissed
	}
	return seq
}

// events lists the writes in the namespace since a time.
func (seq *sequence) events(since time.Time) (events []*timeline.Event) {
	for _, event := range seq.lab.Events() {
		// The endpoints of simulated pods are refused for ever.
		if event.Namespace == seq.namespace && event.Source == timeline.FromAudit && !event.Time.Before(since) && !strings.HasPrefix(event.Resource, "endpoint") {
			events = append(events, event)
		}
	}
	return events
}

func targetOf(event *timeline.Event) target { return target{event.Resource, event.Name} }

// settle waits for rest, and makes the checks that need no other sequence.
func (seq *sequence) settle() *sequence { return seq.settleFor(seq.baseline.quiet) }

func (seq *sequence) settleFor(quiet time.Duration) *sequence {
	if seq.err != nil {
		return seq
	}
	took := seq.awaitQuiet(quiet, nil).Sub(seq.began)
	if seq.checksComplaints && (seq.err == nil || errors.Is(seq.err, errFlapping)) {
		seq.err = cmp.Or(seq.complaint(), seq.err)
	}
	if errors.Is(seq.err, errFlapping) {
		seq.err = seq.checkSlowLoop()
	}
	if seq.err == nil {
		seq.err = seq.checkNoOps()
	}
	if seq.err != nil {
		return seq
	}
	seq.steps = append(seq.steps, settleFor(took))
	seq.settled = &checkpoint{steps: slices.Clone(seq.steps), events: seq.events(seq.began), took: took}
	seq.settled.state, seq.err = seq.snapshot()
	seq.began = time.Time{}
	seq.steps[len(seq.steps)-1].Settle.MayLag = seq.settled.state.lags()
	return seq
}

func (seq *sequence) at(kind string) (dynamic.ResourceInterface, error) {
	ref, err := seq.lab.Client.Ref(kind, seq.namespace+"/")
	return seq.lab.Client.At(ref), err
}

// get returns nil for an object that is not there.
func (seq *sequence) get(object target) (*unstructured.Unstructured, error) {
	resource, err := seq.at(object.Kind)
	if err != nil {
		return nil, err
	}
	found, err := resource.Get(seq.ctx, object.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

// clear takes the sequence's resources from the operator's hands, so that a loop does not go on beside later trials.
// Deleting the namespace would cost the API server more than a trial does.
func (seq *sequence) clear() {
	for _, object := range append(seq.subjects(), seq.subject) {
		if resource, err := seq.at(object.Kind); err == nil {
			// What stays costs only time.
			_ = resource.Delete(seq.lab.ctx, object.Name, metav1.DeleteOptions{})
			if _, panicked := seq.lab.panics.Load(seq.namespace); panicked {
				_, _ = resource.Patch(seq.lab.ctx, object.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			}
		}
	}
}

// subjects lists the last first, since it may depend on the others.
func (s *search) subjects() (targets []target) {
	for _, one := range slices.Backward(s.sample.subjects) {
		targets = append(targets, one.target)
	}
	return targets
}
