package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// start gives a container its own command, variables and mounts. The executable takes the place of the command's first word.
func (p *pod) start(ctx context.Context, container corev1.Container, volumes *Volumes) (*sandbox.Sandbox, error) {
	object := p.current()
	variables := Variables{
		"KUBERNETES_SERVICE_HOST": p.program.APIServer.Addr().String(), "KUBERNETES_SERVICE_PORT": fmt.Sprint(p.program.APIServer.Port()),
	}
	if err := (Resolver{Client: p.kubelet.client, Pod: object, StandIn: p.standIn}).Add(ctx, variables, container); err != nil {
		return nil, err
	}
	mounts, err := volumes.Mounts(container, variables)
	if err != nil {
		return nil, err
	}
	executable := "/manager"
	if len(container.Command) > 0 {
		executable = path.Join("/", container.Command[0])
	}
	for _, to := range append([]string{executable}, p.program.Paths...) {
		mounts = append(mounts, sandbox.Mount{From: p.program.Executable, To: strings.ReplaceAll(to, "{arch}", runtime.GOARCH), ReadOnly: true})
	}
	// The runtime and the image set these, so $(NAME) cannot refer to them.
	environment := Variables{"HOME": "/root", "HOSTNAME": hostname(object), "PATH": "/usr/local/bin:/usr/bin:/bin"}
	maps.Copy(environment, variables)
	spec := sandbox.Spec{
		Root: filepath.Join(p.dir, "root"), Hostname: hostname(object), Address: p.address, Forward: p.program.APIServer,
		Mounts:  mounts,
		Command: append([]string{executable}, variables.Arguments(container)...), Dir: container.WorkingDir, Env: environment.List(),
	}
	if err := os.MkdirAll(spec.Root, 0o700); err != nil {
		return nil, err
	}
	log, err := process.OpenLog(p.program.Log, spec.Command)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	return sandbox.Start(spec, log)
}

func hostname(object *corev1.Pod) string {
	name := cmp.Or(object.Spec.Hostname, object.Name)
	return name[:min(len(name), validation.DNS1123LabelMaxLength)]
}
