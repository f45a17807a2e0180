// Package released lets tests hold today's code to what was recorded of each release, in suites/compat/testdata.
package released

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// recordVariable names the release that hack/record-release is recording.
const recordVariable = "KUBEREPRO_RECORD"

// first is the oldest release.
const first = "7a132d9"

// Release is the absolute path of one release's folder.
type Release string

// Each runs a subtest for each release, or only for the one that is being recorded.
func Each(t *testing.T, test func(t *testing.T, release Release)) {
	t.Helper()
	dir := filepath.Join(Root(t), "suites", "compat", "testdata")
	folders, err := os.ReadDir(dir)
	if err != nil || len(folders) == 0 {
		t.Fatalf("%s holds no release: %v", dir, err)
	}
	for _, folder := range folders {
		if !folder.IsDir() || Recording() && folder.Name() != os.Getenv(recordVariable) {
			continue
		}
		t.Run(folder.Name(), func(t *testing.T) { test(t, Release(filepath.Join(dir, folder.Name()))) })
	}
}

// Recording reports whether today's code is the release, so that tests write down what they find.
func Recording() bool { return os.Getenv(recordVariable) != "" }

// Root returns the folder of the module.
func Root(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test runs outside the module")
	return ""
}

// Path returns the path of a file of the release.
func (r Release) Path(name string) string { return filepath.Join(string(r), name) }

// Glob returns the paths that match a pattern, and fails if there is none.
func (r Release) Glob(t *testing.T, pattern string) []string {
	t.Helper()
	// Only the pattern may hold special characters, and not the path of the checkout.
	names, err := fs.Glob(os.DirFS(string(r)), pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("the release has no %s: %v", pattern, err)
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = r.Path(name)
	}
	return paths
}

// Stored returns the paths that match a pattern, and skips the test for a release that is older than their format.
func (r Release) Stored(t *testing.T, pattern string) []string {
	t.Helper()
	if filepath.Base(string(r)) == first {
		t.Skipf("%s did not write %s", first, pattern)
	}
	return r.Glob(t, pattern)
}

// Copy returns a copy of a folder of the release, for code that writes to it.
func (r Release) Copy(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(r.Path(name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Record writes a file of the release while that is being recorded.
func (r Release) Record(t *testing.T, name string, content []byte) {
	t.Helper()
	if !Recording() {
		return
	}
	if err := os.WriteFile(r.Path(name), content, 0o644); err != nil {
		t.Fatal(err)
	}
}

// StillTrue fails for each line of a file of the release that is not among today's facts. New facts pass.
func (r Release) StillTrue(t *testing.T, name string, facts []string) {
	t.Helper()
	r.Record(t, name, []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(facts))), "\n")+"\n"))
	for line := range strings.Lines(string(Read(t, r.Path(name)))) {
		if fact := strings.TrimSuffix(line, "\n"); !slices.Contains(facts, fact) {
			t.Errorf("%s: this is no longer true: %s", name, fact)
		}
	}
}

// Read returns the content of a file, and fails if there is none.
func Read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(content) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return content
}
