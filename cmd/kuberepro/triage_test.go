package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTriageReproducesALoopBesideItsControl(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	out := filepath.Join(t.TempDir(), "out")
	output, err := exec.CommandContext(t.Context(), "kuberepro", "triage", "testdata/injected-loop.md",
		"--out", out, "--budget", "0s", "--profile", "packages", "--backend", "embedded").CombinedOutput()
	if strings.Contains(string(output), "\nunavailable on ") {
		t.Skipf("this profile's Istio is a commit that a proxy may drop:\n%s", output)
	}
	reply, _ := os.ReadFile(filepath.Join(out, "reply.md"))
	if err != nil || !strings.Contains(string(reply), "reproduced (recreation-loop)") || !strings.Contains(string(output), "control: healthy") {
		t.Fatalf("%v\n%s\n%s", err, output, reply)
	}
	// The namespace's name is also a part of other names, which must not keep the loop from being explained.
	if results, _ := os.ReadFile(filepath.Join(out, "results.json")); !strings.Contains(string(results), "since the webhook namespace.sidecar-injector.istio.io sets") {
		t.Errorf("the loop has no explanation in:\n%s", results)
	}
}
