package capture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/model/workload"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// This file finds the operators, webhooks and admission policies that touch a problem's objects.

const admission = ".admissionregistration.k8s.io"

// webhook is one that the API server calls for an object of the problem.
type webhook struct {
	name string
	// operator is empty if no definition is known to install it.
	operator string
	// selector is its selector of namespaces, as text.
	selector string
}

// touches reports whether a webhook or a policy's constraints match an object of the problem.
func (c *collector) touches(constraints map[string]any, namespace map[string]string) bool {
	inNamespace, _ := constraints["namespaceSelector"].(map[string]any)
	ofObject, _ := constraints["objectSelector"].(map[string]any)
	lists := func(rule any, field, value string) bool {
		listed := asList(rule.(map[string]any)[field])
		return slices.Contains(listed, any(value)) || slices.Contains(listed, "*") || slices.Contains(listed, "*/*")
	}
	return selects(inNamespace, namespace) && slices.ContainsFunc(c.family, func(o object) bool {
		return slices.ContainsFunc(append(asList(constraints["rules"]), asList(constraints["resourceRules"])...), func(rule any) bool {
			return lists(rule, "apiGroups", o.resource.GroupVersionResource.Group) && lists(rule, "resources", o.resource.Name)
		}) && selects(ofObject, o.GetLabels())
	})
}

// collectPolicies takes the admission policies that touch the problem's objects, with their bindings.
func (c *collector) collectPolicies(ctx context.Context, namespace map[string]string) {
	bindings := c.listAll(ctx, "validatingadmissionpolicybindings"+admission)
	for _, policy := range c.listAll(ctx, "validatingadmissionpolicies"+admission) {
		if constraints, _, _ := unstructured.NestedMap(policy.Object, "spec", "matchConstraints"); !c.touches(constraints, namespace) {
			continue
		}
		for _, binding := range bindings {
			if name, _, _ := unstructured.NestedString(binding.Object, "spec", "policyName"); name == policy.GetName() {
				c.take(ctx, policy)
				c.take(ctx, binding)
			}
		}
	}
}

// webhooks lists those that touch the problem's objects. One belongs to the operator whose name its configuration has.
func (c *collector) webhooks(ctx context.Context, namespace map[string]string) (found []webhook) {
	operators := c.catalog.Among(c.catalog.Names(), program.Operator)
	for _, configuration := range append(c.listAll(ctx, "mutatingwebhookconfigurations"+admission), c.listAll(ctx, "validatingwebhookconfigurations"+admission)...) {
		at := slices.IndexFunc(operators, func(name string) bool { return strings.Contains(configuration.GetName(), name) })
		for _, item := range asList(configuration.Object["webhooks"]) {
			if fields := item.(map[string]any); c.touches(fields, namespace) {
				found = append(found, webhook{fmt.Sprint(fields["name"]), append([]string{""}, operators...)[at+1], fmt.Sprint(fields["namespaceSelector"])})
			}
		}
	}
	return found
}

// operatorOf returns the operator that serves a custom resource, or "".
func (c *collector) operatorOf(kind *resource) string {
	for _, name := range c.catalog.Names() {
		if slices.ContainsFunc(c.catalog[name].APIGroups, func(group string) bool { return strings.HasSuffix("."+kind.GroupVersionResource.Group, "."+group) }) {
			return name
		}
	}
	return ""
}

// operators lists those that serve the problem's objects, that have a webhook for them, or whose containers are in its pods.
func (c *collector) operators(webhooks []webhook) (names []string) {
	for _, hook := range webhooks {
		names = append(names, hook.operator)
	}
	for _, o := range slices.Concat(c.family, c.needed) {
		names = append(names, c.operatorOf(o.resource))
		spec := workload.PodSpec(o.Object)
		containers := append(namesIn(spec["containers"]), namesIn(spec["initContainers"])...)
		for name, definition := range c.catalog {
			if definition.Role == program.Operator && slices.ContainsFunc(definition.Assumptions, func(added program.Assumption) bool { return slices.Contains(containers, added.Container) }) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}

// nearest returns the release nearest to one that is cached or can be downloaded. If there is none, the release itself has to be compiled.
func nearest(ctx context.Context, environment plan.Environment, definition *program.Definition, wanted version.Version) version.Version {
	store := environment.StoreFor(definition)
	if store.Offers(ctx, artifacts.Request{Program: definition.Name, Version: wanted}, false) != nil {
		if release, found := store.Nearest(ctx, definition.Name, wanted, false, func(version.Version) bool { return true }); found {
			return release
		}
	}
	return wanted
}
