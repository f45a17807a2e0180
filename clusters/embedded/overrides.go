package embedded

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kuberepro/kuberepro/internal/model/override"
)

// This file keeps kwok from undoing a step. A stage's selector cannot do that, since kwok
// plays a delayed stage even if the object has stopped matching, so its requests are checked.

const (
	leases     = "leases.coordination.k8s.io"
	nodeLeases = "/apis/coordination.k8s.io/v1/namespaces/" + corev1.NamespaceNodeLease + "/leases"
)

// A step that sets one of these has taken the pod's life over, and no part of a stage fits any more.
var podLifeFields = []string{"phase", "containerStatuses", "initContainerStatuses"}

// overrides holds the fields that steps have set.
type overrides struct {
	// mu is held for reading during each of the node's writes.
	mu       sync.RWMutex
	byObject map[override.Object][]override.Override
}

func nodeObject(name string) override.Object { return override.Object{Resource: "nodes", Name: name} }

// Yield tells the simulated node that a step has set some fields of an object, which it then leaves alone.
func (c *cluster) Yield(made override.Override) { c.overrides.add(made) }

func (c *overrides) add(made override.Override) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byObject == nil {
		c.byObject = map[override.Object][]override.Override{}
	}
	if slices.Contains(made.Fields, override.Existence) && made.Resource == "nodes" {
		delete(c.byObject, made.Object) // A later node of that name starts afresh.
	}
	c.byObject[made.Object] = append(c.byObject[made.Object], made)
	if made.Resource == leases && made.Namespace == corev1.NamespaceNodeLease && len(made.Fields) > 0 {
		// A node that has lost its heartbeat must not call itself ready again.
		node := nodeObject(made.Name)
		c.byObject[node] = append(c.byObject[node], override.Override{Fields: []string{override.Ready}})
	}
}

// fields lists the fields that steps have set on an object. With no UID it covers every object of that name. The caller holds mu.
func (c *overrides) fields(object override.Object, uid types.UID) (fields []string) {
	for _, made := range c.byObject[object] {
		if uid == "" || made.UID == "" || made.UID == uid {
			fields = append(fields, made.Fields...)
		}
	}
	return fields
}

// has reports whether a step has overridden any of the fields.
func (c *overrides) has(object override.Object, fields ...string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return overlap(c.fields(object, ""), fields)
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(field string) bool { return slices.Contains(others, field) })
}

// overrideFilter is the simulated node's HTTP transport. It drops the writes that would undo a step.
type overrideFilter struct {
	overrides *overrides
	next      http.RoundTripper
}

func (g overrideFilter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil || request.Method == http.MethodGet {
		return g.next.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err := errors.Join(err, request.Body.Close()); err != nil {
		return nil, err
	}
	g.overrides.mu.RLock()
	defer g.overrides.mu.RUnlock()
	if strings.HasPrefix(request.URL.Path, nodeLeases) {
		err = g.checkLease(body)
	} else if request.Method == http.MethodPatch && path.Base(request.URL.Path) == "status" {
		body, err = g.trimStatus(request, body)
	}
	if err != nil {
		return nil, err
	}
	return g.next.RoundTrip(withBody(request, body))
}

// withBody copies a request. With no body the copy only reads the object, which is the answer to a patch that changes nothing.
func withBody(request *http.Request, body []byte) *http.Request {
	request = request.Clone(request.Context())
	request.ContentLength = int64(len(body))
	if body == nil {
		request.Method, request.Body, request.GetBody = http.MethodGet, nil, nil
		return request
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	return request
}

func (g overrideFilter) checkLease(body []byte) error {
	var lease coordinationv1.Lease
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &lease); err != nil {
		return err
	}
	if len(g.overrides.fields(override.Object{Resource: leases, Namespace: corev1.NamespaceNodeLease, Name: lease.Name}, "")) > 0 {
		return fmt.Errorf("a step has stopped the heartbeat of %s", lease.Name)
	}
	return nil
}

// trimStatus returns what may be sent of a patch, or nil. The scenario's own stages do what it told them to.
func (g overrideFilter) trimStatus(request *http.Request, body []byte) ([]byte, error) {
	var patch struct {
		Metadata map[string]any `json:"metadata,omitempty"`
		Status   map[string]any `json:"status"`
	}
	if builtIn := json.Unmarshal(body, &patch) == nil && patch.Status[builtInMark] == true; !builtIn {
		return body, nil
	}
	delete(patch.Status, builtInMark)
	object := objectAt(request.URL.Path)
	if len(g.overrides.fields(object, "")) > 0 {
		uid, err := g.uid(request)
		if err != nil {
			return nil, err
		}
		overridden := g.overrides.fields(object, uid)
		if slices.Contains(overridden, "podIP") || slices.Contains(overridden, "podIPs") {
			overridden = append(overridden, "podIP", "podIPs") // The API server keeps the two alike.
		}
		override.Trim(patch.Status, overridden)
		if len(patch.Status) == 0 || object.Resource == "pods" && overlap(overridden, podLifeFields) {
			return nil, nil
		}
	}
	return json.Marshal(patch)
}

// objectAt reads the path of a status in the core group, which is all that the built-in stages write.
func objectAt(statusPath string) override.Object {
	parts := strings.Split(strings.TrimPrefix(path.Dir(statusPath), "/api/v1/"), "/")
	if len(parts) == 4 {
		return override.Object{Namespace: parts[1], Resource: parts[2], Name: parts[3]}
	}
	return override.Object{Resource: parts[0], Name: parts[len(parts)-1]}
}

// uid reads the UID of the object that a request patches. It is empty if that is gone.
func (g overrideFilter) uid(request *http.Request) (types.UID, error) {
	read := withBody(request, nil)
	read.Header.Set("Accept", "application/json")
	response, err := g.next.RoundTrip(read)
	if err != nil {
		return "", err
	}
	var object metav1.PartialObjectMetadata
	err = json.NewDecoder(response.Body).Decode(&object)
	return object.UID, errors.Join(err, response.Body.Close())
}
