package artifacts

import (
	"testing"

	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestASeriesOfHelmOrKubectlComesFromItsOfficialSite(t *testing.T) {
	upstreamtest.Today(t)
	for _, c := range []struct{ axis, series, want string }{{"helm", "3.18", "3.18.5"}, {"helm", "4", "4.2.0"}, {"kubectl", "1.33", "1.33.13"}} {
		if got := getWhole(t, c.axis, c.series).Version; got != c.want {
			t.Errorf("%s %s is %s", c.axis, c.series, got)
		}
	}
}
