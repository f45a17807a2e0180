package operator

import (
	"cmp"
	"context"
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

	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// startAttempts is how often a container may end before it is first ready. Some start again once they have made their certificates.
const startAttempts = 4

// startInSandboxes creates the operator's Deployments too, and has the kubelet run their pods.
func (j *job) startInSandboxes(ctx context.Context) (err error) {
	if j.kubelet == nil {
		j.kubelet, err = kubelet.Start(j.Client.Config, filepath.Join(j.Dir, "pods"))
		if err != nil {
			return err
		}
		j.routes.toPods(j.kubelet)
	}
	j.ownStandIn("runs in a sandbox that holds only its executable")
	var all []*unstructured.Unstructured
	for _, p := range j.parts(map[string]any{}) {
		objects, err := j.objects(p)
		if err == nil {
			err = j.labelPods(objects)
		}
		if err == nil {
			err = j.createPart(ctx, p, j.namespace, j.withoutIdle(objects, true))
		}
		if err != nil {
			return err
		}
		all = append(all, objects...)
	}
	return j.awaitPods(ctx, all)
}

// labelPods tells the kubelet what to run in the pods of each workload.
func (j *job) labelPods(objects []*unstructured.Unstructured) error {
	url, err := j.apiServer()
	if err != nil {
		return err
	}
	server, err := netip.ParseAddrPort(strings.TrimPrefix(url, "https://"))
	if err != nil {
		return err
	}
	for _, w := range j.workloads() {
		var shell error
		err := w.editPod(objects, func(pod *corev1.PodTemplateSpec, own *corev1.Container) {
			if len(own.Command) > 0 && slices.Contains([]string{"sh", "bash"}, path.Base(own.Command[0])) {
				shell = fmt.Errorf("the Deployment %s starts it through a shell, which only its image has; patch its command to name the executable", w.deployment)
			}
			metav1.SetMetaDataLabel(&pod.ObjectMeta, override.PodLabel, j.kubelet.Load(kubelet.Program{
				Name: w.name, Log: j.Servers.LogPath(w.name), Executable: j.entry.Executable(w.executable), Paths: j.definition.Paths,
				Container: *own, Ended: j.onEnd(w), StandIn: j.StandIn, APIServer: server,
			}))
		})
		if err := cmp.Or(err, shell); err != nil {
			return err
		}
	}
	return nil
}

// onEnd counts a restart as a crash once the operator has been ready, since it then misses part of the scenario.
func (j *job) onEnd(w *workload) func(kubelet.End) {
	var ends atomic.Int32
	return func(end kubelet.End) {
		if !end.Killed && j.allowCrash(end.Output) || !j.started.Load() && ends.Add(1) < startAttempts {
			return
		}
		j.OnCrash(fmt.Errorf("%s died (%s); the end of its log:\n%s", w.name, end.Reason, process.LastLines(string(end.Output))))
	}
}
