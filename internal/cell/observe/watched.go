package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// Audited reports whether histories come from the audit log. Otherwise they come from watches.
func (r *Recorder) Audited() bool { return r.audit != nil }

// Follow keeps the history of a kind from now on, where there is no audit log. Unlike an informer, it fails on a gap.
func (r *Recorder) Follow(ctx context.Context, ref kube.Ref) error {
	ref.Name = ""
	if r.Knows(ref) {
		return nil
	}
	list, err := r.client.At(ref).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(r.running, list.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: r.client.At(ref).Watch})
	if err != nil {
		return err
	}
	for i := range list.Items {
		r.saw(ref, &list.Items[i], false)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followed[ref] = true
	r.workers.Go(func() {
		cause := errors.New("it ended")
		for event := range watcher.ResultChan() {
			if event.Type == watch.Error {
				cause = apierrors.FromObject(event.Object)
			} else if object, is := event.Object.(*unstructured.Unstructured); is {
				r.saw(ref, object, event.Type == watch.Deleted)
			}
		}
		if r.running.Err() == nil {
			r.onFailure(fmt.Errorf("the watch of %s has a gap: %w", ref.Resource.Resource, cause))
		}
	})
	return nil
}

// Knows reports whether the history of a kind in a namespace is being kept.
func (r *Recorder) Knows(ref kube.Ref) bool {
	ref.Name = ""
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Audited() || r.followed[ref]
}

func keyOf(ref kube.Ref, object *unstructured.Unstructured) timeline.Key {
	ref.Namespace = object.GetNamespace()
	ref.Name = object.GetName()
	return ref.Key()
}

func (r *Recorder) saw(ref kube.Ref, object *unstructured.Unstructured, gone bool) {
	r.Watched(keyOf(ref, object), object, gone)
	r.signal()
}

// syncWatches proves that no watch has stalled: each must come to agree with a fresh list.
func (r *Recorder) syncWatches(ctx context.Context) error {
	r.mu.Lock()
	refs := slices.Collect(maps.Keys(r.followed))
	r.mu.Unlock()
	for _, ref := range refs {
		err := await.Success(ctx, syncLimit, "the watch of "+ref.Resource.Resource, func(ctx context.Context) error {
			list, err := r.client.At(ref).List(ctx, metav1.ListOptions{})
			if err == nil && !r.Agrees(ref.Key(), list.Items) {
				err = errors.New("it is behind the API server")
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
