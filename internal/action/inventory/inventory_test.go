package inventory

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/artifacts"
)

const scenarioWithAxis = `apiVersion: kuberepro/v1alpha1
kind: Scenario
name: sample
title: A sample
axes: {mine: {default: 1.0.0, deployment: mine, files: build}}
steps:
- judge:
    healthy: exists('ConfigMap', 'a')
    symptoms: {gone: "!exists('ConfigMap', 'a')"}
`

// setUp empties the cache, and writes a scenario and a build.
func setUp(t *testing.T) (scenario string, build artifacts.Build) {
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	dir := t.TempDir()
	for name, content := range map[string]string{"scenario.yaml": scenarioWithAxis, "build": "#!/bin/sh\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir, artifacts.Build{Binary: filepath.Join(dir, "build")}
}

func TestAnImportOutlastsPruningAndStaysUntilItIsRemoved(t *testing.T) {
	dir, build := setUp(t)
	for axis, scenario := range map[string]string{"terraform": "", "mine": dir} {
		if _, err := Import(t.Context(), axis+"=1.6.0-fix", scenario, build); err != nil {
			t.Fatal(err)
		}
		if pruned, err := Prune(t.Context(), 0); err != nil || len(pruned) != 0 {
			t.Errorf("pruned %v, %v", pruned, err)
		}
		if held, err := List(t.Context()); err != nil || len(held) != 1 || held[0].Name != axis || held[0].Version != "1.6.0-fix" || held[0].Source != "imported" {
			t.Errorf("the cache holds %v, %v", held, err)
		}
		if err := Remove(t.Context(), axis+"=1.6.0-fix"); err != nil {
			t.Fatal(err)
		}
		if held, err := List(t.Context()); err != nil || len(held) != 0 {
			t.Errorf("the cache still holds %v, %v", held, err)
		}
	}
}

func TestAnImportNeedsAKnownAxisAndOneVersion(t *testing.T) {
	_, build := setUp(t)
	for name, want := range map[string]string{
		"terraform":     "write AXIS=VERSION",
		"terraform=1.6": "is a series",
		"mine=1.0.0":    `unknown program "mine"`,
	} {
		if _, err := Import(t.Context(), name, "", build); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
