package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestEveryPatchOfKubernetesIsOffered(t *testing.T) {
	services := upstreamtest.Today(t)
	u := New(os.Getenv)
	releases, err := u.Releases(t.Context(), source.Job{Program: program.BuiltIn()["kubernetes"]})
	if err != nil || len(releases) != 28 || fmt.Sprint(releases[13:16]) != "[1.32.13 1.33.0 1.33.1]" {
		t.Errorf("got %v, %v", releases, err)
	}
	for _, nonsense := range []string{"<html>", "v1.33", "v1.33.99999999999", ""} {
		services.Put("dl.k8s.io/release/stable.txt", []byte(nonsense))
		if _, err := u.Releases(t.Context(), source.Job{Program: program.BuiltIn()["kubernetes"]}); err == nil {
			t.Errorf("%q was taken for a release", nonsense)
		}
	}
}

func TestASlowServerIsWaitedForAndASilentOneIsNot(t *testing.T) {
	services := upstreamtest.Start(t)
	const limit = time.Second
	services.Interfere(func(w http.ResponseWriter, r *http.Request, file string, _ int) bool {
		if file == "silent.example/" {
			<-r.Context().Done()
			return true
		}
		for range 30 {
			_, _ = w.Write([]byte("."))
			w.(http.Flusher).Flush()
			time.Sleep(limit / 20)
		}
		return true
	})
	web := newDownloader()
	web.transport.limit = limit
	if body, err := web.text(t.Context(), "https://slow.example/"); len(body) != 30 {
		t.Errorf("got %q, %v", body, err)
	}
	for range 2 {
		_, err := web.text(t.Context(), "https://silent.example/")
		if !errors.Is(err, errStalled) || services.Requests("silent.example") > 1 {
			t.Errorf("%v, after %d requests", err, services.Requests("silent.example"))
		}
	}
}

func TestARepositorysPasswordGoesOnlyToItsOwnHost(t *testing.T) {
	for archive, want := range map[string]string{
		"https://host/a.tgz": "https://bob:pw@host/a.tgz", "http://host/a.tgz": "http://host/a.tgz", "https://host:81/a.tgz": "https://host:81/a.tgz",
	} {
		if got := withPasswordOf("https://bob:pw@host/charts", archive); got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}
