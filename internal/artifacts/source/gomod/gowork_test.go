package gomod

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

func TestABuildReadsTheModulesOfItsWorkspace(t *testing.T) {
	t.Setenv("GOWORK", "")
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.work":      {Data: []byte("go 1.22\nuse ./mine\nuse ./lib\nreplace example.com/dep => ./dep\n")},
		"mine/go.mod":  {Data: []byte("module example.com/mine\ngo 1.22\nrequire example.com/dep v1.0.0\n")},
		"mine/main.go": {Data: []byte("package main\nimport (\n_ \"example.com/dep\"\n_ \"example.com/lib\"\n)\nfunc main() {}\n")},
		"lib/go.mod":   {Data: []byte("module example.com/lib\ngo 1.22\n")},
		"dep/go.mod":   {Data: []byte("module example.com/dep\ngo 1.22\n")},
		"other/go.mod": {Data: []byte("module example.com/other\ngo 1.22\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(dir, "mine")
	j := source.Job{Program: new(program.Definition), Platform: cache.Host(), Scratch: t.TempDir(), Report: func(string) {}}
	m := module{job: j, root: root}
	j.Program.Executables = []string{"mine"}
	if m.workspace, err = copyWorkspace(t.Context(), root, j.Scratch); err != nil {
		t.Fatal(err)
	}
	hashes := map[string]bool{}
	for i, module := range []string{"lib", "dep", "lib", "dep"} {
		source := fmt.Sprintf("package %s\nconst Edit = %d\n", module, i)
		if err := os.WriteFile(filepath.Join(dir, module, "a.go"), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		hash, err := m.hashSources(t.Context())
		if err != nil || hashes[hash] {
			t.Fatalf("a change in %s went unseen (%v)", module, err)
		}
		hashes[hash] = true
	}
	if got, err := copyWorkspace(t.Context(), filepath.Join(dir, "other"), t.TempDir()); got != "" || err != nil {
		t.Errorf("a module outside the workspace got %q, %v", got, err)
	}
}
