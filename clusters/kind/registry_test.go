package kind

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
)

// throughRelay sends a request to the relay as containerd does, with the registry's name in the query.
type throughRelay string

func (address throughRelay) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path == "/v2/" {
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	}
	request = request.Clone(request.Context())
	request.URL.RawQuery = "ns=" + request.URL.Host
	request.URL.Scheme, request.URL.Host = "http", string(address)
	return http.DefaultTransport.RoundTrip(request)
}

func TestANodePullsThroughTheRelay(t *testing.T) {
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

	cached, err := random.Image(1<<20, 3)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	entry := cache.Entry{Dir: t.TempDir()}
	g.Expect(entry.SaveLayout(cached, nil)).To(gomega.Succeed())
	r := &registry{standIn: standInImage(executable, runtime.GOARCH), own: layout.Path(t.TempDir())}
	r.source = func(_ context.Context, image string) (string, error) {
		if image != "quay.io/team/app:1" && image != "quay.io/team/app@"+entry.Manifest {
			return "", errors.New("unavailable")
		}
		return entry.Layout(), nil
	}
	stop, err := r.attach(t.Context(), func(err error) { t.Error(err) }, "env", "STANDIN_RELAY="+free.Addr().String(), file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer stop()
	options := []remote.Option{remote.WithContext(t.Context()), remote.WithTransport(throughRelay(free.Addr().String()))}
	pull := func(image string) (v1.Image, error) {
		reference, err := name.ParseReference(image)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		manifest, err := remote.Head(reference, options...)
		if err != nil {
			return nil, err
		}
		return remote.Image(reference.Context().Digest(manifest.Digest.String()), options...)
	}

	for _, missing := range []string{placeholder.Pending, "quay.io/team/app:2", "ghcr.io/team/app:1"} {
		g.Expect(pull(missing)).Error().To(gomega.MatchError(gomega.ContainSubstring("404")), missing)
	}
	for _, image := range []string{"quay.io/team/app:1", "quay.io/team/app@" + entry.Manifest} {
		pulled, err := pull(image)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		layers, err := pulled.Layers()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		abandoned, err := layers[0].Compressed()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(abandoned.Close()).To(gomega.Succeed())
		g.Expect(validate.Image(pulled)).To(gomega.Succeed())
		g.Expect(pulled.Digest()).To(gomega.HaveField("String()", entry.Manifest))
	}

	// A process that had to be killed has the code -1.
	for image, code := range map[string]int{placeholder.Succeed: 0, placeholder.Fail: 1, "example.invalid/any/name.v2:latest": -1} {
		pulled, err := pull(image)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		config, err := pulled.ConfigFile()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		members := tar.NewReader(mutate.Extract(pulled))
		g.Expect(members.Next()).To(gomega.HaveField("Name", config.Config.Entrypoint[0][1:]))
		g.Expect(io.ReadAll(members)).To(gomega.HaveLen(len(executable)))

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

func TestARelayThatEndsFailsTheCell(t *testing.T) {
	g := gomega.NewWithT(t)
	failures := make(chan error, 1)
	fail := func(err error) { failures <- err }
	g.Expect(new(registry).attach(t.Context(), fail, "sh", "-c", "echo no such node >&2")).Error().To(gomega.MatchError(gomega.ContainSubstring("no such node")))
	stop, err := new(registry).attach(t.Context(), fail, "sh", "-c", "echo")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer stop()
	g.Expect(<-failures).To(gomega.MatchError(gomega.ContainSubstring("relay for images has ended")))
}
