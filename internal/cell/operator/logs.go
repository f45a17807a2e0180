package operator

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// Log returns what a part of the control plane has written, or an operator, also in pods that a step has removed.
func (in *Installation) Log(ctx context.Context, program string) ([]byte, error) {
	if o := in.operators[program]; o != nil {
		log, err := o.log(ctx)
		return slices.Concat(o.earlierLog, log), err
	}
	if in.Containers == nil {
		return in.fileLog(filepath.Base(program))
	}
	list, err := in.Client.Typed.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "component=" + program})
	if err != nil {
		return nil, err
	}
	return in.podLogs(ctx, program, list.Items, "")
}

// KeepLogs saves the operators' logs before a step that may remove pods, whose logs go with them on a real node.
func (in *Installation) KeepLogs(ctx context.Context) {
	for _, o := range in.operators {
		if in.Containers != nil {
			o.savedLog, _ = o.log(ctx) // A pod that has not started has none.
		}
	}
}

// retireLog notes that the pods whose log was saved have gone.
func (o *operator) retireLog() {
	o.earlierLog = append(o.earlierLog, o.savedLog...)
	o.savedLog = nil
}

func (o *operator) log(ctx context.Context) (all []byte, _ error) {
	for _, w := range o.Workloads {
		log, err := o.logOf(ctx, w)
		if err != nil {
			return nil, err
		}
		all = append(all, log...)
	}
	return all, nil
}

func (o *operator) logOf(ctx context.Context, w *install.Workload) ([]byte, error) {
	if o.in.Containers == nil {
		return o.in.fileLog(w.Name)
	}
	_, pods, err := o.podsOf(ctx, w)
	if err != nil {
		return nil, err
	}
	return o.in.podLogs(ctx, o.Definition.Name, pods, w.Container)
}

func (in *Installation) fileLog(name string) ([]byte, error) {
	starts, err := process.ReadLog(in.Servers.LogPath(name))
	return bytes.Join(starts, nil), err
}

func (in *Installation) podLogs(ctx context.Context, program string, pods []corev1.Pod, container string) (all []byte, _ error) {
	if len(pods) == 0 {
		return nil, fmt.Errorf("%s has no pod", program)
	}
	for _, pod := range pods {
		log, err := in.Client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container}).DoRaw(ctx)
		if err != nil {
			return nil, err
		}
		all = slices.Concat(all, in.previousLog(ctx, pod, container), log)
	}
	return all, nil
}

// previousLog returns what a container wrote before its last restart, or nil.
func (in *Installation) previousLog(ctx context.Context, pod corev1.Pod, container string) []byte {
	log, err := in.Client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container, Previous: true}).DoRaw(ctx)
	if err != nil {
		return nil
	}
	return log
}

// LogFiles names the log files of an operator that runs beside the cluster.
func (in *Installation) LogFiles(axis string) (files []string) {
	for _, w := range in.operators[axis].Workloads {
		files = append(files, in.Servers.LogPath(w.Name))
	}
	return files
}
