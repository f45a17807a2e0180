package capture

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/model/workload"
)

// This file gathers what an owner needs, by one rule: a value that is the name of an object refers to it.

// maxPodsCompared bounds the pods against which each selector in the namespace is tried.
const maxPodsCompared = 50

// collector gathers the objects of one problem.
type collector struct {
	*cluster
	*problem
	recording *recording
	catalog   program.Catalog
	// byName holds the objects of each namespace that has been listed, and under "" those that are in none.
	byName map[string]map[string][]object
	// controllers are the field managers that made the owner's objects or wrote its status.
	controllers map[string]bool
	visited     map[timeline.Key]bool
	// podLabels has the labels of a few of the owner's pods, and accounts the names of the service accounts that it needs.
	podLabels []map[string]string
	accounts  []string
	// needed has each object after those that it refers to.
	needed []object
	// addOns lists the add-on charts of each operator that stand for the objects which they installed.
	addOns map[string][]string
}

// collect finds what the owner and its objects refer to, and the objects of the namespace that act on them.
func (c *collector) collect(ctx context.Context) {
	present := c.recording.present()
	c.byName = map[string]map[string][]object{c.owner.GetNamespace(): indexByName(present)}
	c.controllers, c.visited, c.addOns = map[string]bool{}, map[timeline.Key]bool{}, map[string][]string{}
	var members []object
	for _, o := range c.family {
		for _, entry := range o.GetManagedFields() {
			if entry.Subresource == "status" && o.GetKind() != "Pod" || entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:ownerReferences"`) {
				c.controllers[entry.Manager] = true
			}
		}
		if o.GetKind() == "Pod" && len(c.podLabels) < maxPodsCompared {
			c.podLabels = append(c.podLabels, o.GetLabels())
		}
		if !c.visited[o.key()] {
			c.visited[o.key()], members = true, append(members, o)
		}
	}
	// Its objects name what the owner leaves open, such as the default class, or the definition that a prefix stands for.
	for _, o := range members {
		c.follow(ctx, o)
	}
	families := c.recording.families()
	for _, o := range present {
		if len(families[o.key()]) == 1 && !workload.Is(o.GetKind()) && c.actsOnFamily(o) {
			c.take(ctx, o)
		}
	}
}

func indexByName(objects []object) map[string][]object {
	index := map[string][]object{}
	for _, o := range objects {
		index[o.GetName()] = append(index[o.GetName()], o)
	}
	return index
}

// follow takes the objects that one names: in its namespace, in none, or in one that is named beside the name.
func (c *collector) follow(ctx context.Context, from object) {
	mentioned := map[string]bool{}
	references(from.Object, func(text, _ string) { mentioned[text] = true })
	references(from.Object, func(name, namespace string) {
		for _, place := range slices.Compact([]string{"", from.GetNamespace(), namespace}) {
			if c.byName[place] == nil {
				c.byName[place] = indexByName(slices.SortedFunc(slices.Values(c.names(ctx, place)), byName))
			}
			for _, o := range c.byName[place][name] {
				// The roles that an operator binds come with it.
				ofOperator := from.GetOwnerReferences() != nil && o.resource.Kind == "ClusterRole"
				// Ports and containers often have the name of some workload, and a reference to one also gives its kind.
				if !ofOperator && (!workload.Is(o.resource.Kind) || mentioned[o.resource.Kind] && o.resource != from.resource) {
					c.take(ctx, o)
				}
			}
		}
	})
}

// references visits each text in an object that could name another, with the namespace that stands beside it, if any.
// Labels and selectors name no object, and neither does a status, nor what a Secret or a ConfigMap holds.
func references(value any, visit func(name, namespace string)) {
	fields, _ := value.(map[string]any)
	var namespace string
	for key, inner := range fields {
		if text, is := inner.(string); is && strings.HasSuffix(strings.ToLower(key), "namespace") && len(validation.IsDNS1123Label(text)) == 0 {
			namespace = max(namespace, text)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains([]string{"metadata", "status", "data", "labels", "matchLabels", "selector", "namespace"}, key) {
			continue
		}
		for _, item := range append(slices.Clip(asList(fields[key])), fields[key]) {
			if text, is := item.(string); is {
				visit(text, namespace)
			}
			references(item, visit)
		}
	}
}

// take adds an object after those that it refers to, unless every cluster has it or a controller would make it.
func (c *collector) take(ctx context.Context, o object) {
	// Another owner's settings can be copied. For the rest of what it makes, that owner is needed.
	if isData := o.resource.Kind == "Secret" || o.resource.Kind == "ConfigMap"; !isData {
		o = c.recording.topOwner(o)
	}
	if c.visited[o.key()] {
		return
	}
	c.visited[o.key()] = true
	if c.isBuiltIn(o) || c.isMadeByController(o) || c.comesWithOperator(o) || o.GetDeletionTimestamp() != nil {
		return
	}
	if o.GetNamespace() != c.owner.GetNamespace() {
		var ok bool
		if o, ok = c.get(ctx, o); !ok {
			return
		}
	}
	c.follow(ctx, o)
	c.needed = append(c.needed, o)
	if o.GetKind() == "ServiceAccount" {
		c.accounts = append(c.accounts, o.GetName())
	}
}

func (c *collector) isBuiltIn(o object) bool {
	return slices.Contains(c.catalog.InjectedNames(), o.GetName()) || o.GetLabels()["kubernetes.io/bootstrapping"] != "" ||
		o.GetAnnotations()["kubernetes.io/service-account.name"] != "" ||
		slices.Contains([]string{"ServiceAccount default", "StorageClass standard", "Service kubernetes"}, o.String())
}

func (c *collector) isMadeByController(o object) bool {
	entries := o.GetManagedFields()
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status" && !c.controllers[entry.Manager]
	})
}

// comesWithOperator reports whether an object belongs to the Helm release of a known operator or of its add-on, which it notes.
func (c *collector) comesWithOperator(o object) bool {
	release := o.GetAnnotations()["meta.helm.sh/release-name"]
	for name, operator := range c.catalog {
		if operator.Role == program.Operator && operator.Release != "" && (release == operator.Release || o.GetLabels()["app.kubernetes.io/instance"] == operator.Release) {
			return true
		}
		if operator.AddOns == nil {
			continue
		}
		for _, chart := range operator.AddOns.Charts {
			if release == operator.AddOns.ReleaseOf(chart) {
				c.addOns[name] = slices.Compact(slices.Sorted(slices.Values(append(c.addOns[name], chart))))
				return true
			}
		}
	}
	return false
}

// actsOnFamily reports whether an object limits the namespace, selects the owner's pods, or names the owner or a service account of it.
func (c *collector) actsOnFamily(o object) (acts bool) {
	spec, _ := o.Object["spec"].(map[string]any)
	for _, field := range []string{"selector", "podSelector"} {
		if selector, is := spec[field].(map[string]any); is && (len(selector) > 0 || field == "podSelector") {
			return slices.ContainsFunc(c.podLabels, func(set map[string]string) bool { return selects(selector, set) })
		}
	}
	references(o.Object, func(name, _ string) {
		acts = acts || name == c.owner.GetName() || slices.Contains(c.accounts, name)
	})
	// Another object of the owner's kind that names it may well be unrelated.
	return acts && o.resource != c.owner.resource || o.GetKind() == "LimitRange" || o.GetKind() == "ResourceQuota"
}

// selects takes a label selector, or a plain map of labels as in a Service. An empty one selects everything.
func selects(selector map[string]any, set map[string]string) bool {
	if selector["matchLabels"] == nil && selector["matchExpressions"] == nil {
		selector = map[string]any{"matchLabels": selector}
	}
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(labels.Set(set))
}
