package certmanager

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	strictjson "sigs.k8s.io/json"
)

const (
	// clusterNamespace is where cert-manager looks for the Secret of a ClusterIssuer.
	clusterNamespace = "cert-manager"
	authorityKey     = "ca.crt"
	// specAnnotation holds a hash of what a Secret was issued for.
	specAnnotation = "kuberepro/issued-for"
)

// certificateSpec holds the fields that the stand-in acts on.
type certificateSpec struct {
	SecretName     string `json:"secretName"`
	SecretTemplate struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"secretTemplate"`
	CommonName string `json:"commonName"`
	Subject    struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
	} `json:"subject"`
	DNSNames    []string        `json:"dnsNames"`
	IPAddresses []net.IP        `json:"ipAddresses"`
	URIs        []string        `json:"uris"`
	Duration    metav1.Duration `json:"duration"`
	IsCA        bool            `json:"isCA"`
	Usages      []string        `json:"usages"`
	PrivateKey  struct {
		Algorithm string `json:"algorithm"`
		Encoding  string `json:"encoding"`
		Size      int    `json:"size"`
	} `json:"privateKey"`
	IssuerRef struct {
		Group string `json:"group"`
		Kind  string `json:"kind"`
		Name  string `json:"name"`
	} `json:"issuerRef"`
}

type issuerSpec struct {
	SelfSigned *struct{} `json:"selfSigned"`
	CA         *struct {
		SecretName string `json:"secretName"`
	} `json:"ca"`
}

// readSpec decodes an object's spec, and names each other field of it as a stand-in.
func (m *Manager) readSpec(object *unstructured.Unstructured, spec any) error {
	encoded, _ := json.Marshal(object.Object["spec"]) // It was decoded from JSON.
	unknown, err := strictjson.UnmarshalStrict(encoded, spec, strictjson.DisallowUnknownFields)
	for _, problem := range unknown {
		var field strictjson.FieldError
		if errors.As(problem, &field) {
			m.standIn(fmt.Sprintf("the %s %s without its %s", object.GetKind(), object.GetName(), field.FieldPath()))
		}
	}
	return err
}

func (m *Manager) issueAll(ctx context.Context) error {
	var failures []error
	for _, resource := range []schema.GroupVersionResource{issuers, clusterIssuers, certificates} {
		list, err := m.untyped.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, object := range list.Items {
			if resource == certificates {
				err = m.issue(ctx, &object)
			} else {
				_, err = m.authorityOf(ctx, &object)
			}
			if err := cmp.Or(m.setReady(ctx, resource, &object, err), err); err != nil {
				failures = append(failures, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err))
			}
		}
	}
	return errors.Join(failures...)
}

// authorityOf returns the Secret with which an issuer signs, or nil if each certificate signs itself.
func (m *Manager) authorityOf(ctx context.Context, issuer *unstructured.Unstructured) (*corev1.Secret, error) {
	var spec issuerSpec
	switch err := m.readSpec(issuer, &spec); {
	case err != nil || spec.SelfSigned != nil:
		return nil, err
	case spec.CA == nil:
		return nil, errors.New("the stand-in for cert-manager has only selfSigned and ca issuers")
	}
	return m.typed.CoreV1().Secrets(cmp.Or(issuer.GetNamespace(), clusterNamespace)).Get(ctx, spec.CA.SecretName, metav1.GetOptions{})
}

func (m *Manager) issue(ctx context.Context, certificate *unstructured.Unstructured) error {
	var spec certificateSpec
	if err := m.readSpec(certificate, &spec); err != nil {
		return err
	}
	if group := cmp.Or(spec.IssuerRef.Group, Group); group != Group {
		return fmt.Errorf("the stand-in for cert-manager has no issuers of the group %s", group)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, spec)))
	store := m.typed.CoreV1().Secrets(certificate.GetNamespace())
	if held, err := store.Get(ctx, spec.SecretName, metav1.GetOptions{}); err == nil && held.Annotations[specAnnotation] == hash && len(held.Data[corev1.TLSCertKey]) > 0 {
		return nil
	}
	from := m.untyped.Resource(issuers).Namespace(certificate.GetNamespace())
	if spec.IssuerRef.Kind == "ClusterIssuer" {
		from = m.untyped.Resource(clusterIssuers)
	}
	issuer, err := from.Get(ctx, spec.IssuerRef.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	authority, err := m.authorityOf(ctx, issuer)
	if err != nil {
		return err
	}
	data, err := sign(spec, authority)
	if err != nil {
		return err
	}
	secret := coreapply.Secret(spec.SecretName, certificate.GetNamespace()).WithData(data).
		WithLabels(spec.SecretTemplate.Labels).WithAnnotations(spec.SecretTemplate.Annotations).
		WithAnnotations(map[string]string{specAnnotation: hash, Group + "/certificate-name": certificate.GetName()})
	// The type of a Secret that is there already cannot change.
	if _, err := store.Get(ctx, spec.SecretName, metav1.GetOptions{}); err != nil {
		secret.WithType(corev1.SecretTypeTLS)
	}
	_, err = store.Apply(ctx, secret, metav1.ApplyOptions{FieldManager: user, Force: true})
	return err
}
