package probe

import (
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func TestASamplesSecretIsNotPrintedWholeOrInPart(t *testing.T) {
	samples, err := scenario.ReadManifests("a.yaml", []byte("{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: wombat-harbor-77}}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	c := newCleaner(objectsOf(samples))
	for length := 100; length < 120; length++ {
		if got := c.Text(shorten(strings.Repeat("x", length) + " wombat-harbor-77")); strings.Contains(got, " w") || !strings.HasPrefix(got, "xxx") {
			t.Error(got)
		}
	}
}
