package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const engineLimit = 30 * time.Second

// engine is Docker or Podman, which take the same commands.
type engine struct {
	command string
	option  kindcluster.ProviderOption
	// arch is that of the machine on which containers run.
	arch string
}

// findEngine asks for more than a version, because a Docker client is often installed without its daemon.
func findEngine() (engine, error) {
	ctx, cancel := context.WithTimeout(context.Background(), engineLimit)
	defer cancel()
	var complaints []string
	for _, candidate := range []engine{{command: "docker", option: kindcluster.ProviderWithDocker()}, {command: "podman", option: kindcluster.ProviderWithPodman()}} {
		if chosen := os.Getenv("KIND_EXPERIMENTAL_PROVIDER"); chosen != "" && chosen != candidate.command {
			continue
		}
		_, err := candidate.run(ctx, "ps")
		if err == nil {
			candidate.arch = candidate.askArchitecture(ctx)
			return candidate, candidate.checkPlatform(os.Getenv("DOCKER_DEFAULT_PLATFORM"))
		}
		complaints = append(complaints, err.Error())
	}
	if complaints == nil {
		return engine{}, errors.New("KIND_EXPERIMENTAL_PROVIDER must be docker or podman")
	}
	return engine{}, fmt.Errorf("no container engine works; start Docker or Podman, or run `make setup-kind`: %s", strings.Join(complaints, "; "))
}

// checkPlatform refuses a default platform under which Docker would emulate the nodes. kind's commands cannot override it.
func (e engine) checkPlatform(platform string) error {
	if e.command != "docker" || platform == "" || strings.Contains(platform, e.arch) {
		return nil
	}
	return fmt.Errorf("DOCKER_DEFAULT_PLATFORM is %s, but kind's nodes run only on the engine's own linux/%s; unset it", platform, e.arch)
}

// askArchitecture tries both engines' words for it, since "docker" may be Podman under that name.
func (e engine) askArchitecture(ctx context.Context) string {
	for _, field := range []string{"{{.Host.Arch}}", "{{.Architecture}}"} {
		answer, _ := e.run(ctx, "info", "--format="+field)
		if arch := map[string]string{"amd64": "amd64", "x86_64": "amd64", "arm64": "arm64", "aarch64": "arm64"}[answer]; arch != "" {
			return arch
		}
	}
	return runtime.GOARCH
}

func (b *backend) Architecture() string {
	engine, _ := b.engine() // Without an engine, NodeImage says so.
	return cmp.Or(engine.arch, runtime.GOARCH)
}

func (e engine) run(ctx context.Context, args ...string) (string, error) {
	output, err := process.Output(ctx, "", nil, e.command, args...)
	return strings.TrimSpace(string(output)), err
}

func (e engine) load(ctx context.Context, archive io.Reader) error {
	load := exec.CommandContext(ctx, e.command, "load")
	load.Stdin = archive
	if output, err := load.CombinedOutput(); err != nil {
		return fmt.Errorf("%s load: %w\n%s", e.command, err, process.LastLines(string(output)))
	}
	return nil
}

// imageID fails when the engine does not hold the image.
func (e engine) imageID(ctx context.Context, image string) (string, error) {
	id, err := e.run(ctx, "image", "inspect", "--format={{.Id}}", image)
	return "sha256:" + strings.TrimPrefix(id, "sha256:"), err
}
