package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// startAttempts is how often a container may end before it is first ready. Some start again once they have made their certificates.
const startAttempts = 4

// ErrNeedsPods marks an operator that cannot run as a process, on a machine that cannot run it as a pod.
var ErrNeedsPods = errors.New("this machine forbids the user namespaces in which it would run as a pod")

// NeedsPods says what in a definition rules out a plain process, or returns "".
func NeedsPods(definition *program.Definition) string {
	switch {
	case definition.Process == nil:
		return "its definition has no process"
	case definition.Deployments != nil:
		return "it has several Deployments"
	}
	return ""
}

// CannotRunPods returns nil if this machine allows sandboxes. Its error begins with why one is needed.
func CannotRunPods(why string) error {
	if sandbox.Forbidden() == nil {
		return nil
	}
	return fmt.Errorf("%s, and %w; %s, or use --backend kind", why, ErrNeedsPods, sandbox.Remedy())
}

// runBesideCluster runs the operator as a process wherever the definition and the input allow one, so that it
// behaves alike on every machine, and otherwise in sandboxes.
func (o *operator) runBesideCluster(ctx context.Context) error {
	// With no Deployment to read it from, this tells the existing backend the version.
	o.NamespaceLabels = map[string]string{clusters.ProcessLabel + o.Entry.Name: o.tag()}
	why := NeedsPods(o.Definition)
	if why == "" && o.in.Simulated.Confined() {
		why = outside.ErrNoConsent.Error() + " to run as a process"
	}
	if why == "" {
		err := o.runAsProcess(ctx)
		if !errors.Is(err, errUnreachable) {
			return err
		}
		why = err.Error()
	}
	if err := CannotRunPods(why); err != nil {
		return err
	}
	return o.runInSandboxes(ctx)
}

// runInSandboxes creates the operator's Deployments too, and has the harness's kubelet run their pods.
func (o *operator) runInSandboxes(ctx context.Context) (err error) {
	if o.in.kubelet == nil {
		o.in.kubelet, err = kubelet.Start(o.Client.Config, filepath.Join(o.Dir, "pods"))
		if err != nil {
			return err
		}
		o.in.routes.pods.Store(o.in.kubelet)
	}
	o.Differs("runs in a sandbox that holds only its executable")
	objects, err := o.EachPart(map[string]any{}, func(p install.Part) error {
		if err := o.labelPods(p.Objects); err != nil {
			return err
		}
		return o.Create(ctx, o.WithoutWorkloads(p, true))
	})
	if err != nil {
		return err
	}
	return o.checkDeployments(objects)
}

// labelPods tells the kubelet what to run in the pods of each workload.
func (o *operator) labelPods(objects []*unstructured.Unstructured) error {
	url, err := o.apiServerURL()
	if err != nil {
		return err
	}
	server, err := netip.ParseAddrPort(strings.TrimPrefix(url, "https://"))
	if err != nil {
		return err
	}
	for _, w := range o.Workloads {
		var shell error
		err := w.EditPod(objects, func(pod *corev1.PodTemplateSpec, own *corev1.Container) {
			if len(own.Command) > 0 && slices.Contains([]string{"sh", "bash"}, path.Base(own.Command[0])) {
				shell = fmt.Errorf("the Deployment %s starts it through a shell, which only its image has; patch its command to name the executable", w.Deployment)
			}
			metav1.SetMetaDataLabel(&pod.ObjectMeta, override.PodLabel, o.in.kubelet.Load(kubelet.Program{
				Name: w.Name, Log: o.in.Servers.LogPath(w.Name), Executable: o.Entry.Executable(w.Executable), Paths: o.Definition.Paths,
				Container: *own, Ended: o.onEnd(w), StandIn: o.StandIn, APIServer: server,
			}))
		})
		if err := cmp.Or(err, shell); err != nil {
			return err
		}
	}
	return nil
}

// onEnd reports the end of a container as a crash once the operator has been ready, since it then misses part of the scenario.
func (o *operator) onEnd(w *install.Workload) func(kubelet.End) {
	var ends atomic.Int32
	return func(end kubelet.End) {
		if !end.Killed && o.allowCrash(end.Output) || !o.started.Load() && ends.Add(1) < startAttempts {
			return
		}
		o.in.OnCrash(fmt.Errorf("%s died (%s); the end of its log:\n%s", w.Name, end.Reason, process.LastLines(string(end.Output))))
	}
}
