package artifacts

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestADeclaredAxisIsFiledUnderItsDeclaration(t *testing.T) {
	services := upstreamtest.Today(t)
	services.Put("example.com/1.32.1.yaml", []byte("kind: Deployment"))
	store := openStore(t)
	charted := declare(t, `chart: {repository: "oci://ghcr.io/istio/release/charts", name: istiod}`)
	plain := declare(t, `manifests: "https://example.com/{version}.yaml"`)
	var entries []Entry
	for _, declared := range []*program.Definition{charted, plain} {
		view := store.For(declared)
		release, err := view.Resolve(t.Context(), "mesh", version.MustParse("1"))
		if err != nil {
			t.Fatal(err)
		}
		entry, err := get(t, view, "mesh", release.String())
		content, _ := os.ReadFile(entry.Binary())
		if err != nil || string(content) != "pilot-discovery" || (entry.UnnamedChart() != "") != (declared == charted) || (entry.Manifests() != "") != (declared == plain) {
			t.Fatalf("%+v, %v", entry, err)
		}
		entries = append(entries, entry)
	}
	var exported bytes.Buffer
	file := filepath.Join(t.TempDir(), "export.zip")
	err := errors.Join(store.Export(&exported, entries, nil), os.WriteFile(file, exported.Bytes(), 0o600), store.Remove(t.Context(), "mesh", version.MustParse("1.32.1")))
	if left, _ := store.List(); err != nil || len(left) > 0 {
		t.Fatal(left, err)
	}
	_, err = store.Restore(t.Context(), file, nil)
	if listed, _ := store.List(); err != nil || len(listed) != 2 || !store.For(plain).Has("mesh", version.MustParse("1.32.1")) {
		t.Error(listed, err)
	}
}

func declare(t *testing.T, files string) *program.Definition {
	t.Helper()
	definition, err := program.Parse("mesh.yaml", []byte(`
apiVersion: kuberepro/v1alpha1
kind: Program
name: mesh
default: 1.32.1
deployment: istiod
image: {name: "istio/pilot:{version}", executable: /usr/local/bin/pilot-discovery}
`+files), nil)
	if err != nil {
		t.Fatal(err)
	}
	return definition
}
