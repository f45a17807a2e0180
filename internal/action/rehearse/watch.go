package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// The objects have settled once none is written for quietTime. The wait for that ends after settleLimit.
const (
	quietTime   = 5 * time.Second
	settleLimit = time.Minute
)

// byProducts are the resources that controllers rewrite all the time, or that only follow from pods.
var byProducts = []string{"events", "leases", "endpoints", "endpointslices"}

// watcher reads the user's objects: those of the manifests, all that they own, and whatever else is outside the namespaces of the system.
type watcher struct {
	client    *kube.Client
	manifests []*unstructured.Unstructured
	// systemNamespaces are those of Kubernetes and the operators, and injected the names of what those put into every other.
	systemNamespaces, injected []string
	// versions holds the API version in which each resource was last read.
	versions map[schema.GroupResource]string
}

func newWatcher(client *kube.Client, script *scenario.Script) *watcher {
	w := &watcher{client: client, systemNamespaces: []string{"", "kube-system", "kube-public", "kube-node-lease"}, injected: script.Programs.InjectedNames()}
	w.versions = map[schema.GroupResource]string{}
	for _, axis := range script.Axes {
		w.systemNamespaces = append(w.systemNamespaces, script.Programs[axis].Namespace)
	}
	for _, step := range script.Steps {
		for _, manifest := range step.Apply {
			// Only the last manifest of an object still describes it.
			w.manifests = append(slices.DeleteFunc(w.manifests, func(earlier *unstructured.Unstructured) bool {
				return isSame(earlier, manifest.Object)
			}), manifest.Object)
		}
	}
	return w
}

// isSame also compares the groups, since two of them may have a kind of one name, such as Gateway.
func isSame(a, b *unstructured.Unstructured) bool {
	return a.GetName() == b.GetName() && nameOf(a) == nameOf(b) && a.GroupVersionKind().Group == b.GroupVersionKind().Group
}

// objects holds objects of any kind and namespace.
type objects map[types.UID]*unstructured.Unstructured

// stateOf finds an object's topmost owner among all, and reports whether it is the user's.
// What Jobs and CronJobs make is not, since it is meant to come and go.
func (w *watcher) stateOf(object *unstructured.Unstructured, all objects) (state, bool) {
	root := object
	for range 10 { // Owners may form a cycle.
		owners := root.GetOwnerReferences()
		if len(owners) > 0 && strings.HasPrefix(owners[0].APIVersion, "batch/") {
			return state{}, false
		} else if len(owners) > 0 {
			root = cmp.Or(all[owners[0].UID], root)
		}
	}
	name := nameOf(root)
	isSystem := slices.Contains(w.systemNamespaces, root.GetNamespace()) || slices.Contains(w.injected, root.GetName()) ||
		name == "Service kubernetes" || name == "ServiceAccount default"
	isNamed := func(manifest *unstructured.Unstructured) bool { return nameOf(manifest) == name }
	return state{object, nameOf(object), name}, !isSystem || slices.ContainsFunc(w.manifests, isNamed)
}

// listAndWatch returns every object, and sends each later write until ctx ends. A watch that ends sends an event with no object.
func (w *watcher) listAndWatch(ctx context.Context, events chan<- watch.Event) (objects, error) {
	// An aggregated API has no server on simulated nodes, and holds no object either.
	served, err := discovery.ServerPreferredResources(w.client.Typed.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, served))
	all := objects{}
	for resource := range resources {
		if slices.Contains(byProducts, resource.Resource) {
			continue
		}
		var writes watch.Interface
		resource, list, err := w.list(ctx, resource)
		if err == nil {
			writes, err = w.client.Dynamic.Resource(resource).Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
		}
		if err != nil {
			return nil, fmt.Errorf("watching %s: %w", resource.GroupResource(), err)
		}
		for _, object := range list.Items {
			all[object.GetUID()] = &object
		}
		go func() {
			defer writes.Stop()
			for ctx.Err() == nil {
				event := <-writes.ResultChan()
				select {
				case events <- event:
				case <-ctx.Done():
				}
			}
		}()
	}
	return all, err
}

// list reads a resource in the same API version as last time, so that fields can be compared, or else in the preferred one.
func (w *watcher) list(ctx context.Context, preferred schema.GroupVersionResource) (schema.GroupVersionResource, *unstructured.UnstructuredList, error) {
	name := preferred.GroupResource()
	resource := name.WithVersion(cmp.Or(w.versions[name], preferred.Version))
	list, err := w.client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) && resource != preferred {
		delete(w.versions, name)
		return w.list(ctx, preferred)
	}
	w.versions[name] = resource.Version
	return resource, list, err
}

// settle returns the user's objects once they are at rest. It watches them, since one that is recreated in a loop may be in no list.
func (w *watcher) settle(ctx context.Context) (snapshot, []finding, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	events := make(chan watch.Event)
	all, err := w.listAndWatch(ctx, events)
	if err != nil {
		return nil, nil, err
	}
	findings, err := w.follow(ctx, all, events)
	taken := snapshot{}
	for uid, object := range all {
		if state, isUsers := w.stateOf(object, all); isUsers {
			taken[uid] = state
		}
	}
	return taken, findings, err
}

// follow applies events to the objects until the user's are at rest.
// At its limit it names the topmost owner of each that was created, deleted or changed in the second half of the wait.
func (w *watcher) follow(ctx context.Context, all objects, events <-chan watch.Event) (findings []finding, _ error) {
	start, quiet, limit := time.Now(), time.NewTimer(quietTime), time.After(settleLimit)
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-quiet.C:
			return nil, nil
		case <-limit:
			return findings, nil
		case event := <-events:
			object, is := event.Object.(*unstructured.Unstructured)
			if !is {
				return nil, outcome.Undecided(errors.New("a watch of the objects broke off"))
			}
			was := all[object.GetUID()]
			if all[object.GetUID()] = object; event.Type == watch.Deleted {
				delete(all, object.GetUID())
			}
			state, isUsers := w.stateOf(object, all)
			if !isUsers {
				continue
			}
			quiet.Reset(quietTime)
			next := finding{unstable, state.root, "it, or what it owns, is changed or replaced again and again"}
			if time.Since(start) > settleLimit/2 && !slices.Contains(findings, next) && (was == nil || event.Type == watch.Deleted || changedFields(was.Object, object.Object) != nil) {
				findings = append(findings, next)
			}
		}
	}
}
