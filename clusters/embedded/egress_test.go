package embedded

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/clusters"
)

func TestTheAPIServerReachesThisMachineOnlyWhenItIsNotConfined(t *testing.T) {
	g := gomega.NewWithT(t)
	webhook := httptest.NewServer(nil)
	defer webhook.Close()
	byAddress := webhook.Listener.Addr().String()
	byName := strings.Replace(byAddress, "127.0.0.1", "localhost", 1)
	var failures []error
	c := &cluster{spec: clusters.Spec{OnFailure: func(err error) { failures = append(failures, err) }}}

	connection, err := c.dialCluster(t.Context(), byName)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(connection.Close()).To(gomega.Succeed())
	g.Expect(c.dialCluster(t.Context(), byAddress)).Error().To(gomega.MatchError("nothing runs at " + byAddress))
	g.Expect(failures).To(gomega.BeEmpty())

	c.spec.Confined = true
	g.Expect(c.dialCluster(t.Context(), byName)).Error().To(gomega.HaveOccurred())
	g.Expect(c.dialURL(t.Context(), byAddress, "")).Error().To(gomega.HaveOccurred())
	g.Expect(failures).To(gomega.HaveExactElements(gomega.MatchError(gomega.ContainSubstring(byName)), gomega.MatchError(gomega.ContainSubstring(byAddress))))
}
