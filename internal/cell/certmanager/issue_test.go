package certmanager

import (
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"
)

func TestACertificateIsValidUnderTheAuthorityBesideIt(t *testing.T) {
	g := gomega.NewWithT(t)
	root, err := sign(certificateSpec{IsCA: true, CommonName: "root"}, nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for _, authority := range []*corev1.Secret{nil, {Data: root}} {
		for _, algorithm := range []string{"", "ECDSA", "Ed25519"} {
			spec := certificateSpec{DNSNames: []string{"a.b.svc"}}
			spec.PrivateKey.Algorithm = algorithm
			data, err := sign(spec, authority)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			pair, err := tls.X509KeyPair(data["tls.crt"], data["tls.key"])
			g.Expect(err).NotTo(gomega.HaveOccurred())
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(data["ca.crt"])
			g.Expect(pair.Leaf.Verify(x509.VerifyOptions{DNSName: "a.b.svc", Roots: roots})).NotTo(gomega.BeEmpty())
			g.Expect(pair.Leaf.VerifyHostname("other.b.svc")).NotTo(gomega.Succeed())
		}
	}
}

func TestUnderAnIntermediateTheAuthorityIsTheRoot(t *testing.T) {
	g := gomega.NewWithT(t)
	var authority *corev1.Secret
	for _, test := range []struct{ name, chain string }{{"root", "[root]"}, {"intermediate", "[intermediate]"}, {"leaf", "[leaf intermediate]"}} {
		spec := certificateSpec{IsCA: test.name != "leaf", CommonName: test.name}
		spec.PrivateKey.Algorithm = "ECDSA"
		data, err := sign(spec, authority)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(commonNames(t, data["tls.crt"])).To(gomega.Equal(test.chain))
		g.Expect(commonNames(t, data["ca.crt"])).To(gomega.Equal("[root]"))
		authority = &corev1.Secret{Data: data}
	}
}

func commonNames(t *testing.T, encoded []byte) string {
	t.Helper()
	chain, err := cert.ParseCertsPEM(encoded)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, certificate := range chain {
		names = append(names, certificate.Subject.CommonName)
	}
	return fmt.Sprint(names)
}

func certificateWith(t *testing.T, spec string) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte("{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: "+spec+"}"), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestEachFieldOfACertificateIsPlayedOrNamed(t *testing.T) {
	g := gomega.NewWithT(t)
	var named []string
	m := Manager{standIn: func(name string) { named = append(named, name) }}
	var spec certificateSpec
	g.Expect(m.readSpec(certificateWith(t, `{usages: [client auth, digital signature], uris: ["spiffe://a/b"], duration: 2h,
  privateKey: {algorithm: ECDSA, size: 384, rotationPolicy: Always}, keystores: {jks: {create: true}}}`), &spec)).To(gomega.Succeed())
	g.Expect(named).To(gomega.ConsistOf("the Certificate web without its keystores", "the Certificate web without its privateKey.rotationPolicy"))

	data, err := sign(spec, nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	pair, err := tls.X509KeyPair(data["tls.crt"], data["tls.key"])
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(pair.Leaf.KeyUsage).To(gomega.Equal(x509.KeyUsageDigitalSignature))
	g.Expect(pair.Leaf.ExtKeyUsage).To(gomega.ConsistOf(x509.ExtKeyUsageClientAuth))
	g.Expect(fmt.Sprint(pair.Leaf.URIs)).To(gomega.Equal("[spiffe://a/b]"))
	g.Expect(pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore).Round(time.Hour)).To(gomega.Equal(2 * time.Hour))
	g.Expect(pair.PrivateKey.(*ecdsa.PrivateKey).Params().BitSize).To(gomega.Equal(384))

	spec.PrivateKey.Size = 2048
	g.Expect(sign(spec, nil)).Error().To(gomega.MatchError("cert-manager makes no ECDSA key of size 2048"))
	g.Expect(m.issue(t.Context(), certificateWith(t, "{issuerRef: {group: example.com, name: own}}"))).To(gomega.MatchError(gomega.ContainSubstring("group example.com")))
}

func TestASecretIsInjectedOnlyIfItAllowsThat(t *testing.T) {
	g := gomega.NewWithT(t)
	secrets := http.NewServeMux()
	secrets.HandleFunc("/api/v1/namespaces/a/secrets/{allows}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"metadata": {"annotations": {%q: %q}}, "data": {"ca.crt": "b3du"}}`, allowInjection, r.PathValue("allows"))
	})
	server := httptest.NewServer(secrets)
	defer server.Close()
	m := Manager{typed: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), apiServerCA: []byte("cluster")}
	g.Expect(m.authorityFor(t.Context(), map[string]string{fromSecret: "a/true"})).To(gomega.BeEquivalentTo("own"))
	g.Expect(m.authorityFor(t.Context(), map[string]string{fromSecret: "a/false"})).Error().To(gomega.MatchError(gomega.ContainSubstring(allowInjection)))

	object := certificateWith(t, "{}")
	object.SetAnnotations(map[string]string{fromAPIServer: "true"})
	g.Expect(wantsInjection(object)).To(gomega.BeTrue())
	g.Expect(m.authorityFor(t.Context(), object.GetAnnotations())).To(gomega.BeEquivalentTo("cluster"))
}
