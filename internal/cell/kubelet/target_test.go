package kubelet

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestAnAddressLeadsToAServicesPodsOrToOnePod(t *testing.T) {
	g := gomega.NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"items": [{"metadata": {"namespace": "a", "name": "web"},
			"spec": {"clusterIP": "127.96.0.5", "selector": {"app": "web"}, "ports": [{"port": 443, "targetPort": "https"}]}}]}`)
	}))
	defer server.Close()
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	resolve := func(address string) (Target, error) {
		return Resolve(t.Context(), client, netip.MustParseAddrPort(address))
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "https", ContainerPort: 9443}}}}}
	web := map[string]string{"app": "web", "tier": "front"}

	service, err := resolve("127.96.0.5:443")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(portNumber(spec, service.Port)).To(gomega.BeEquivalentTo(9443))
	g.Expect([]bool{service.Picks("a", web), service.Picks("b", web), service.Picks("a", nil)}).To(gomega.Equal([]bool{true, false, false}))
	_, err = resolve("127.96.0.5:80")
	g.Expect(err).To(gomega.MatchError("the Service web has no port 80"))

	one, err := resolve("127.244.0.2:8080")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(fmt.Sprint(one.Pod, " ", portNumber(spec, one.Port), " ", one.Picks("", web))).To(gomega.Equal("127.244.0.2 8080 false"))
}
