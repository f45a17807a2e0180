// Package upstreamtest is a fixture: the projects' download sites, under their real names and on loopback.
// Each is laid out from its project's own documentation or release tooling, and never from what kuberepro expects.
package upstreamtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// The hosts that a test may want to break.
const (
	DockerHub      = "index.docker.io"
	GitHubRegistry = "ghcr.io"
	ApeCloudImages = "apecloud-registry.cn-zhangjiakou.cr.aliyuncs.com"
	// GitHubAssets is where GitHub redirects the download of a release's file.
	GitHubAssets = "release-assets.githubusercontent.com"
)

// Interference may answer in a service's place. It gets HOST/PATH, and how often that has been asked for, from 1.
type Interference func(w http.ResponseWriter, r *http.Request, file string, attempt int) (answered bool)

// Services answers for every host. A file is named HOST/PATH.
type Services struct {
	registries map[string]http.Handler
	// listed holds the releases of each index that is not Helm's, and charts the entries of those that are.
	listed map[string][]string
	charts map[string]map[string][]Listing

	mu        sync.Mutex
	files     map[string][]byte
	requests  map[string]int
	interfere Interference
}

// New returns services that have published nothing.
func New() *Services {
	s := &Services{
		registries: map[string]http.Handler{}, listed: map[string][]string{}, charts: map[string]map[string][]Listing{},
		files: map[string][]byte{}, requests: map[string]int{},
	}
	for _, host := range []string{DockerHub, GitHubRegistry, ApeCloudImages, "registry.k8s.io", "quay.io"} {
		s.registries[host] = registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	}
	return s
}

// Start sends all of this process's HTTPS, whatever its host, to new services on loopback until the test ends.
// It also gives the test an empty cache, upstream as its only source, and no mirror.
func Start(t *testing.T) *Services {
	s := New()
	server := httptest.NewTLSServer(s)
	transport := server.Client().Transport.(*http.Transport)
	transport.TLSClientConfig.ServerName = server.Certificate().DNSNames[0]
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	web, registries := http.DefaultTransport, remote.DefaultTransport
	http.DefaultTransport, remote.DefaultTransport = transport, transport
	t.Cleanup(func() {
		http.DefaultTransport, remote.DefaultTransport = web, registries
		server.CloseClientConnections()
		server.Close()
	})
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("KUBEREPRO_SOURCES", "upstream")
	for project := range strings.FieldsSeq(mirrored) {
		t.Setenv("KUBEREPRO_MIRROR_"+project, "")
	}
	return s
}

// Put serves a file.
func (s *Services) Put(file string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[file] = content
}

// Delete removes every file whose name holds the text.
func (s *Services) Delete(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for file := range s.files {
		if strings.Contains(file, text) {
			delete(s.files, file)
		}
	}
}

// Interfere replaces the interference.
func (s *Services) Interfere(interfere Interference) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interfere = interfere
}

// Fail answers with a status for every file whose name starts with one of the prefixes.
func (s *Services) Fail(status int, prefixes ...string) {
	s.Interfere(func(w http.ResponseWriter, _ *http.Request, file string, _ int) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(file, prefix) {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(status)
				return true
			}
		}
		return false
	})
}

// Requests counts those for the files whose names start with the prefix.
func (s *Services) Requests(prefix string) (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for file, count := range s.requests {
		if strings.HasPrefix(file, prefix) {
			total += count
		}
	}
	return total
}

func (s *Services) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file := r.Host + r.URL.Path
	s.mu.Lock()
	s.requests[file]++
	attempt, interfere := s.requests[file], s.interfere
	content, found := s.files[file]
	_, isAsset := s.files[GitHubAssets+r.URL.Path]
	s.mu.Unlock()
	switch {
	case interfere != nil && interfere(w, r, file, attempt):
	case s.registries[r.Host] != nil:
		s.serveRegistry(w, r)
	case r.Host == "github.com" && isAsset:
		http.Redirect(w, r, "https://"+GitHubAssets+r.URL.Path+"?sig=signed", http.StatusFound)
	case found:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	default:
		http.NotFound(w, r)
	}
}

// serveRegistry wants a token even of an anonymous client, as the public registries do.
func (s *Services) serveRegistry(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/token":
		_, _ = io.WriteString(w, `{"token": "anonymous"}`)
	case r.Header.Get("Authorization") != "Bearer anonymous":
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="https://%s/token",service="registry"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	default:
		s.registries[r.Host].ServeHTTP(w, r)
	}
}
