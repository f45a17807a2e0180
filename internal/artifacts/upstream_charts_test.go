package artifacts

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestAddOnsAreThoseOfTheirOwnRelease(t *testing.T) {
	upstreamtest.Today(t)
	for _, release := range []string{"0.9.2", "0.9.4"} {
		entry := getWhole(t, "kubeblocks-addons", release)
		for _, name := range append([]string{"redis-cluster"}, program.BuiltIn()["kubeblocks-addons"].Charts...) {
			content, _ := os.ReadFile(entry.Chart(name) + "/Chart.yaml")
			if !strings.Contains(string(content), "name: "+name+"\n") || !strings.Contains(string(content), "as of "+release) {
				t.Errorf("%s gave %s", entry.Origin, content)
			}
		}
	}
}

func TestAReleaseIsOfferedOnlyWithAllItsFiles(t *testing.T) {
	services := upstreamtest.Today(t)
	services.Delete("/v0.9.1/kubeblocks_crds.yaml")
	services.Delete("/kubeblocks-0.9.2.tgz")
	services.DeleteTag(upstreamtest.DockerHub + "/apecloud/kubeblocks:0.9.3")
	services.DeleteTag(upstreamtest.ApeCloudImages + "/apecloud/kubeblocks:0.9.3")
	services.DeleteTag(upstreamtest.DockerHub + "/apecloud/kubeblocks:0.9.4")
	store := openStore(t)
	for release, gone := range map[string]bool{"0.9.0": true, "0.9.1": true, "0.9.2": true, "0.9.3": true, "0.9.4-beta.15": true, "0.9.4": false} {
		err := store.Offers(t.Context(), Request{Program: "kubeblocks", Version: version.MustParse(release)}, false)
		if IsGone(err) != gone || !gone && err != nil {
			t.Errorf("%s: %v", release, err)
		}
	}
}

func TestWhatHelmTakesIsTakenAndWhatWasCheckedIsRecorded(t *testing.T) {
	services := upstreamtest.Today(t)
	archive := upstreamtest.Chart("base", "1.25.2", "")
	digest := upstreamtest.Digest(archive)
	services.Put(upstreamtest.IstioCharts+"/sub/base.tgz", archive)
	services.Put(upstreamtest.IstioCharts+"/other.tgz", upstreamtest.Chart("base", "1.25.3", ""))
	services.Put(upstreamtest.IstioCharts+"/cut.tgz", archive[:len(archive)/2])
	t.Setenv("KUBEREPRO_MIRROR_ISTIO_CHARTS", "https://"+upstreamtest.IstioCharts)
	for _, test := range []struct{ name, digest, url, checked, failure string }{
		{"bare", digest, "sub/base.tgz", "the index's digest", ""},
		{"prefixed", "sha256:" + digest, "/istio-release/charts/sub/base.tgz", "the index's digest", ""},
		{"missing", "", "sub/base.tgz", "only its name and version, since the index gives no digest", ""},
		{"stale", upstreamtest.Digest(nil), "sub/base.tgz", "only its name and version, since its digest is " + digest[:12], ""},
		{"in a registry", digest, "oci://ghcr.io/istio/release/charts/base:1.25.2", "the registry's digest", ""},
		{"in a registry, with no tag", "", "oci://ghcr.io/istio/release/charts/base", "the registry's digest", ""},
		{"an image", "", "oci://docker.io/istio/pilot:1.25.2", "", "it is not a Helm chart"},
		{"another version", "", "other.tgz", "", "it holds the chart base 1.25.3, and not base 1.25.2"},
		{"damaged", digest, "cut.tgz", "", "it is not a Helm chart"},
		{"deleted", digest, "deleted.tgz", "", "deleted.tgz: 404"},
	} {
		t.Setenv("KUBEREPRO_CACHE", t.TempDir())
		services.List(upstreamtest.IstioCharts, "base", upstreamtest.Listing{Version: "1.25.2", Digest: test.digest, URL: test.url})
		entry, err := get(t, openStore(t), "istio", "1.25.2")
		if test.failure != "" && !strings.Contains(fmt.Sprint(err), test.failure) {
			t.Errorf("%s gave %v", test.name, err)
		}
		if test.failure == "" && !strings.HasPrefix(entry.Checked, "the chart base from https://"+upstreamtest.IstioCharts+": "+test.checked) {
			t.Errorf("%s gave %q, %v", test.name, entry.Checked, err)
		}
	}
	services.Put(upstreamtest.IstioCharts+"/index.yaml", []byte("<html>Sign in</html>"))
	if _, err := get(t, openStore(t), "istio", "1.25.2"); !strings.Contains(fmt.Sprint(err), "index.yaml is not a Helm index") || IsGone(err) {
		t.Errorf("a page in place of the index gave %v", err)
	}
}

func TestAPageIsNotTakenForTheCRDs(t *testing.T) {
	services := upstreamtest.Today(t)
	for _, page := range []string{"<html><body>Please sign in</body></html>", "", "message: Not Found", "kind: A\n---\napiVersion: v"} {
		t.Setenv("KUBEREPRO_CACHE", t.TempDir())
		services.Put(upstreamtest.GitHubAssets+"/apecloud/kubeblocks/releases/download/v1.0.2/kubeblocks_crds.yaml", []byte(page))
		content, _ := os.ReadFile(getWhole(t, "kubeblocks", "1.0.2").CRDs() + "/crds.yaml")
		if !strings.Contains(string(content), "CustomResourceDefinition") {
			t.Errorf("the cache holds %q", content)
		}
	}
}

func TestARegistrysFaults(t *testing.T) {
	services := upstreamtest.Today(t)
	const pilot = upstreamtest.DockerHub + "/v2/istio/pilot/"
	services.Interfere(func(w http.ResponseWriter, _ *http.Request, file string, attempt int) bool {
		limited := file == pilot+"manifests/1.25.2" && attempt == 1
		if limited {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return limited
	})
	getWhole(t, "istio", "1.25.2")

	layer := upstreamtest.Files{"usr/local/bin/pilot-discovery": []byte("pilot-discovery")}.TarGz()
	for name, served := range map[string][]byte{"changed": append([]byte{layer[0] + 1}, layer[1:]...), "short": layer[:len(layer)/2]} {
		services.Interfere(func(w http.ResponseWriter, _ *http.Request, file string, _ int) bool {
			damaged := file == pilot+"blobs/sha256:"+upstreamtest.Digest(layer)
			if damaged {
				_, _ = w.Write(served)
			}
			return damaged
		})
		if _, err := get(t, openStore(t), "istio", "1.25.3"); !strings.Contains(fmt.Sprint(err), "istio/pilot:1.25.3") {
			t.Errorf("a %s layer gave %v", name, err)
		}
	}
}

func TestAnImageCanBeImported(t *testing.T) {
	upstreamtest.Today(t)
	store := openStore(t)
	official := getWhole(t, "kubeblocks", "1.0.2")
	build := Build{Image: official.Image(), Charts: []string{official.Chart("kubeblocks")}, CRDs: official.CRDs()}
	mine, err := store.Import(t.Context(), "kubeblocks", version.MustParse("1.0.2-mine"), build)
	if content, _ := os.ReadFile(mine.Binary()); err != nil || string(content) != "manager" || mine.Image() == "" {
		t.Errorf("%q, %v", content, err)
	}
	build.Image = official.Binary()
	if _, err := store.Import(t.Context(), "kubeblocks", version.MustParse("1.0.2-mine"), build); err == nil || !strings.Contains(err.Error(), "docker save") {
		t.Errorf("a file that is no image gave %v", err)
	}
}

func TestAPlainCopyOfARepositoryServesItsCharts(t *testing.T) {
	services := upstreamtest.Today(t)
	const mirror = "mirror.example/charts"
	for _, chart := range []string{"base", "istiod"} {
		services.Put(mirror+"/"+chart+".tgz", upstreamtest.Chart(chart, "1.25.2", ""))
		services.List(mirror, chart, upstreamtest.Listing{Version: "1.25.2", URL: "https://official.example/files/" + chart + ".tgz"})
	}
	t.Setenv("KUBEREPRO_MIRROR_ISTIO_CHARTS", "https://"+mirror)
	if getWhole(t, "istio", "1.25.2"); services.Requests("official.example") > 0 {
		t.Error("the address in the index was asked")
	}
}
