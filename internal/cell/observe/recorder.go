package observe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

const (
	auditInterval = 25 * time.Millisecond
	syncLimit     = 30 * time.Second
)

// Recorder fills a timeline from the audit log and from watches.
type Recorder struct {
	*timeline.Timeline

	client    *kube.Client
	changed   chan struct{}
	onFailure func(error)
	running   context.Context
	stop      context.CancelFunc
	workers   sync.WaitGroup

	mu       sync.Mutex
	audit    *timeline.AuditLog
	watched  map[kube.Ref]bool
	followed map[kube.Ref]bool
	markers  map[string]bool
}

// Record starts recording, from watches alone if auditLog is empty. It calls onFailure if a history cannot be kept whole.
func Record(ctx context.Context, client *kube.Client, auditLog string, onFailure func(error)) (r *Recorder, err error) {
	r = &Recorder{
		Timeline: &timeline.Timeline{}, client: client, changed: make(chan struct{}, 1), onFailure: onFailure,
		watched: map[kube.Ref]bool{}, followed: map[kube.Ref]bool{}, markers: map[string]bool{},
	}
	if auditLog != "" {
		r.audit, err = timeline.OpenAuditLog(auditLog)
		if err != nil {
			return nil, err
		}
	}
	r.running, r.stop = context.WithCancel(ctx)
	r.workers.Go(func() {
		for tick := time.Tick(auditInterval); r.Audited() && r.running.Err() == nil; <-tick {
			if err := r.CatchUp(); err != nil {
				onFailure(err)
				return
			}
		}
	})
	r.Watch(kube.Ref{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: client.Namespace})
	r.Watch(kube.Ref{Resource: corev1.SchemeGroupVersion.WithResource("events"), Namespace: client.Namespace})
	return r, nil
}

// Changed fires after an object has been written or seen to change.
func (r *Recorder) Changed() <-chan struct{} { return r.changed }

func (r *Recorder) record(event timeline.Event) {
	r.Add(event)
	r.signal()
}

func (r *Recorder) signal() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// Step notes what the harness is about to do, or did at a time. Most steps are no milestone.
func (r *Recorder) Step(at time.Time, note string, milestone timeline.Milestone) {
	r.Add(timeline.Event{Time: at, Source: timeline.FromHarness, Verb: "step", Note: note, Milestone: milestone})
}

// CatchUp takes in what the audit log holds at this moment.
func (r *Recorder) CatchUp() error {
	if !r.Audited() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.audit.Drain(func(event timeline.Event) {
		if _, isMarker := r.markers[event.Name]; isMarker {
			r.markers[event.Name] = true
		} else if !timeline.IsNoise(event.Resource) && !isProbe(event) {
			r.record(event)
		} else if timeline.IsNoise(event.Resource) && r.NoteRefusal(event) {
			r.signal()
		}
	})
}

// Sync proves that the audit log is alive and up to date: it asks to delete
// an object that does not exist, and waits for that request to show in the log.
func (r *Recorder) Sync(ctx context.Context) error {
	if !r.Audited() {
		return r.syncWatches(ctx)
	}
	r.mu.Lock()
	marker := fmt.Sprint("kuberepro-audit-marker-", len(r.markers))
	r.markers[marker] = false
	r.mu.Unlock()
	if err := r.client.Typed.CoreV1().ConfigMaps(r.client.Namespace).Delete(ctx, marker, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return fmt.Errorf("testing the audit log: %w", err)
	}
	return await.Success(ctx, syncLimit, "the audit log", func(context.Context) error {
		err := r.CatchUp()
		r.mu.Lock()
		defer r.mu.Unlock()
		if err == nil && !r.markers[marker] {
			err = errors.New("a request that was just made is missing from it")
		}
		return err
	})
}

// Watch adds the changes of a kind in a namespace to the timeline, from now on.
func (r *Recorder) Watch(ref kube.Ref) {
	ref.Name = ""
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watched[ref] {
		return
	}
	r.watched[ref] = true
	ownOnly := func(options *metav1.ListOptions) {
		// The other objects of the user's cluster stay out of the evidence.
		if !r.Audited() && ref.Namespace != r.client.Namespace {
			options.LabelSelector = clusters.OwnerLabel + "=" + r.client.Namespace
		}
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(r.client.Dynamic, ref.Resource, ref.Namespace, 0, nil, ownOnly).Informer()
	note := func(verb string, item any) {
		if gone, is := item.(cache.DeletedFinalStateUnknown); is {
			item = gone.Obj
		}
		if object, is := item.(*unstructured.Unstructured); is {
			r.record(watchEvent(verb, ref, object))
		}
	}
	// Neither call can fail on an informer that has not started. A broken watch
	// is renewed, and decides nothing: conditions read the API server themselves.
	_ = informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { note("added", item) },
		UpdateFunc: func(_, item any) { note("modified", item) },
		DeleteFunc: func(item any) { note("removed", item) },
	})
	r.workers.Go(func() { informer.RunWithContext(r.running) })
}

func watchEvent(verb string, ref kube.Ref, object *unstructured.Unstructured) timeline.Event {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(object.Object, path...)
		return value
	}
	event := timeline.Event{
		Time: time.Now(), Source: timeline.FromWatch, Verb: verb, UID: string(object.GetUID()), Note: text("status", "phase"),
		Key: keyOf(ref, object),
	}
	if event.Resource == "events" {
		event.Note = fmt.Sprintf("%s %s: %s", text("type"), text("reason"), text("message"))
		event.Warning = text("type") == corev1.EventTypeWarning
	}
	return event
}

// Stop ends the recording. The timeline stays readable.
func (r *Recorder) Stop() error {
	r.stop()
	r.workers.Wait()
	if !r.Audited() {
		return nil
	}
	return r.audit.Close()
}

// isProbe is true of the ConfigMap with which the embedded backend tests a new controller manager.
func isProbe(event timeline.Event) bool {
	return event.Namespace == metav1.NamespaceSystem && event.Resource == "configmaps" && strings.HasPrefix(event.Name, timeline.OrphanPrefix)
}
