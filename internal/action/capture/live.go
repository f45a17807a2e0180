package capture

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file reads the live cluster.

const (
	requestsPerSecond = 50
	requestsAtOnce    = 8
	// notHelmReleases selects the Secrets that are not Helm's records, which are large and which nothing refers to.
	notHelmReleases = "type!=helm.sh/release.v1"
)

// ignored lists the resources that describe the cluster itself or its traffic, and that no user's object needs.
var ignored = strings.Fields(`events endpoints endpointslices leases namespaces nodes persistentvolumes volumeattachments csinodes csidrivers
	csistoragecapacities customresourcedefinitions apiservices certificatesigningrequests clusterrolebindings flowschemas
	prioritylevelconfigurations ipaddresses servicecidrs resourceslices mutatingwebhookconfigurations validatingwebhookconfigurations
	validatingadmissionpolicies validatingadmissionpolicybindings`)

var errBudget = errors.New("the budget of requests is used up; raise --max-requests")

// resource is a kind that the live cluster serves.
type resource struct {
	schema.GroupVersionResource
	metav1.APIResource
}

// plural is the name that timelines and conditions use, such as deployments.apps.
func (r *resource) plural() string { return r.GroupResource().String() }

// isCustom reports whether the resource is not one of Kubernetes' own.
func (r *resource) isCustom() bool {
	group := r.GroupVersionResource.Group
	return !scheme.Scheme.IsGroupRegistered(group) && group != "apiextensions.k8s.io" && group != "apiregistration.k8s.io"
}

// isCalled reports whether kubectl would take this word for the resource.
func (r *resource) isCalled(word string) bool {
	name, group, hasGroup := strings.Cut(strings.ToLower(word), ".")
	return slices.Contains(append([]string{r.Name, strings.ToLower(r.Kind)}, r.ShortNames...), name) && (!hasGroup || group == r.GroupVersionResource.Group)
}

// object is an object of the live cluster.
type object struct {
	*unstructured.Unstructured
	resource *resource
}

func (o object) String() string { return o.resource.Kind + " " + o.GetName() }

func (o object) key() timeline.Key {
	return timeline.Key{Resource: o.resource.plural(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// readOnly lets only GET requests through, and only so many.
type readOnly struct {
	next http.RoundTripper
	left *atomic.Int64
}

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, fmt.Errorf("capture only reads, and so sends no %s", request.Method)
	}
	if r.left.Add(-1) < 0 {
		return nil, errBudget
	}
	return r.next.RoundTrip(request)
}

// cluster is the live cluster.
type cluster struct {
	typed     kubernetes.Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	resources []*resource

	mu sync.Mutex
	// unread maps each reason to what could not be read for it.
	unread map[string][]string
}

// connect finds out what the cluster serves.
func connect(config *rest.Config, maxRequests int) (*cluster, error) {
	left := new(atomic.Int64)
	left.Store(int64(maxRequests))
	config = rest.CopyConfig(config)
	config.UserAgent, config.WarningHandler = "kuberepro-capture", rest.NoWarnings{}
	config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestsPerSecond)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next, left} })
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &cluster{typed: typed, dynamic: dynamic.NewForConfigOrDie(config), metadata: metadata.NewForConfigOrDie(config), unread: map[string][]string{}}
	lists, err := typed.Discovery().ServerPreferredResources()
	if len(lists) == 0 {
		return nil, fmt.Errorf("%s does not say what it serves: %w", config.Host, err)
	}
	c.noteUnread("some API groups", err)
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, lists) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // FilteredBy keeps what discovery has parsed.
		for _, served := range list.APIResources {
			c.resources = append(c.resources, &resource{version.WithResource(served.Name), served})
		}
	}
	slices.SortFunc(c.resources, func(a, b *resource) int { return strings.Compare(a.plural(), b.plural()) })
	return c, nil
}

// noteUnread records a failure to read, and reports whether err is one.
func (c *cluster) noteUnread(what string, err error) bool {
	if err == nil {
		return false
	}
	reason := err.Error()
	if status, is := errors.AsType[interface {
		error
		Status() metav1.Status
	}](err); is {
		reason = http.StatusText(int(status.Status().Code))
	} else if errors.Is(err, errBudget) {
		reason = errBudget.Error()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unread[reason] = append(c.unread[reason], what)
	return true
}

// eachResource calls read, a few at a time, for each resource that is in namespaces, or with "" for each that is not.
func (c *cluster) eachResource(namespace string, read func(*resource)) {
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for _, r := range c.resources {
		if r.Namespaced == (namespace != "") && (r.isCustom() || !slices.Contains(ignored, r.Name)) {
			group.Go(func() error { read(r); return nil })
		}
	}
	_ = group.Wait() // None returns an error.
}

func (r *resource) listOptions() metav1.ListOptions {
	if r.plural() == "secrets" {
		return metav1.ListOptions{FieldSelector: notHelmReleases}
	}
	return metav1.ListOptions{}
}

// list reads a resource page by page. It returns the version from which to watch it, or "" if it could not be read.
func (c *cluster) list(ctx context.Context, r *resource, namespace string) (objects []object, version string) {
	err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := c.dynamic.Resource(r.GroupVersionResource).Namespace(namespace).List(ctx, options)
		if err == nil {
			version = page.GetResourceVersion()
		}
		return page, err
	}).EachListItem(ctx, r.listOptions(), func(item runtime.Object) error {
		objects = append(objects, object{item.(*unstructured.Unstructured), r})
		return nil
	})
	if c.noteUnread(r.plural(), err) {
		return nil, ""
	}
	return objects, version
}

// listAll lists a resource that is in no namespace. It gives nothing if the cluster is too old to serve it.
func (c *cluster) listAll(ctx context.Context, plural string) (objects []object) {
	if at := slices.IndexFunc(c.resources, func(r *resource) bool { return r.plural() == plural }); at >= 0 {
		objects, _ = c.list(ctx, c.resources[at], "")
	}
	return objects
}

// names lists only the metadata of the objects in a namespace, or with "" of those in none.
func (c *cluster) names(ctx context.Context, namespace string) (objects []object) {
	var mu sync.Mutex
	c.eachResource(namespace, func(r *resource) {
		err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return c.metadata.Resource(r.GroupVersionResource).Namespace(namespace).List(ctx, options)
		}).EachListItem(ctx, r.listOptions(), func(item runtime.Object) error {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(item)
			mu.Lock()
			defer mu.Unlock()
			objects = append(objects, object{&unstructured.Unstructured{Object: fields}, r})
			return err
		})
		c.noteUnread(strings.TrimSuffix(r.plural()+" in "+namespace, " in "), err)
	})
	return objects
}

// get reads the whole of an object that names has listed.
func (c *cluster) get(ctx context.Context, o object) (_ object, ok bool) {
	whole, err := c.dynamic.Resource(o.resource.GroupVersionResource).Namespace(o.GetNamespace()).Get(ctx, o.GetName(), metav1.GetOptions{})
	return object{whole, o.resource}, !c.noteUnread(o.String(), err)
}
