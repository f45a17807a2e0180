package kind

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/source/gomod"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const (
	// kindModule must be the version in go.mod: the library and the files in its image belong together.
	kindModule   = "sigs.k8s.io/kind@v0.33.0"
	sandboxImage = "localhost/kuberepro/pause:1"
)

var debianPackages = []string{
	"systemd", "systemd-sysv", "containerd", "runc", "containernetworking-plugins",
	"iptables", "conntrack", "iproute2", "ethtool", "mount", "kmod", "procps",
}

// baseHooks boot only what a node needs, and put Debian's programs where kind's files expect them.
var baseHooks = []string{
	`rm -f "$1"/etc/systemd/system/*.wants/* "$1"/lib/systemd/system/multi-user.target.wants/* "$1"/lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service`,
	`ln -s /dev/null "$1"/etc/systemd/system/systemd-binfmt.service`,
	`for unit in containerd kubelet undo-mount-hacks; do ln -s ../$unit.service "$1"/etc/systemd/system/multi-user.target.wants/; done`,
	`mkdir -p "$1"/opt/cni "$1"/etc/kubernetes/manifests && ln -s /usr/lib/cni "$1"/opt/cni/bin`,
	`ln -s /usr/bin/containerd "$1"/usr/local/bin/containerd`,
}

// baseImage is the part of a node image that all versions of Kubernetes share.
func baseImage(ctx context.Context, engine engine, dir string, report func(string)) (string, error) {
	const image = "localhost/kuberepro/base:" + recipe
	if _, err := engine.imageID(ctx, image); err == nil {
		return image, nil
	}
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		return "", fmt.Errorf("%w; install it, or run `make setup-kind`", err)
	}
	report("making a Debian base for the node, once; it takes minutes")
	args := []string{"--quiet", "--variant=minbase", "--include=" + strings.Join(debianPackages, ",")}
	for _, hook := range baseHooks {
		args = append(args, "--customize-hook="+hook)
	}
	archive := filepath.Join(dir, "base.tar")
	if _, err := process.Output(ctx, dir, nil, "mmdebstrap", append(args, "bookworm", archive)...); err != nil {
		return "", err
	}
	_, err := engine.run(ctx, "import", archive, image)
	return image, err
}

// writeKindFiles copies the entry point and the units of kind's own base image out of its Go module.
func writeKindFiles(ctx context.Context, root string) error {
	dir, err := gomod.Download(ctx, kindModule)
	if err != nil {
		return err
	}
	return copyTree(root, os.DirFS(filepath.Join(dir, "images", "base", "files")), func(name string, content []byte) []byte {
		if name != "etc/containerd/config.toml" {
			return content
		}
		for pattern, setting := range map[string]string{
			// kind generates this file while it builds its image.
			`base_runtime_spec = .*`: "",
			`sandbox_image = .*`:     `sandbox_image = "` + sandboxImage + `"`,
			// Where the engine may not lower a process's OOM score, no pod would start without this.
			`restrict_oom_score_adj = .*`: "restrict_oom_score_adj = true",
		} {
			content = regexp.MustCompile(pattern).ReplaceAllLiteral(content, []byte(setting))
		}
		return content
	})
}
