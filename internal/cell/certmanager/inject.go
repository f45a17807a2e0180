package certmanager

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
)

// These annotations name a Certificate or a Secret, as NAMESPACE/NAME.
const (
	fromCertificate = Group + "/inject-ca-from"
	fromSecret      = Group + "/inject-ca-from-secret"
)

// These annotations count when they are "true". The second is a Secret's consent to fromSecret.
const (
	fromAPIServer  = Group + "/inject-apiserver-ca"
	allowInjection = Group + "/allow-direct-injection"
)

// wantsInjection reports whether an object's annotations ask for a CA.
// One that still holds kustomize's variables does not: such projects do without cert-manager.
func wantsInjection(object metav1.Object) bool {
	source := object.GetAnnotations()[fromCertificate] + object.GetAnnotations()[fromSecret]
	return source != "" && !strings.Contains(source, "CERTIFICATE_NAME") || object.GetAnnotations()[fromAPIServer] == "true"
}

// DropPlaceholder removes the bundle that an injection will replace. A CRD with an invalid one is not served.
func DropPlaceholder(object *unstructured.Unstructured) {
	if wantsInjection(object) {
		for _, call := range kube.Calls(object) {
			delete(call, "caBundle")
		}
	}
}

func (m *Manager) injectAll(ctx context.Context) error {
	var failures []error
	for _, resource := range kube.Callers {
		for _, item := range m.watched.ForResource(resource).Informer().GetStore().List() {
			if object := item.(metav1.Object); wantsInjection(object) {
				if err := m.inject(ctx, resource, object); err != nil {
					failures = append(failures, fmt.Errorf("injecting into %s: %w", object.GetName(), err))
				}
			}
		}
	}
	return errors.Join(failures...)
}

func (m *Manager) inject(ctx context.Context, resource schema.GroupVersionResource, seen metav1.Object) error {
	authority, err := m.authorityFor(ctx, seen.GetAnnotations())
	if err != nil {
		return err
	}
	bundle := base64.StdEncoding.EncodeToString(authority)
	versions := seen.GetResourceVersion() + " " + bundle
	if m.injected[seen.GetUID()] == versions {
		return nil
	}
	object, err := m.untyped.Resource(resource).Get(ctx, seen.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	stale := false
	for _, call := range kube.Calls(object) {
		stale = stale || call["caBundle"] != bundle
		call["caBundle"] = bundle
	}
	if stale {
		_, err = m.untyped.Resource(resource).Update(ctx, object, metav1.UpdateOptions{})
	}
	if err == nil {
		m.injected[seen.GetUID()] = versions
	}
	return err
}

// authorityFor returns the CA that an object's annotations ask for.
func (m *Manager) authorityFor(ctx context.Context, annotations map[string]string) ([]byte, error) {
	source := cmp.Or(annotations[fromSecret], annotations[fromCertificate])
	if source == "" {
		return m.apiServerCA, nil
	}
	namespace, name, _ := strings.Cut(source, "/")
	if annotations[fromSecret] == "" {
		certificate, err := m.untyped.Resource(certificates).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		name, _, _ = unstructured.NestedString(certificate.Object, "spec", "secretName")
	}
	secret, err := m.typed.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case err != nil:
		return nil, err
	case annotations[fromSecret] != "" && secret.Annotations[allowInjection] != "true":
		return nil, fmt.Errorf(`cert-manager injects the Secret %s only if it has the annotation %s: "true"`, name, allowInjection)
	case len(secret.Data[authorityKey]) == 0:
		return nil, fmt.Errorf("the Secret %s has no %s", name, authorityKey)
	}
	return secret.Data[authorityKey], nil
}
