package artifacts

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func importScript(t *testing.T, store *Store, content string) Entry {
	t.Helper()
	file := filepath.Join(t.TempDir(), "mine")
	if err := os.WriteFile(file, []byte("#!"+content), 0o644); err != nil {
		t.Fatal(err)
	}
	entry, err := store.Import(t.Context(), "opentofu", version.MustParse("1.9.1-mine"), Build{Binary: file})
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func TestAnExportFillsACacheThatHasNoSource(t *testing.T) {
	services := upstreamtest.Today(t)
	store := openStore(t)
	fetched, err := get(t, store, "terraform", "1.5.7")
	if err != nil {
		t.Fatal(err)
	}
	entries := []Entry{fetched, importScript(t, store, "one")}
	var archive bytes.Buffer
	file := filepath.Join(t.TempDir(), "export.zip")
	if err := store.Export(&archive, entries, []string{fetched.Binary()}); err != nil || os.WriteFile(file, archive.Bytes(), 0o644) != nil {
		t.Fatal(err)
	}

	services.Delete("")
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	offline := openStore(t)
	var image []byte
	load := func(from io.Reader) (err error) {
		image, err = io.ReadAll(from)
		return err
	}
	if _, err := offline.Restore(t.Context(), file, load); err != nil || string(image) != "terraform" {
		t.Fatalf("%q, %v", image, err)
	}
	for _, want := range entries {
		if got, err := get(t, offline, want.Name, want.Version); err != nil || got.Digest != want.Digest || got.Source != want.Source || got.Origin != want.Origin {
			t.Errorf("%+v, %v; want %+v", got, err, want)
		}
	}

	other := importScript(t, offline, "another")
	if _, err := offline.Restore(t.Context(), file, load); err == nil || !strings.Contains(err.Error(), "another build is imported") || other.CheckUnchanged() != nil {
		t.Errorf("over another import it gave %v", err)
	}
}

func TestPruneKeepsImportsAndWhatWasUsedLately(t *testing.T) {
	upstreamtest.Today(t)
	store := openStore(t)
	old, _ := get(t, store, "terraform", "1.5.7")
	used, _ := get(t, store, "provider-kubernetes", "2.27.0")
	for _, entry := range []Entry{old, used, importScript(t, store, "one")} {
		if err := os.Chtimes(filepath.Join(entry.Dir, "entry.json"), time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	_, _ = get(t, store, "provider-kubernetes", "2.27.0")
	pruned, err := store.Prune(t.Context(), time.Now().Add(-24*time.Hour))
	if left, _ := store.List(); err != nil || len(pruned) != 1 || pruned[0].Name != "terraform" || len(left) != 2 {
		t.Errorf("pruned %v, left %v, %v", pruned, left, err)
	}
}

func TestNodesOfAnotherArchitectureGetTheirOwnBuilds(t *testing.T) {
	services := upstreamtest.Today(t)
	for _, arch := range []string{"amd64", "arm64"} {
		file := "dl.k8s.io/release/v1.33.4/bin/linux/" + arch + "/kubectl"
		services.Put(file, []byte(arch))
		services.Put(file+".sha256", []byte(upstreamtest.Digest([]byte(arch))))
	}
	for _, arch := range []string{"amd64", "arm64"} {
		entry, err := get(t, openStore(t).ForLinux(arch), "kubectl", "1.33.4")
		if content, _ := os.ReadFile(entry.Binary()); err != nil || string(content) != arch {
			t.Errorf("%s got %q, %v", arch, content, err)
		}
	}
}
