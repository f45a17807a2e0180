package artifacts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestRunsShareOneDownloadAndReplaceADamagedOne(t *testing.T) {
	services := upstreamtest.Today(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if _, err := get(t, openStore(t), "terraform", "1.5.7"); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	entry, _ := get(t, openStore(t), "terraform", "1.5.7")
	if services.Requests(terraformZip) != 1 {
		t.Fatalf("%d downloads", services.Requests(terraformZip))
	}
	if err := os.WriteFile(entry.Binary(), []byte("damaged"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := get(t, openStore(t), "terraform", "1.5.7")
	if content, _ := os.ReadFile(entry.Binary()); err != nil || string(content) != "terraform" {
		t.Errorf("the entry holds %q, %v", content, err)
	}

	services.Delete("")
	if entry, err := get(t, openStore(t), "terraform", "1.5"); err != nil || entry.Version != "1.5.7" {
		t.Errorf("with no source, the series gave %+v, %v", entry, err)
	}
}

func TestARunWaitsForOneThatChangesAnEntryAndNotForOneThatReadsIt(t *testing.T) {
	upstreamtest.Today(t)
	store := openStore(t)
	if _, err := get(t, store, "terraform", "1.5.7"); err != nil {
		t.Fatal(err)
	}
	key := store.key("terraform", "1.5.7")
	// Any report ends the other run, so a Get that waits returns too.
	reportsBeside := func(unlock func()) (said []string) {
		defer unlock()
		report := func(status string) {
			said = append(said, status)
			unlock()
		}
		if _, err := store.Get(t.Context(), Request{Program: "terraform", Version: version.MustParse("1.5.7"), Report: report}); err != nil {
			t.Error(err)
		}
		return said
	}

	reading, shared := store.TryShare(key)
	if said := reportsBeside(reading); !shared || said != nil {
		t.Errorf("beside a reader: shared is %v, and it said %q", shared, said)
	}
	changing, err := store.Lock(t.Context(), key, nil)
	if err != nil {
		t.Fatal(err)
	}
	if said := reportsBeside(changing); !slices.Equal(said, []string{"waiting for its turn"}) {
		t.Errorf("beside a writer, it said %q", said)
	}
}

func TestAnyAddOnsCanBeImported(t *testing.T) {
	upstreamtest.Today(t)
	store, release, tree := openStore(t), version.MustParse("0.9.4"), t.TempDir()
	if _, err := store.Import(t.Context(), "kubeblocks-addons", release, Build{Charts: []string{tree}}); err == nil {
		t.Error("a folder with no chart was imported")
	}
	chart := filepath.Join(t.TempDir(), "a.tgz")
	if err := os.WriteFile(chart, upstreamtest.Chart("clickhouse", "1.0.0", ""), 0o644); err != nil {
		t.Fatal(err)
	}
	entry, err := store.Import(t.Context(), "kubeblocks-addons", release, Build{Charts: []string{chart}})
	if _, missing := os.Stat(filepath.Join(entry.Chart("clickhouse"), "Chart.yaml")); err != nil || missing != nil {
		t.Errorf("%v, %v", err, missing)
	}
}

func TestAnImportWinsUntilItIsRemoved(t *testing.T) {
	upstreamtest.Today(t)
	store, release, mine := openStore(t), version.MustParse("1.5.7"), filepath.Join(t.TempDir(), "mine")
	if err := os.WriteFile(mine, []byte("#!/bin/sh"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Import(t.Context(), "terraform", release, Build{Binary: mine}); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Import(t.Context(), "terraform", release, Build{Binary: mine + ".missing"}); err == nil {
		t.Error("a missing binary was imported")
	}
	entry, err := get(t, store, "terraform", "1.5.7")
	if err != nil || entry.Source != Imported {
		t.Fatalf("%+v, %v", entry, err)
	}
	if err := os.WriteFile(entry.Binary(), []byte("damaged"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := get(t, store, "terraform", "1.5.7"); err == nil || !strings.Contains(err.Error(), "import it again") {
		t.Errorf("a damaged import gave %v", err)
	}
	if err := store.Remove(t.Context(), "terraform", release); err != nil {
		t.Fatal(err)
	}
	if entry, err := get(t, store, "terraform", "1.5.7"); err != nil || entry.Source != "upstream" {
		t.Errorf("%+v, %v", entry, err)
	}
}

func TestTheGoProxyIsNotAskedForUnlistedOrRefusedVersions(t *testing.T) {
	var mu sync.Mutex
	var asked []string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch asked = append(asked, r.URL.Path); filepath.Base(r.URL.Path) {
		case "list":
			_, _ = fmt.Fprintln(w, "v1.1.0")
		case "v1.1.0.info":
			_, _ = fmt.Fprint(w, `{"Version":"v1.1.0"}`)
		case "v1.1.0.mod":
			_, _ = fmt.Fprintln(w, "module github.com/apecloud/kubeblocks")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"GOPROXY": proxy.URL, "GOSUMDB": "off", "GOMODCACHE": t.TempDir(), "GOPRIVATE": "", "GONOPROXY": ""} {
		t.Setenv(name, value)
	}
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	t.Setenv("KUBEREPRO_SOURCES", "gomod")

	if _, err := get(t, openStore(t), "kubeblocks", "1.0.7"); err == nil || !strings.Contains(err.Error(), "gomod: lists no 1.0.7 (nearest: 1.1.0)") {
		t.Errorf("an unlisted version gave %v", err)
	}
	for range 2 {
		if _, err := get(t, openStore(t), "kubeblocks", "1.1.0"); err == nil || !strings.Contains(err.Error(), "403") {
			t.Errorf("a refused version gave %v", err)
		}
	}
	if all := strings.Join(asked, " "); strings.Contains(all, "1.0.7") || strings.Count(all, "v1.1.0.zip") != 1 {
		t.Errorf("the proxy was asked for %v", asked)
	}
}
