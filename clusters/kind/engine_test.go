package kind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnotherDefaultPlatformIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\necho aarch64\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	for platform, refused := range map[string]bool{"": false, "linux/arm64": false, "linux/arm64/v8": false, "linux/amd64": true} {
		t.Setenv("DOCKER_DEFAULT_PLATFORM", platform)
		_, err := findEngine()
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "DOCKER_DEFAULT_PLATFORM") {
			t.Errorf("%q: %v", platform, err)
		}
	}
}
