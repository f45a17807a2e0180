package operator

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
)

// proxyDelay lets kube-proxy, which writes its rules once a second, catch up with a pod that has become ready.
const proxyDelay = 1500 * time.Millisecond

// awaitInjector waits until the webhook that the definition names has its certificate.
func (o *operator) awaitInjector(ctx context.Context) error {
	if o.Definition.Webhook == "" {
		return nil
	}
	return o.await(ctx, o.name()+" to put its certificate in its webhook", func(ctx context.Context) error {
		configuration, err := o.Client.Typed.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, o.Definition.Webhook, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, webhook := range configuration.Webhooks {
			if len(webhook.ClientConfig.CABundle) == 0 {
				return fmt.Errorf("%s has no caBundle", webhook.Name)
			}
		}
		return nil
	})
}

// call is a webhook or an APIService: one way in which the API server reaches an operator.
type call struct {
	admissionv1.WebhookClientConfig
	InsecureSkipTLSVerify bool
	of                    *unstructured.Unstructured
}

// awaitWebhooks returns once the operator's webhooks and APIServices answer, which may be well after its readiness probe does.
// A mesh has a check of its own.
func (o *operator) awaitWebhooks(ctx context.Context) error {
	if o.Definition.Mesh {
		return nil
	}
	var calls []call
	err := o.await(ctx, "the webhooks of "+o.name()+" to answer", func(ctx context.Context) (err error) {
		calls, err = o.calls(ctx)
		for _, c := range calls {
			if err == nil && !o.crashed.Load() {
				err = o.try(ctx, c)
			}
		}
		return err
	})
	if err != nil || len(calls) == 0 {
		return err
	}
	if o.in.Containers != nil {
		time.Sleep(proxyDelay)
	}
	o.Client.Rediscover()
	return o.in.Servers.Exposed()
}

// calls lists those that lead to the operator's namespaces. It reads the cluster, since some operators register their webhooks themselves.
func (o *operator) calls(ctx context.Context) (calls []call, _ error) {
	var objects []*unstructured.Unstructured
	for _, name := range o.Converted {
		crd, err := o.Client.Dynamic.Resource(kube.CRDs).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		objects = append(objects, crd)
	}
	for _, resource := range []schema.GroupVersionResource{kube.Mutating, kube.Validating, kube.APIServices} {
		list, err := o.Client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	for _, object := range objects {
		for _, fields := range kube.Calls(object) {
			c := call{of: object}
			encoded, _ := json.Marshal(fields) // They came from the API server.
			_ = json.Unmarshal(encoded, &c)
			if c.Service != nil && slices.ContainsFunc(o.Workloads, func(w *install.Workload) bool { return w.Namespace == c.Service.Namespace }) {
				calls = append(calls, c)
			}
		}
	}
	return calls, nil
}

// try checks that a call would get through. It sends no request to a webhook, whose complaint would be in the operator's log.
func (o *operator) try(ctx context.Context, c call) error {
	err := o.reach(ctx, c)
	if err == nil && c.of.GetKind() == "APIService" {
		err = availability(c.of)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", c.of.GetKind(), c.of.GetName(), err)
	}
	return nil
}

func (o *operator) reach(ctx context.Context, c call) error {
	services := o.Client.Typed.CoreV1().Services(c.Service.Namespace)
	service, err := services.Get(ctx, c.Service.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	port := ptr.Deref(c.Service.Port, 443)
	target, err := kubelet.Behind(service, port)
	own := slices.ContainsFunc(o.Workloads, func(w *install.Workload) bool { return target.Picks(w.Namespace, w.Labels) })
	switch {
	case err != nil:
		return err
	case !own && o.in.Containers != nil:
		return nil // Its pod has an image of its own.
	case len(c.CABundle) == 0 && !c.InsecureSkipTLSVerify:
		return errors.New("it has no caBundle")
	case o.in.Containers != nil:
		return o.askThroughProxy(ctx, service, port)
	}
	connection, err := o.in.routes.dial(ctx, target)
	if err != nil && !own {
		return fmt.Errorf("the Service %s leads to no Deployment that runs; name that under deployments in the definition", service.Name)
	} else if err != nil {
		return err
	}
	return shakeHands(ctx, connection, c)
}

// askThroughProxy has the API server connect to a Service. Any answer will do, except the API server's own that it got none.
func (o *operator) askThroughProxy(ctx context.Context, service *corev1.Service, port int32) error {
	_, err := o.Client.Typed.CoreV1().Services(service.Namespace).ProxyGet("https", service.Name, fmt.Sprint(port), "/", nil).DoRaw(ctx)
	if answer, is := errors.AsType[*apierrors.StatusError](err); is && answer.Status().Code < http.StatusInternalServerError {
		return nil
	}
	return err
}

// shakeHands makes a TLS handshake, and checks the certificate only afterwards, since a server logs a handshake that is broken off.
func shakeHands(ctx context.Context, connection net.Conn, c call) error {
	name := c.Service.Name + "." + c.Service.Namespace + ".svc"
	secure := tls.Client(connection, &tls.Config{ServerName: name, InsecureSkipVerify: true})
	defer func() { _ = secure.Close() }()
	if err := secure.HandshakeContext(ctx); err != nil || c.InsecureSkipTLSVerify {
		return err
	}
	options := x509.VerifyOptions{DNSName: name, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(c.CABundle)
	chain := secure.ConnectionState().PeerCertificates
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}

func availability(apiService *unstructured.Unstructured) error {
	conditions, _, _ := unstructured.NestedSlice(apiService.Object, "status", "conditions")
	for _, condition := range conditions {
		if fields, _ := condition.(map[string]any); fields["type"] == "Available" && fields["status"] != "True" {
			return fmt.Errorf("it is not available: %s", fields["message"])
		}
	}
	if len(conditions) == 0 {
		return errors.New("it is not available")
	}
	return nil
}
