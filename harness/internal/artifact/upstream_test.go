package artifact

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/version"
)

// mirror serves the official layouts on loopback. Each "executable" holds its own name.
type mirror struct {
	files map[string][]byte
	// interfere may answer a request in the mirror's place. The attempt counts from 1.
	interfere func(w http.ResponseWriter, r *http.Request, attempt int) bool

	mu       sync.Mutex
	requests map[string]int
}

var terraformZip = "/hashicorp/terraform/1.5.7/terraform_1.5.7_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"

func zipOf(members map[string]string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for name, content := range members {
		member, _ := archive.Create(name)
		_, _ = member.Write([]byte(content))
	}
	_ = archive.Close()
	return buffer.Bytes()
}

func tarOf(members map[string]string) []byte {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(zipped)
	for name, content := range members {
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o755})
		_, _ = archive.Write([]byte(content))
	}
	_, _ = archive.Close(), zipped.Close()
	return buffer.Bytes()
}

func newMirror(t *testing.T) (*mirror, map[string]string) {
	t.Helper()
	m := &mirror{requests: map[string]int{}, files: map[string][]byte{
		"/kubernetes/stable-1.33.txt":                         []byte("v1.33.4\n"),
		"/hashicorp/terraform/index.json":                     []byte(`{"versions":{"1.5.6":{},"1.5.7":{},"1.6.0":{}}}`),
		"/hashicorp/terraform-provider-kubernetes/index.json": []byte(`{"versions":{"2.27.0":{},"3.0.1":{}}}`),
		"/opentofu/api.json":                                  []byte(`{"versions":[{"id":"1.9.1"},{"id":"1.9.0"}]}`),
	}}
	publish := func(file, sums string, content []byte) {
		m.files[file] = content
		m.files[path.Dir(file)+"/"+sums] = fmt.Appendf(nil, "%064d  other.zip\n%x  %s\n", 0, sha256.Sum256(content), path.Base(file))
	}
	platform := "_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"
	const provider = "terraform-provider-kubernetes"
	publish(terraformZip, "terraform_1.5.7_SHA256SUMS", zipOf(map[string]string{"LICENSE.txt": "", "terraform": "terraform"}))
	publish("/hashicorp/"+provider+"/2.27.0/"+provider+"_2.27.0"+platform, provider+"_2.27.0_SHA256SUMS", zipOf(map[string]string{provider + "_v2.27.0_x5": provider}))
	publish("/opentofu/v1.9.1/tofu_1.9.1"+platform, "tofu_1.9.1_SHA256SUMS", zipOf(map[string]string{"tofu": "tofu"}))
	etcd := "etcd-v3.6.17-linux-" + runtime.GOARCH
	publish("/etcd/v3.6.17/"+etcd+".tar.gz", "SHA256SUMS", tarOf(map[string]string{etcd + "/etcdctl": "etcdctl", etcd + "/etcd": "etcd"}))
	for _, binary := range layouts[Kubernetes].binaries {
		file := "/kubernetes/v1.33.4/bin/linux/" + runtime.GOARCH + "/" + binary
		m.files[file], m.files[file+".sha256"] = []byte(binary), fmt.Appendf(nil, "%x", sha256.Sum256([]byte(binary)))
	}

	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	env := map[string]string{"KUBEREPRO_CACHE": t.TempDir(), "KUBEREPRO_SOURCES": "upstream"}
	for _, project := range []string{"kubernetes", "etcd", "hashicorp", "opentofu", "istio_charts", "kubeblocks_charts", "kubeblocks"} {
		env["KUBEREPRO_MIRROR_"+strings.ToUpper(project)] = strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/" + project + "/"
	}
	return m, env
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	m.requests[r.URL.Path]++
	attempt := m.requests[r.URL.Path]
	m.mu.Unlock()
	if m.interfere != nil && m.interfere(w, r, attempt) {
		return
	}
	if content, found := m.files[r.URL.Path]; found {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	} else {
		http.NotFound(w, r)
	}
}

func openStore(t *testing.T, env map[string]string) *Store {
	t.Helper()
	store, err := Open(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func get(t *testing.T, store *Store, program, wanted string) (Entry, error) {
	t.Helper()
	release, err := store.Resolve(t.Context(), program, version.MustParse(wanted))
	if err != nil {
		return Entry{}, err
	}
	return store.Get(t.Context(), Request{Program: program, Version: release, Report: func(string) {}})
}

func TestUpstreamSuppliesEachProgram(t *testing.T) {
	_, env := newMirror(t)
	for _, test := range []struct{ program, wanted, exact string }{
		{Kubernetes, "1.33", "1.33.4"}, {Etcd, "3.6.17", "3.6.17"}, {Terraform, "1.5", "1.5.7"}, {Provider, "2", "2.27.0"}, {OpenTofu, "1.9", "1.9.1"},
	} {
		entry, err := get(t, openStore(t, env), test.program, test.wanted)
		if err != nil || entry.Version != test.exact || entry.Source != "upstream" || strings.Contains(entry.Origin, "hunter2") {
			t.Fatalf("%s %s: %+v, %v", test.program, test.wanted, entry, err)
		}
		for name, file := range entry.Binaries() {
			if content, _ := os.ReadFile(file); string(content) != name {
				t.Errorf("%s holds %q", name, content)
			}
		}
	}
}

func TestUpstreamFaults(t *testing.T) {
	cutOff := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = w.Write([]byte("PK"))
	}
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(code)
		}
	}
	for _, test := range []struct {
		name     string
		answer   http.HandlerFunc
		times    int
		requests int
		want     string
	}{
		{"cut off once", cutOff, 1, 2, ""},
		{"rate-limited twice", status(http.StatusTooManyRequests), 2, 3, ""},
		{"always cut off", cutOff, 99, 3, "cut off"},
		{"always down", status(http.StatusServiceUnavailable), 99, 4, "503"},
		{"missing", http.NotFound, 99, 1, "404 Not Found"},
		{"corrupt", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(zipOf(map[string]string{"terraform": "evil"}))
		}, 99, 1, "is published"},
	} {
		t.Run(test.name, func(t *testing.T) {
			m, env := newMirror(t)
			m.interfere = func(w http.ResponseWriter, r *http.Request, attempt int) bool {
				if r.URL.Path != terraformZip || attempt > test.times {
					return false
				}
				test.answer(w, r)
				return true
			}
			store := openStore(t, env)
			_, err := get(t, store, Terraform, "1.5.7")
			_, unavailable := errors.AsType[*UnavailableError](err)
			if unavailable != (test.want != "") || !strings.Contains(fmt.Sprint(err), test.want) || strings.Contains(fmt.Sprint(err), "hunter2") {
				t.Errorf("got %v; want %q", err, test.want)
			}
			if kept := store.Has(Terraform, version.MustParse("1.5.7")); kept != (test.want == "") || m.requests[terraformZip] != test.requests {
				t.Errorf("kept: %t, after %d requests", kept, m.requests[terraformZip])
			}
		})
	}
}
