package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"

	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// publishLimit is how long the API server may take to publish the schema of a new CRD.
const publishLimit = 5 * time.Second

// Description is what the cluster serves under the name of a kind.
type Description struct {
	GVK        schema.GroupVersionKind
	Resource   schema.GroupVersionResource
	Namespaced bool
	// Rivals are the resources of other groups that go by the same name.
	Rivals []string
}

// Resources lists the kinds that the cluster serves now, each with its group and its preferred version.
func (c *Client) Resources() (resources []metav1.APIResource) {
	c.Rediscover()
	lists, _ := c.discovered.ServerPreferredResources() // A group that does not answer is left out.
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, served := range list.APIResources {
			served.Group, served.Version = version.Group, version.Version
			resources = append(resources, served)
		}
	}
	return resources
}

// Describe resolves a kind as Ref does. For one that is not served, it names the nearest.
func (c *Client) Describe(name string) (Description, error) {
	ref, unknown := c.Ref(name, "")
	described := Description{Resource: ref.Resource, Namespaced: ref.Namespace != ""}
	var kinds []string
	for _, served := range c.Resources() {
		kinds = append(kinds, served.Kind)
		resource := schema.GroupResource{Group: served.Group, Resource: served.Name}
		names := append([]string{served.Name, strings.ToLower(served.Kind)}, served.ShortNames...)
		if resource == ref.Resource.GroupResource() {
			described.GVK = ref.Resource.GroupVersion().WithKind(served.Kind)
		} else if slices.Contains(names, strings.ToLower(name)) && resource.Group != "metrics.k8s.io" {
			described.Rivals = append(described.Rivals, resource.String())
		}
	}
	if near := suggest.Slip(name, kinds); unknown != nil && near != "" {
		return described, fmt.Errorf("%w; write %s", unknown, near)
	}
	return described, unknown
}

// Schema gives the fields of a kind as the cluster publishes them. Where it publishes none, as before Kubernetes 1.24,
// they are those of client-go, or nil.
func (c *Client) Schema(ctx context.Context, kind Description) *fields.Type {
	found := fields.BuiltIn(kind.GVK)
	if _, err := c.Typed.Discovery().OpenAPIV3().Paths(); err != nil {
		return found
	}
	published := resolver.ClientDiscoveryResolver{Discovery: c.Typed.Discovery()}
	_ = await.Success(ctx, publishLimit, "a schema", func(context.Context) error {
		resolved, err := published.ResolveSchema(kind.GVK)
		if err == nil {
			found = fields.FromOpenAPI(resolved)
		}
		return err
	})
	return found
}
