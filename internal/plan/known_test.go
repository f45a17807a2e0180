package plan

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestACellSaysWhatIsKnownOfItsVariant(t *testing.T) {
	g := gomega.NewWithT(t)
	p, err := New(t.Context(), Selection{Scenarios: []string{"redis-loadbalancer-stall"}, Profile: "packages", Backend: "embedded"})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	known := map[string][]string{}
	for _, cell := range p.Cells {
		known[cell.Variant] = cell.Known
	}
	g.Expect(known).To(gomega.And(
		gomega.HaveKeyWithValue("loadbalancer", []string{"reproduced on kubeblocks >=0.9.0 <0.9.3", "absent on kubeblocks >=0.9.3"}),
		gomega.HaveKeyWithValue("fix-reverted", []string{"reproduced on every version"}),
		gomega.HaveKeyWithValue("control", gomega.BeEmpty()),
	))
}
