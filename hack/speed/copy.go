package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// fromCopy compares a kind cluster from a copy with a new one.
func (b *bench) fromCopy(ctx context.Context) (err error) {
	spec, err := cachedSpec(ctx)
	if err != nil {
		return err
	}
	backend := kind.New()
	copying, name := backend.(copies.Backend), copies.Copy{ID: "bench", Owner: "bench"}
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Remove()) }()
	spec.Dir = folder.Path
	saved, err := copying.MakeCopy(ctx, spec, name, func(context.Context, clusters.Cluster) error { return nil })
	if err != nil {
		return err
	}
	defer func() {
		_, _, unremoved := copying.Copies(context.WithoutCancel(ctx), name.Owner, time.Now())
		err = errors.Join(err, unremoved)
	}()
	own := viaStart(func(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
		return copying.StartCopy(ctx, spec, saved)
	})
	return b.raceStarts(ctx, "a kind cluster that runs a pod, from a copy", spec, runPod, []rival{{"a copy", own, 0}, {"a new one,", viaBackend(backend), 2.5}})
}

func runPod(ctx context.Context, spec clusters.Spec, config *rest.Config) error {
	if err := createPod(ctx, spec, config); err != nil {
		return err
	}
	pods := kubernetes.NewForConfigOrDie(config).CoreV1().Pods(metav1.NamespaceDefault)
	return await.Success(ctx, await.StartLimit, "the pod to run", func(ctx context.Context) error {
		pod, err := pods.Get(ctx, "a", metav1.GetOptions{})
		if err == nil && pod.Status.Phase != corev1.PodRunning {
			return errors.New("it is " + string(pod.Status.Phase))
		}
		return err
	})
}
