package capture

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// extraWatch multiplies the time of a watch in which an object is being replaced, since one round of a loop may take a whole grace period.
const extraWatch = 9

// recording is what a watch of one namespace has seen.
type recording struct {
	mu sync.Mutex
	// first holds the objects that were there at the start, and last the latest state of every object, also of those that are gone.
	first, last map[types.UID]object
	// gone marks those that have been deleted, and wasReady those that passed all their checks at some time.
	gone, wasReady map[types.UID]bool
	events         []*timeline.Event
	began, ended   time.Time
}

func newRecording() *recording {
	return &recording{first: map[types.UID]object{}, last: map[types.UID]object{}, gone: map[types.UID]bool{}, wasReady: map[types.UID]bool{}}
}

// add records a state of an object. The verb is "" for one that was listed at the start.
func (r *recording) add(verb string, o object, at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	uid := o.GetUID()
	r.last[uid], r.gone[uid] = o, verb == "removed"
	if verb == "" {
		r.first[uid] = o
	} else if o.GetAnnotations()["control-plane.alpha.kubernetes.io/leader"] == "" { // A leader renews its lock for ever.
		r.events = append(r.events, &timeline.Event{Time: at, Source: timeline.FromWatch, Verb: verb, Key: o.key(), UID: string(uid)})
	}
	if checks := readiness(o); len(checks) > 0 && failing(checks) == nil {
		r.wasReady[uid] = true
	}
}

// record lists and watches all that is in a namespace.
func (c *cluster) record(ctx context.Context, namespace string, duration time.Duration) (*recording, error) {
	r := newRecording()
	watching, stop := context.WithCancel(ctx)
	var watches sync.WaitGroup
	defer watches.Wait()
	defer stop()
	c.eachResource(namespace, func(kind *resource) {
		objects, version := c.list(ctx, kind, namespace)
		for _, o := range objects {
			r.add("", o, time.Time{})
		}
		if version != "" {
			watches.Go(func() { c.follow(watching, kind, namespace, version, r) })
		}
	})
	if len(r.first) == 0 {
		return nil, errors.New("nothing could be read in the namespace " + namespace)
	}
	r.began = time.Now()
	for time.Since(r.began) < duration || time.Since(r.began) < extraWatch*duration && r.mayBeLooping() {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(min(duration, time.Second)):
		}
	}
	r.ended = time.Now()
	return r, nil
}

func (c *cluster) follow(ctx context.Context, kind *resource, namespace, version string, r *recording) {
	options := kind.listOptions()
	options.ResourceVersion = version
	stream, err := c.dynamic.Resource(kind.GroupVersionResource).Namespace(namespace).Watch(ctx, options)
	if err == nil {
		defer stream.Stop()
		verbs := map[watch.EventType]string{watch.Added: "added", watch.Modified: "modified", watch.Deleted: "removed"}
		for event := range stream.ResultChan() {
			if changed, is := event.Object.(*unstructured.Unstructured); is && verbs[event.Type] != "" {
				r.add(verbs[event.Type], object{changed, kind}, time.Now())
			}
		}
		err = errors.New("the watch ended early")
	}
	if ctx.Err() == nil {
		c.noteUnread("changes of "+kind.plural(), err)
	}
}

// mayBeLooping reports whether an object is being deleted, or has been replaced, with no loop to be seen yet.
func (r *recording) mayBeLooping() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	tally := loop.Count(r.events)
	if len(tally.Loops(loop.Few(), loop.Tally{}).Deletions) > 0 {
		return false
	}
	for uid, o := range r.last {
		key := o.key()
		key.Name = loop.Family(key.Name)
		// A deletion that was due before the watch is stuck, and no part of a loop.
		if due := o.GetDeletionTimestamp(); due != nil && due.After(r.began) && !r.gone[uid] || tally.Deletions[key] != nil && tally.Creations[key] != nil {
			return true
		}
	}
	return false
}

// present lists the objects that were there at the end, by resource and name.
func (r *recording) present() []object {
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(r.last), byName), func(o object) bool { return r.gone[o.GetUID()] })
}

func byName(a, b object) int {
	if a.resource != b.resource {
		return strings.Compare(a.resource.plural(), b.resource.plural())
	}
	return strings.Compare(a.GetName(), b.GetName())
}

// maxOwners ends a chain of owners that goes round in a circle.
const maxOwners = 32

// topOwner follows an object's owners as far as they are in the namespace.
func (r *recording) topOwner(o object) object {
	for range maxOwners {
		var owner object
		for _, reference := range o.GetOwnerReferences() {
			if found, known := r.last[reference.UID]; known && (owner.Unstructured == nil || reference.Controller != nil && *reference.Controller) {
				owner = found
			}
		}
		if owner.Unstructured == nil {
			break
		}
		o = owner
	}
	return o
}

// families maps each topmost owner to itself and all that it owns or has owned.
func (r *recording) families() map[timeline.Key][]object {
	families := map[timeline.Key][]object{}
	for _, o := range slices.SortedFunc(maps.Values(r.last), byName) {
		top := r.topOwner(o)
		families[top.key()] = append(families[top.key()], o)
	}
	return families
}
