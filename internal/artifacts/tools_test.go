package artifacts

import (
	"net/http"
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

func TestOnlyGitHubsAPIGetsTheToken(t *testing.T) {
	services := upstreamtest.Today(t)
	t.Setenv("GITHUB_TOKEN", "hunter2")
	services.Interfere(func(_ http.ResponseWriter, r *http.Request, file string, _ int) bool {
		if _, token, _ := r.BasicAuth(); (token == "hunter2") != (r.Host == "api.github.com") {
			t.Errorf("%s got the token %q", file, token)
		}
		return false
	})
	if getWhole(t, "helm", "4"); services.Requests("api.github.com") == 0 {
		t.Error("the API was not asked")
	}
}
