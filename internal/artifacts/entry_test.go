package artifacts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

func TestAnEntryNoticesThatAnImportReplacedItsFiles(t *testing.T) {
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	store, release := openStore(t), version.MustParse("1.5.7")
	importScript := func(script string) Entry {
		t.Helper()
		binary := filepath.Join(t.TempDir(), "terraform")
		if err := os.WriteFile(binary, []byte("#!/bin/sh\n"+script), 0o600); err != nil {
			t.Fatal(err)
		}
		entry, err := store.Import(t.Context(), "terraform", release, Build{Binary: binary})
		if err != nil {
			t.Fatal(err)
		}
		return entry
	}

	first := importScript("echo one")
	importScript("echo one")
	if err := first.CheckUnchanged(); err != nil {
		t.Errorf("after an import of the same build: %v", err)
	}
	second := importScript("echo two")
	if err := first.CheckUnchanged(); err == nil || !strings.Contains(err.Error(), "terraform 1.5.7 was replaced") {
		t.Errorf("after an import of another build: %v", err)
	}
	if err := second.CheckUnchanged(); err != nil {
		t.Errorf("the new build: %v", err)
	}
	if err := store.Remove(t.Context(), "terraform", release); err != nil {
		t.Fatal(err)
	}
	if second.CheckUnchanged() == nil {
		t.Error("a removal went unnoticed")
	}
}

func TestAProgramThatIsNotInTheCacheCannotBeReplaced(t *testing.T) {
	if err := (Entry{Name: "kubernetes", Version: "1.33.2"}).CheckUnchanged(); err != nil {
		t.Error(err)
	}
}
