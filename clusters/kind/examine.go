package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/sys/machine"
)

func (b *backend) Examine(ctx context.Context) []clusters.Finding {
	findings := append(b.examineEngine(ctx), examineTool("go", "install Go, which compiles the stand-in container and the relay for images", false))
	if runtime.GOOS != "linux" {
		return findings // The rest is up to the engine's virtual machine.
	}
	return append(findings,
		examineTool("mmdebstrap", "install it, to make a node image where the official one cannot be pulled", true),
		examineCgroups(cgroupV1(), os.Geteuid()),
		// These are what kind's own list of known issues advises.
		examineLimit("fs.inotify.max_user_watches", 524288),
		examineLimit("fs.inotify.max_user_instances", 512),
	)
}

func (b *backend) examineEngine(ctx context.Context) []clusters.Finding {
	const need = "container engine"
	engine, err := b.engine()
	if err != nil {
		return []clusters.Finding{{Need: need, State: err.Error(), Fix: "start Docker or Podman, or run `make setup-kind`"}}
	}
	return []clusters.Finding{{Need: need, State: engine.command + " on " + engine.arch}, b.examineMount(ctx, engine)}
}

func examineTool(name, fix string, optional bool) clusters.Finding {
	if _, err := exec.LookPath(name); err != nil {
		return clusters.Finding{Need: name, State: "not on the PATH", Fix: fix, Optional: optional}
	}
	return clusters.Finding{Need: name, State: "on the PATH"}
}

func cgroupV1() bool {
	_, err := os.Stat("/sys/fs/cgroup/cgroup.controllers")
	return runtime.GOOS == "linux" && err != nil
}

func examineCgroups(v1 bool, user int) clusters.Finding {
	switch {
	case !v1:
		return clusters.Finding{Need: "cgroups", State: "v2"}
	case user == 0:
		return clusters.Finding{Need: "cgroups", State: "v1, which works as root"}
	}
	return clusters.Finding{
		Need: "cgroups", State: "v1, on which a rootless engine cannot run kind", Optional: true,
		Fix: "use an engine that runs as root, or boot with systemd.unified_cgroup_hierarchy=1",
	}
}

func examineLimit(name string, wanted int) clusters.Finding {
	value, err := machine.Sysctl(name)
	finding := clusters.Finding{Need: name, State: fmt.Sprint(value), Optional: true}
	if err != nil {
		finding.State = err.Error()
	}
	if value < wanted {
		finding.Fix = fmt.Sprintf("run `sysctl -w %s=%d` as root, or several nodes at once may fail with \"too many open files\"", name, wanted)
	}
	return finding
}

// examineMount has a container write to the file that a node would get as its audit log.
func (b *backend) examineMount(ctx context.Context, engine engine) clusters.Finding {
	const need = "mounts"
	executable, err := b.standIn()
	if err != nil {
		return clusters.Finding{Need: need, State: "not tried: " + err.Error(), Fix: "check that Go works", Optional: true}
	}
	folder, err := makeMountFolder(newName(), os.TempDir())
	if err == nil {
		err = errors.Join(tryMount(ctx, engine, executable, folder), folder.remove())
	}
	if err != nil {
		return clusters.Finding{
			Need: need, State: err.Error(),
			Fix: "share your home folder with the engine, for writing, or set " + mountVariable + " to a folder that is shared",
		}
	}
	return clusters.Finding{Need: need, State: "a container can write under " + filepath.Dir(string(folder))}
}

func tryMount(ctx context.Context, engine engine, executable []byte, folder mountFolder) error {
	ctx, cancel := context.WithTimeout(ctx, engineLimit)
	defer cancel()
	image := "localhost/kuberepro/mount-check:" + filepath.Base(string(folder))
	// It runs as root, as the API server does.
	archive, err := archiveOf(programImage{executable, []string{"/standin"}, "0", engine.arch}.named, image)
	if err != nil {
		return err
	}
	if err := engine.load(ctx, bytes.NewReader(archive)); err != nil {
		return err
	}
	defer func() { _, _ = engine.run(context.WithoutCancel(ctx), "rmi", "--force", image) }()
	// kind's nodes run without SELinux labels too.
	_, err = engine.run(ctx, "run", "--rm", "--network=none", "--security-opt=label=disable",
		"--volume="+folder.auditLog()+":/mounted", "--env=STANDIN_WRITE=/mounted", image)
	if err != nil {
		return fmt.Errorf("a container cannot write under %s: %w", filepath.Dir(string(folder)), err)
	}
	written, err := os.ReadFile(folder.auditLog())
	if err == nil && len(written) == 0 {
		return fmt.Errorf("what a container writes under %s does not reach this machine", filepath.Dir(string(folder)))
	}
	return err
}
