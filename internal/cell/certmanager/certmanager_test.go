package certmanager

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const groupPath = "/apis/cert-manager.io/v1/"

// store is an API server that returns at each path what was last written there.
type store struct{ sync.Map }

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		body, _ := io.ReadAll(r.Body)
		s.Store(r.URL.Path, string(body))
	}
	if s.at(r.URL.Path) == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, s.at(r.URL.Path))
}

func (s *store) at(path string) string {
	value, _ := s.Load(path)
	text, _ := value.(string)
	return text
}

// only makes an object named web, in the namespace a, the only one of its kind.
func (s *store) only(kind, spec string) {
	plural := strings.ToLower(kind) + "s"
	object := `{"apiVersion": "cert-manager.io/v1", "kind": "` + kind + `", "metadata": {"namespace": "a", "name": "web"}, "spec": ` + spec + `}`
	s.Store(groupPath+"namespaces/a/"+plural+"/web", object)
	s.Store(groupPath+plural, `{"kind": "List", "items": [`+object+`]}`)
}

func TestACertificateIsIssuedOnceAndInjected(t *testing.T) {
	const (
		secretPath  = "/api/v1/namespaces/a/secrets/tls"
		statusPath  = groupPath + "namespaces/a/certificates/web/status"
		webhookPath = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/hook"
	)
	g, api := gomega.NewWithT(t), &store{}
	server := httptest.NewServer(api)
	defer server.Close()
	config := &rest.Config{Host: server.URL, QPS: -1}
	m := Manager{typed: kubernetes.NewForConfigOrDie(config), untyped: dynamic.NewForConfigOrDie(config), injected: map[types.UID]string{}}
	api.Store(groupPath+"clusterissuers", `{"kind": "List", "items": []}`)
	api.only("Certificate", `{"secretName": "tls", "dnsNames": ["web"], "privateKey": {"algorithm": "ECDSA"}, "issuerRef": {"name": "web"}}`)

	api.only("Issuer", `{}`)
	g.Expect(m.issueAll(t.Context())).To(gomega.MatchError(gomega.ContainSubstring("only selfSigned and ca issuers")))
	g.Expect(api.at(statusPath)).To(gomega.ContainSubstring(`"status":"False"`))
	g.Expect(api.at(secretPath)).To(gomega.BeEmpty())

	api.only("Issuer", `{"selfSigned": {}}`)
	g.Expect(m.issueAll(t.Context())).To(gomega.Succeed())
	g.Expect(api.at(statusPath)).To(gomega.ContainSubstring(`"status":"True"`))
	issued := api.at(secretPath)
	g.Expect(issued).To(gomega.ContainSubstring("kubernetes.io/tls"))
	g.Expect(m.issueAll(t.Context())).To(gomega.Succeed())
	g.Expect(api.at(secretPath)).To(gomega.Equal(issued))

	api.Store(webhookPath, `{"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "hook"},
		"webhooks": [{"clientConfig": {"service": {"name": "web"}}}]}`)
	webhooks := schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"}
	g.Expect(m.inject(t.Context(), webhooks, &metav1.ObjectMeta{Name: "hook", Annotations: map[string]string{fromCertificate: "a/web"}})).To(gomega.Succeed())
	secret, err := m.typed.CoreV1().Secrets("a").Get(t.Context(), "tls", metav1.GetOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(api.at(webhookPath)).To(gomega.ContainSubstring(`"caBundle":"` + base64.StdEncoding.EncodeToString(secret.Data[authorityKey]) + `"`))
}
