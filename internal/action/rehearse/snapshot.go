package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// The objects have settled once none is written for quietTime. The wait for that ends after settleLimit.
const (
	quietTime   = 5 * time.Second
	settleLimit = time.Minute
)

// byProducts are the resources that controllers rewrite all the time, or that only follow from pods.
var byProducts = []string{"events", "leases", "endpoints", "endpointslices", "componentstatuses"}

// watcher reads the user's objects: those of the manifests, all that they own, and whatever else is outside the namespaces of the system.
type watcher struct {
	client    *kube.Client
	manifests []*unstructured.Unstructured
	// systemNamespaces are those of Kubernetes and the operators, and injected the names of what those put into every other.
	systemNamespaces, injected []string
}

func newWatcher(client *kube.Client, script *scenario.Script) *watcher {
	w := &watcher{client: client, systemNamespaces: []string{"", "kube-system", "kube-public", "kube-node-lease"}, injected: script.Programs.InjectedNames()}
	for _, axis := range script.Axes {
		w.systemNamespaces = append(w.systemNamespaces, script.Programs[axis].Namespace)
	}
	for _, step := range script.Steps {
		for _, manifest := range step.Apply {
			// Only the last manifest of an object still describes it.
			w.manifests = append(slices.DeleteFunc(w.manifests, func(earlier *unstructured.Unstructured) bool {
				return earlier.GetName() == manifest.Object.GetName() && nameOf(earlier) == nameOf(manifest.Object)
			}), manifest.Object)
		}
	}
	return w
}

// nameOf names an object for the report, and leaves out the default namespace.
func nameOf(object *unstructured.Unstructured) string {
	name := strings.TrimPrefix(strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), scenario.Namespace+"/"), "/")
	if object.GetName() == "" {
		name += object.GetGenerateName()
	}
	return object.GetKind() + " " + name
}

// state is one object at one moment.
type state struct {
	*unstructured.Unstructured
	// name is for the report, and root is that of its topmost owner or else its own.
	name, root string
}

// snapshot is the user's objects at one moment.
type snapshot map[types.UID]state

// take reads the user's objects. It leaves out what Jobs and CronJobs make, which is meant to come and go.
func (w *watcher) take(ctx context.Context) (snapshot, error) {
	all, err := w.listAll(ctx)
	named := map[string]bool{}
	for _, manifest := range w.manifests {
		named[nameOf(manifest)] = true
	}
	taken := snapshot{}
	for uid, object := range all {
		root, passing := object, false
		for range 10 { // Owners may form a cycle.
			if owners := root.GetOwnerReferences(); len(owners) > 0 && all[owners[0].UID] != nil {
				root, passing = all[owners[0].UID], passing || strings.HasPrefix(owners[0].APIVersion, "batch/")
			}
		}
		isSystem := slices.Contains(w.systemNamespaces, root.GetNamespace()) || slices.Contains(w.injected, root.GetName()) ||
			slices.Contains([]string{"Service kubernetes", "ServiceAccount default"}, nameOf(root))
		if !passing && (named[nameOf(root)] || !isSystem) {
			taken[uid] = state{object, nameOf(object), nameOf(root)}
		}
	}
	return taken, err
}

func (w *watcher) listAll(ctx context.Context) (map[types.UID]*unstructured.Unstructured, error) {
	// An aggregated API has no server on simulated nodes, and holds no object either.
	served, err := discovery.ServerPreferredResources(w.client.Typed.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, served))
	maps.DeleteFunc(resources, func(resource schema.GroupVersionResource, _ struct{}) bool {
		return slices.Contains(byProducts, resource.Resource)
	})
	all := map[types.UID]*unstructured.Unstructured{}
	for resource := range resources {
		list, err := w.client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		for _, object := range list.Items {
			all[object.GetUID()] = &object
		}
	}
	return all, err
}

// settle returns the objects once they are at rest. At its limit it also names the owners of those that are still being changed or replaced.
func (w *watcher) settle(ctx context.Context) (now snapshot, findings []finding, err error) {
	var earlier snapshot
	for deadline := time.Now().Add(settleLimit); ; earlier = now {
		now, err = w.take(ctx)
		sameVersion := func(a, b state) bool { return a.GetResourceVersion() == b.GetResourceVersion() }
		if err != nil || earlier != nil && maps.EqualFunc(earlier, now, sameVersion) {
			return now, nil, err
		}
		if time.Now().After(deadline) {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(quietTime):
		}
	}
	roots := map[string]string{}
	for _, object := range earlier {
		roots[object.name] = object.root
	}
	for _, f := range compare(earlier, now) {
		if next := (finding{unstable, roots[f.object], "it, or what it owns, is changed or replaced again and again"}); !slices.Contains(findings, next) {
			findings = append(findings, next)
		}
	}
	return now, findings, nil
}

// without leaves out the objects that some findings are about, and all that they own.
func (s snapshot) without(findings []finding) snapshot {
	rest := maps.Clone(s)
	maps.DeleteFunc(rest, func(_ types.UID, object state) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return f.object == object.root })
	})
	return rest
}

// compare says which objects were changed, replaced or deleted, in the order of their names.
// One that is gone counts as replaced if there is a new one of its kind under the same topmost owner.
func compare(before, after snapshot) (findings []finding) {
	isNew := map[[2]string]bool{}
	for uid, object := range after {
		if before[uid].Unstructured == nil {
			isNew[[2]string{object.GetKind(), object.root}] = true
		}
	}
	for uid, was := range before {
		owner := ""
		if was.root != was.name {
			owner = "it belongs to " + was.root
		}
		is, kept := after[uid]
		switch {
		case !kept && isNew[[2]string{was.GetKind(), was.root}]:
			findings = append(findings, finding{replaced, was.name, owner})
		case !kept || is.GetDeletionTimestamp() != nil && was.GetDeletionTimestamp() == nil:
			findings = append(findings, finding{deleted, was.name, owner})
		// The fields of two API versions cannot be compared.
		case is.GetAPIVersion() == was.GetAPIVersion():
			if fields := changedFields(was.Object, is.Object); fields != nil {
				findings = append(findings, finding{changed, was.name, strings.Join(fields, ", ")})
			}
		}
	}
	slices.SortFunc(findings, func(a, b finding) int { return strings.Compare(a.object, b.object) })
	return findings
}

// changedFields names the fields that differ, apart from the status and what the API server keeps for itself. It gives no value, which may be a secret.
func changedFields(was, is map[string]any) (paths []string) {
	before, after := flatten(was), flatten(is)
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		bookkeeping := slices.ContainsFunc([]string{".status.", ".metadata.managedFields", ".metadata.resourceVersion", ".metadata.generation", ".metadata.selfLink"},
			func(prefix string) bool { return strings.HasPrefix(path, prefix) })
		if before[path] != after[path] && !bookkeeping {
			paths = append(paths, path[1:])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// flatten maps the path of each value to its text. A null counts as no field, since releases differ in which they write.
func flatten(value any) map[string]string {
	flat := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for key, inner := range value {
				walk(path+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), inner)
			}
		default:
			flat[path] = fmt.Sprintf("%#v", value)
		}
	}
	walk("", value)
	return flat
}
