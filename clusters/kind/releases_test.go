package kind

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/nodeimage"
)

// serveTags makes a loopback registry the mirror. Like Docker Hub, it wants a token.
func serveTags(t *testing.T, tags http.HandlerFunc) {
	routes := http.NewServeMux()
	routes.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"token":"anonymous"}`) })
	routes.HandleFunc("/v2/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="registry"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	routes.HandleFunc("/v2/hub/kindest/node/tags/list", tags)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	t.Setenv("KUBEREPRO_MIRROR_DOCKER_HUB", server.Listener.Addr().String()+"/hub/")
}

func TestReleasesAreThoseThatTheRegistryLists(t *testing.T) {
	serveTags(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("last") {
			_, _ = fmt.Fprint(w, `{"tags":["v1.33.7","v1.37.0-rc.1","v1.37.2"]}`)
			return
		}
		w.Header().Set("Link", `<`+r.URL.Path+`?last=v1.33.12>; rel="next"`)
		_, _ = fmt.Fprint(w, `{"tags":["latest","v1.33","v1.33.12"]}`)
	})
	got, err := new(backend).NodeImageReleases(t.Context())
	if want := []string{"1.33.7", "1.33.12", "1.37.2"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("%v, %v; want %v", got, err, want)
	}
}

func TestReleasesAreThePinnedOnesWhenTheRegistryGivesNone(t *testing.T) {
	for complaint, reply := range map[string]http.HandlerFunc{
		"403":                func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"none of its 0 tags": func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"tags":[]}`) },
	} {
		serveTags(t, reply)
		got, err := new(backend).NodeImageReleases(t.Context())
		if err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("the error is %v; want %q", err, complaint)
		}
		if len(got) != len(nodeimage.Tags()) || !slices.Contains(got, "1.33.12") || slices.Contains(got, "1.33.13") {
			t.Errorf("%s: got %v", complaint, got)
		}
	}
}

func TestASilentRegistryIsGivenUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the limit")
	}
	serveTags(t, func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		// To return would send an empty reply, which the client may still read.
		panic(http.ErrAbortHandler)
	})
	ctx, cancel := context.WithTimeout(t.Context(), tagListLimit+time.Minute)
	defer cancel()
	got, err := new(backend).NodeImageReleases(ctx)
	if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) || len(got) == 0 {
		t.Errorf("%v, %v; the caller's context: %v", got, err, ctx.Err())
	}
}

func TestTheImagesOfThisKindReleaseArePinned(t *testing.T) {
	t.Setenv("KUBEREPRO_MIRROR_DOCKER_HUB", "")
	for _, release := range []string{"1.34.11", "1.35.8", "1.36.4", "1.37.0"} {
		pinned := regexp.MustCompile(`^docker\.io/kindest/node:v` + release + `@sha256:[0-9a-f]{64}$`)
		if image := onDockerHub(nodeimage.Name(release)); !pinned.MatchString(image) {
			t.Errorf("%s is not pinned", image)
		}
	}
}
