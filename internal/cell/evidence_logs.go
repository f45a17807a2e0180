package cell

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberepro/kuberepro/clusters"
)

// maxEndedLog is how much is kept of the output of one container that has ended.
const maxEndedLog = 4 << 20

// keepEndedLogs follows the log of each container on a real node, and appends it to NAMESPACE_POD_CONTAINER.ended.log when the container ends.
// The backend saves only the logs that are there at the end, which leaves out init containers, restarts and deleted pods.
func (r *run) keepEndedLogs(ctx context.Context) error {
	if _, podsRun := r.cluster.(clusters.ContainerCluster); !podsRun {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	// A cluster that was started ahead of its cell moves this folder only after the clean-up.
	dir := r.logs
	var followers sync.WaitGroup
	factory := informers.NewSharedInformerFactory(r.client.Typed, 0)
	r.onCleanUp(func(context.Context) error {
		cancel()
		factory.Shutdown()
		followers.Wait()
		return nil
	})
	followed := map[string]bool{}
	follow := func(item any) {
		pod := item.(*corev1.Pod)
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.State.Waiting == nil && !followed[status.ContainerID] && pod.Namespace != metav1.NamespaceSystem {
				followed[status.ContainerID] = true
				// A log that cannot be had changes no outcome.
				followers.Go(func() { _ = r.followLog(ctx, dir, pod, status.Name) })
			}
		}
	}
	_, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: follow, UpdateFunc: func(_, item any) { follow(item) }})
	factory.Start(ctx.Done())
	return err
}

func (r *run) followLog(ctx context.Context, dir string, pod *corev1.Pod, container string) error {
	options := &corev1.PodLogOptions{Container: container, Follow: true, LimitBytes: new(int64(maxEndedLog))}
	stream, err := r.client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return err
	}
	output, err := io.ReadAll(stream)
	if err := errors.Join(err, stream.Close()); err != nil || len(output) == 0 {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, pod.Namespace+"_"+pod.Name+"_"+container+".ended.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(output)
	return errors.Join(err, file.Close())
}
