package kind

import (
	"archive/tar"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
)

func TestTheStandInServesEveryPlaceholderButThePendingOne(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is compiled for Linux")
	}
	g := gomega.NewWithT(t)
	executable, err := compileStandIn(runtime.GOARCH)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	file := filepath.Join(t.TempDir(), "standin")
	g.Expect(os.WriteFile(file, executable, 0o700)).To(gomega.Succeed())
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(free.Close()).To(gomega.Succeed())
	server := exec.CommandContext(t.Context(), file)
	server.Env = []string{"STANDIN_SERVE=" + free.Addr().String()}
	g.Expect(server.Start()).To(gomega.Succeed())
	t.Cleanup(func() { _ = server.Wait() })
	pull := func(image string) (v1.Image, error) {
		tag, err := name.NewTag(free.Addr().String() + image[len("example.invalid"):])
		g.Expect(err).NotTo(gomega.HaveOccurred())
		return remote.Image(tag, remote.WithContext(t.Context()))
	}
	g.Eventually(pull, time.Minute).WithArguments(placeholder.Succeed).ShouldNot(gomega.BeNil())
	g.Expect(pull(placeholder.Pending)).Error().To(gomega.MatchError(gomega.ContainSubstring("404")))

	// A process that had to be killed has the code -1.
	for image, code := range map[string]int{placeholder.Succeed: 0, placeholder.Fail: 1, "example.invalid/any/name.v2:latest": -1} {
		pulled, err := pull(image)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		config, err := pulled.ConfigFile()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		files := tar.NewReader(mutate.Extract(pulled))
		g.Expect(files.Next()).To(gomega.HaveField("Name", config.Config.Entrypoint[0][1:]))
		g.Expect(io.ReadAll(files)).To(gomega.HaveLen(len(executable)))

		limit := time.Minute
		if code < 0 {
			limit = 300 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		container := exec.CommandContext(ctx, file)
		container.Env = config.Config.Env
		_ = container.Run()
		cancel()
		g.Expect(container.ProcessState.ExitCode()).To(gomega.Equal(code), image)
	}
}
