// Package workloads_test takes a real program from an imported image to a verdict on kind.
package workloads_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/reports"
)

var binary = flag.String("kuberepro", "", "the kuberepro to run, with a container engine at hand")

const (
	image = "registry.invalid/busybox:1"
	// password is in web.yaml, and its init container prints it.
	password = "walnut-ferry-7391"
)

func TestBusyboxGoesFromAnImportedImageToAVerdict(t *testing.T) {
	if *binary == "" {
		t.Skip("it needs -kuberepro; make test-kind runs it")
	}
	g, out := gomega.NewWithT(t), t.TempDir()
	kuberepro := func(args ...string) {
		output, err := exec.CommandContext(context.WithoutCancel(t.Context()), *binary, args...).CombinedOutput()
		t.Logf("%s", output)
		g.Expect(err).NotTo(gomega.HaveOccurred())
	}
	kuberepro("artifacts", "import", "--as", image, busyboxArchive(t))
	defer kuberepro("artifacts", "remove", image)
	kuberepro("run", "testdata/sub-path", "--profile=packages", "--parallel=1", "--out="+out)

	var results reports.Results
	content, err := os.ReadFile(filepath.Join(out, "results.json"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(json.Unmarshal(content, &results)).To(gomega.Succeed())
	g.Expect(results.Cells).To(gomega.HaveLen(2))
	variant := results.Cells[1]
	g.Expect(variant.Outcome).To(gomega.Equal(reports.Reproduced), variant.Reason)
	g.Expect(variant.Backend).To(gomega.Equal("kind"))
	g.Expect(variant.RealNode).To(gomega.ContainSubstring("kubectl exec"))
	g.Expect(variant.Artifacts).To(gomega.ContainElement(gomega.HaveField("Name", gomega.ContainSubstring("busybox"))))

	const initLog = "logs/default_web_greet.ended.log"
	folder := filepath.Join(out, "cells", variant.ID)
	g.Expect(os.ReadFile(filepath.Join(folder, initLog))).To(gomega.ContainSubstring(password))
	packed := filepath.Join(t.TempDir(), "bundle.zip")
	kuberepro("bundle", folder, "--output="+packed)
	bundle, err := zip.OpenReader(packed)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = bundle.Close() }()
	var bundled []string
	for _, file := range bundle.File {
		if content, _ := fs.ReadFile(bundle, file.Name); filepath.Base(file.Name) == filepath.Base(initLog) {
			bundled = append(bundled, string(content))
		}
	}
	g.Expect(bundled).To(gomega.ContainElement(gomega.HavePrefix("hello, redacted-")))
	g.Expect(bundled).NotTo(gomega.ContainElement(gomega.ContainSubstring(password)))
}

// busyboxArchive writes an image that holds only the machine's busybox, as docker save would.
func busyboxArchive(t *testing.T) string {
	g := gomega.NewWithT(t)
	program, err := os.ReadFile("/bin/busybox")
	g.Expect(err).NotTo(gomega.HaveOccurred(), "install the package busybox-static")
	parsed, err := elf.NewFile(bytes.NewReader(program))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(parsed.ImportedLibraries()).To(gomega.BeEmpty(), "install the package busybox-static")

	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	g.Expect(files.AddFS(fstest.MapFS{"bin/busybox": {Data: program, Mode: 0o755}})).To(gomega.Succeed())
	g.Expect(files.Close()).To(gomega.Succeed())
	made, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Env: []string{"PATH=/bin"}},
	})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	made, err = mutate.AppendLayers(made, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	archive := filepath.Join(t.TempDir(), "busybox.tar")
	g.Expect(tarball.WriteToFile(archive, name.MustParseReference(image), made)).To(gomega.Succeed())
	return archive
}
