// Package kube reads and writes objects of any kind, named the way scenarios name them.
package kube

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// FieldManager is the name under which the harness writes.
const FieldManager = timeline.FieldManager

// ErrUnknownKind marks a kind that the cluster does not serve.
var ErrUnknownKind = errors.New("the cluster has no kind")

// Client reaches one cluster. Its reads go to the API server, so they are never stale.
type Client struct {
	Config  *rest.Config
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	// Namespace holds the objects that name none.
	Namespace string

	discovered discovery.CachedDiscoveryInterface
	mapper     *restmapper.DeferredDiscoveryRESTMapper
	// shortNames is mapper with kubectl's short names.
	shortNames meta.RESTMapper
}

// Connect reads only the given kubeconfig, never the user's own.
func Connect(kubeconfig, namespace string) (*Client, error) {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return warned{next} })
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	discovered := memory.NewMemCacheClient(typed.Discovery())
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(discovered)
	shortNames := restmapper.NewShortcutExpander(mapper, discovered, nil)
	return &Client{Config: config, Typed: typed, Dynamic: untyped, Namespace: namespace, discovered: discovered, mapper: mapper, shortNames: shortNames}, err
}

// Ref names an object, or with no Name all objects of a kind in a namespace.
type Ref struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

// Ref resolves a kind as kubectl does (Pod, pods, po, deployments.v1.apps, widgets.example.com) and a name (web, other-namespace/web).
func (c *Client) Ref(kind, name string) (Ref, error) {
	mapping, err := c.lookUp(kind, func() (*meta.RESTMapping, error) {
		found, err := c.kindFor(kind)
		if err != nil {
			return nil, err
		}
		return c.mapper.RESTMapping(found.GroupKind(), found.Version)
	})
	if err != nil {
		return Ref{}, err
	}
	namespace, bare, qualified := strings.Cut(name, "/")
	if !qualified {
		namespace, bare = "", name
	}
	return c.place(mapping, namespace, bare), nil
}

// kindFor resolves the name of a kind. It tries short names last, since listing them is slow and they never hide a whole name.
func (c *Client) kindFor(kind string) (found schema.GroupVersionKind, err error) {
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(kind))
	readings := []schema.GroupVersionResource{unversioned.WithVersion("")}
	if versioned != nil {
		readings = []schema.GroupVersionResource{*versioned, readings[0]}
	}
	for _, mapper := range []meta.RESTMapper{c.mapper, c.shortNames} {
		for _, reading := range readings {
			found, err = mapper.KindFor(reading)
			if !meta.IsNoMatchError(err) {
				return found, err
			}
		}
	}
	return found, err
}

// RefOf names an object in the API version in which it is written.
func (c *Client) RefOf(object *unstructured.Unstructured) (Ref, error) {
	kind := object.GroupVersionKind()
	mapping, err := c.lookUp(kind.Kind+" in "+object.GetAPIVersion(), func() (*meta.RESTMapping, error) {
		return c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	})
	if err != nil {
		return Ref{}, err
	}
	return c.place(mapping, object.GetNamespace(), object.GetName()), nil
}

// Rediscover forgets the kinds, whose versions an upgrade may have changed.
func (c *Client) Rediscover() { c.mapper.Reset() }

// lookUp calls find, and again with fresh discovery after a miss, because CRDs arrive while a cell runs.
func (c *Client) lookUp(kind string, find func() (*meta.RESTMapping, error)) (*meta.RESTMapping, error) {
	mapping, err := find()
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = find()
	}
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("%w %s", ErrUnknownKind, kind)
	}
	return mapping, err
}

func (c *Client) place(mapping *meta.RESTMapping, namespace, name string) Ref {
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	} else if namespace == "" {
		namespace = c.Namespace
	}
	return Ref{Resource: mapping.Resource, Namespace: namespace, Name: name}
}

// At returns the client for a reference's resource and namespace.
func (c *Client) At(ref Ref) dynamic.ResourceInterface {
	return c.Dynamic.Resource(ref.Resource).Namespace(ref.Namespace)
}

// Key is the reference as the timeline has it.
func (r Ref) Key() timeline.Key {
	return timeline.Key{Resource: r.Resource.GroupResource().String(), Namespace: r.Namespace, Name: r.Name}
}

// As returns an administrator's configuration under another name, by which the audit log tells the harness's parts apart.
func As(config *rest.Config, user string) *rest.Config {
	named := rest.CopyConfig(config)
	named.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	named.UserAgent = user
	return named
}
