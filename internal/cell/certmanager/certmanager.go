// Package certmanager stands in for cert-manager: it issues Certificates, and injects their authorities.
package certmanager

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
)

// StandIn is how results name this stand-in.
const StandIn = "cert-manager is played by the harness"

// Group is cert-manager's API group.
const Group = "cert-manager.io"

const (
	user = "cert-manager-stand-in"
	// retryTime is how long it waits after a failure.
	retryTime = 250 * time.Millisecond
)

func resourceOf(plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: Group, Version: "v1", Resource: plural}
}

var (
	issuers        = resourceOf("issuers")
	clusterIssuers = resourceOf("clusterissuers")
	certificates   = resourceOf("certificates")
	secrets        = corev1.SchemeGroupVersion.WithResource("secrets")
)

// IsNeededBy reports whether an object is one of cert-manager's, or asks for an injection.
func IsNeededBy(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == Group || wantsInjection(object)
}

// CRDs define the kinds that it serves. Their schemas accept any field.
func CRDs() (crds []*unstructured.Unstructured) {
	const format = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%[2]s.%[1]s"},
		"spec": {"group": %[1]q, "names": {"plural": %[2]q, "kind": %[3]q}, "scope": %[4]q, "versions": [{"name": "v1", "served": true, "storage": true,
		"subresources": {"status": {}}, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`
	for kind, scope := range map[string]string{"Issuer": "Namespaced", "ClusterIssuer": "Cluster", "Certificate": "Namespaced"} {
		crd := &unstructured.Unstructured{}
		_ = crd.UnmarshalJSON(fmt.Appendf(nil, format, Group, strings.ToLower(kind)+"s", kind, scope)) // A test creates them.
		crds = append(crds, crd)
	}
	return crds
}

// Manager issues certificates and injects CAs until it is stopped.
type Manager struct {
	typed   kubernetes.Interface
	untyped dynamic.Interface
	// standIn is told of each field that it does not act on.
	standIn     func(name string)
	apiServerCA []byte
	// watched holds the metadata of every object that it may have to act on.
	watched metadatainformer.SharedInformerFactory
	changed chan struct{}
	// injected holds the version of each object, and the authority, at which it was found right.
	injected  map[types.UID]string
	lastError atomic.Pointer[error]
	stop      context.CancelFunc
	working   sync.WaitGroup
}

// Start starts the stand-in. Its CRDs must be served already, and standIn must be safe for concurrent use.
func Start(config *rest.Config, standIn func(name string)) (*Manager, error) {
	config = kube.As(config, user)
	typed, badTyped := kubernetes.NewForConfig(config)
	untyped, badUntyped := dynamic.NewForConfig(config)
	partial, badPartial := metadata.NewForConfig(config)
	if err := errors.Join(badTyped, badUntyped, badPartial, rest.LoadTLSFiles(config)); err != nil {
		return nil, err
	}
	m := &Manager{
		typed: typed, untyped: untyped, standIn: standIn, apiServerCA: config.CAData,
		watched: metadatainformer.NewSharedInformerFactory(partial, 0), changed: make(chan struct{}, 1), injected: map[types.UID]string{},
	}
	changed := func(any) { m.requeue() }
	for _, resource := range append([]schema.GroupVersionResource{issuers, clusterIssuers, certificates, secrets}, kube.Callers...) {
		// Only a stopped informer refuses a handler.
		_, _ = m.watched.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, _ any) { m.requeue() }, DeleteFunc: changed})
	}
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	m.watched.Start(ctx.Done())
	m.working.Go(func() { m.reconcileLoop(ctx) })
	return m, nil
}

// Stop stops the stand-in, and waits for it to end.
func (m *Manager) Stop() {
	m.stop()
	m.working.Wait()
	m.watched.Shutdown()
}

// Trouble returns the errors of the last reconciliation, or nil.
func (m *Manager) Trouble() error { return ptr.Deref(m.lastError.Load(), nil) }

func (m *Manager) requeue() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

func (m *Manager) reconcileLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.changed:
		}
		err := errors.Join(m.issueAll(ctx), m.injectAll(ctx))
		m.lastError.Store(&err)
		if err != nil {
			time.AfterFunc(retryTime, m.requeue)
		}
	}
}

func (m *Manager) setReady(ctx context.Context, resource schema.GroupVersionResource, object *unstructured.Unstructured, failure error) error {
	condition := map[string]any{"type": "Ready", "status": "True", "reason": "Ready", "observedGeneration": object.GetGeneration()}
	if failure != nil {
		condition["status"] = "False"
		condition["reason"] = "Failed"
		condition["message"] = failure.Error()
	}
	status := map[string]any{"conditions": []any{condition}}
	if reflect.DeepEqual(object.Object["status"], status) {
		return nil
	}
	object.Object["status"] = status
	_, err := m.untyped.Resource(resource).Namespace(object.GetNamespace()).UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}
