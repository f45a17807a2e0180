package artifacts

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

var terraformZip = "releases.hashicorp.com/terraform/1.5.7/terraform_1.5.7_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"

func openStore(t *testing.T) *Store {
	t.Helper()
	store, err := Open(os.Getenv)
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

// getWhole fails unless the entry holds each of its executables and charts.
func getWhole(t *testing.T, axis, wanted string) Entry {
	t.Helper()
	entry, err := get(t, openStore(t), axis, wanted)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range entry.Binaries() {
		if content, _ := os.ReadFile(file); string(content) != name {
			t.Errorf("%s holds %q", name, content)
		}
	}
	for _, chart := range program.BuiltIn()[axis].Charts {
		if !files.Exists(entry.Chart(chart)+"/Chart.yaml") || files.Exists(entry.CRDs()) != (axis == "kubeblocks") {
			t.Errorf("%s is incomplete", axis)
		}
	}
	return entry
}

func TestUpstreamSuppliesEachProgram(t *testing.T) {
	upstreamtest.Today(t)
	for _, test := range []struct{ program, wanted, exact string }{
		{"kubernetes", "1.33", "1.33.13"}, {"kubernetes-node", "1.32.3", "1.32.3"}, {"etcd", "3.6.17", "3.6.17"},
		{"terraform", "1", "1.5.7"}, {"provider-kubernetes", "2", "2.38.0"}, {"opentofu", "1.9", "1.9.1"},
		{"istio", "1.25", "1.25.3"}, {"istio", "1.31", "1.31.4"}, {"kubeblocks", "0.9", "0.9.5"},
	} {
		entry := getWhole(t, test.program, test.wanted)
		if entry.Version != test.exact || entry.Source != "upstream" || entry.Checked == "" {
			t.Errorf("%s %s: %+v", test.program, test.wanted, entry)
		}
	}
}

func TestTheSecondAddressServesWhenTheFirstIsRetired(t *testing.T) {
	services := upstreamtest.Today(t)
	services.Fail(http.StatusForbidden, "github.com", upstreamtest.IstioCharts, upstreamtest.ApeCloudCharts, upstreamtest.DockerHub+"/v2/apecloud")
	for _, test := range []struct{ program, wanted, from string }{
		{"etcd", "3.6.17", "storage.googleapis.com/etcd"},
		{"istio", "1.25", "the chart istiod from oci://ghcr.io/istio/release/charts: the registry's digest"},
		{"kubeblocks", "1.0", "the chart kubeblocks from https://jihulab.com"},
		{"kubeblocks-addons", "1.0.2", upstreamtest.ApeCloudImages},
	} {
		if entry := getWhole(t, test.program, test.wanted); !strings.Contains(entry.Origin+entry.Checked, test.from) {
			t.Errorf("%+v does not name %s", entry, test.from)
		}
	}
}

func TestMirrorsReplaceEveryOfficialAddressAndKeepTheirPasswords(t *testing.T) {
	services := upstreamtest.Today(t)
	t.Setenv("KUBEREPRO_MIRROR_ETCD", "https://user:hunter2@empty.example/etcd/")
	_, err := get(t, openStore(t), "etcd", "3.6.17")
	if !IsGone(err) || strings.Contains(err.Error(), "hunter2") || services.Requests("") != 1 {
		t.Errorf("%v, after %d requests", err, services.Requests(""))
	}
	t.Setenv("KUBEREPRO_MIRROR_KUBEBLOCKS_CHARTS", "https://empty.example https://user:hunter2@"+upstreamtest.ApeCloudCharts2)
	if entry := getWhole(t, "kubeblocks", "1.0.2"); strings.Contains(fmt.Sprint(entry), "hunter2") || services.Requests(upstreamtest.ApeCloudCharts) > 0 {
		t.Errorf("got %+v", entry)
	}
}

func TestAMirrorThatCannotBeUsedIsNamedAndNotShown(t *testing.T) {
	for _, test := range []struct {
		project, address string
		usable           bool
	}{
		{"ETCD", "http://bob:hunter%2F2@host:81/etcd", true}, {"DOCKER_HUB", "host:5000/hub/", true}, {"ISTIO_CHARTS", "oci://host.example/charts", true},
		{"ETCD", "http://bob:hunter/2@host", false}, {"ETCD", "http://bob:12/hunter@host", false}, {"ETCD", "http://bob:12#hunter@host", false},
		{"ETCD", "http://bob:hunter%@host", false}, {"ETCD", "bob:hunter@host", false}, {"ETCD", "oci://host.example/hunter", false},
		{"DOCKER_HUB", "bob:hunter@host", false}, {"DOCKER_HUB", "https://hunter.example", false}, {"ISTIO_CHARTS", "oci://bob:hunter@host", false},
	} {
		variable := "KUBEREPRO_MIRROR_" + test.project
		_, err := Open(func(name string) string { return map[string]string{variable: test.address}[name] })
		if (err == nil) != test.usable || err != nil && (strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), variable)) {
			t.Errorf("%+v gave %v", test, err)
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
		{"rate-limited for an hour", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 99, 1, "429"},
		{"always cut off", cutOff, 99, 3, "cut off"},
		{"always down", status(http.StatusServiceUnavailable), 99, 4, "503"},
		{"missing", http.NotFound, 99, 1, "404 Not Found"},
		{"corrupt", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(upstreamtest.Files{"terraform": []byte("evil")}.Zip())
		}, 99, 1, "is published"},
	} {
		t.Run(test.name, func(t *testing.T) {
			services := upstreamtest.Start(t)
			services.HashiCorp("terraform", "1.5.7", []byte("terraform"))
			services.Interfere(func(w http.ResponseWriter, r *http.Request, file string, attempt int) bool {
				if file != terraformZip || attempt > test.times {
					return false
				}
				test.answer(w, r)
				return true
			})
			store := openStore(t)
			_, err := get(t, store, "terraform", "1.5.7")
			_, unavailable := errors.AsType[*UnavailableError](err)
			if unavailable != (test.want != "") || !strings.Contains(fmt.Sprint(err), test.want) || IsGone(err) != (test.name == "missing") {
				t.Errorf("got %v; want %q", err, test.want)
			}
			kept := store.Has("terraform", version.MustParse("1.5.7"))
			if kept != (test.want == "") || services.Requests(terraformZip) != test.requests {
				t.Errorf("kept: %t, after %d requests", kept, services.Requests(terraformZip))
			}
		})
	}
}
