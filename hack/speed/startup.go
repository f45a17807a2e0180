package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

const kubernetesVersion = "1.32.3"

// starter returns a cluster's credentials as soon as its maker says that it is up.
type starter func(ctx context.Context, spec clusters.Spec) (config *rest.Config, stop func() error, err error)

func (b *bench) startUp(ctx context.Context) error {
	spec, err := cachedSpec(ctx)
	if err != nil {
		return err
	}
	// The first start fills the cache from which the others are prepared, as any earlier cell does.
	own := viaBackend(embedded.New().(cell.Preparing).Preparing(memo.Open(filepath.Join(b.dir, "prepared")), kubernetesVersion))
	if _, err := timeUse(ctx, spec, own, createPod); err != nil {
		return err
	}
	rivals := []rival{{"embedded", own, 0}, {"kind", viaBackend(kind.New()), 10}, {"kwokctl", b.viaKwokctl, 1.5}, {"envtest", viaEnvtest, 1.5}}
	return b.raceStarts(ctx, "a usable cluster", spec, createPod, rivals)
}

// rival is a way to start a cluster, with the least ratio of its time to that of the first rival.
type rival struct {
	name  string
	start starter
	least float64
}

// raceStarts takes the median of a few starts, in turn.
func (b *bench) raceStarts(ctx context.Context, measure string, spec clusters.Spec, use func(context.Context, clusters.Spec, *rest.Config) error, rivals []rival) error {
	times := map[string][]time.Duration{}
	for range rounds {
		for _, rival := range rivals {
			took, err := timeUse(ctx, spec, rival.start, use)
			if err != nil {
				return fmt.Errorf("%s: %w", rival.name, err)
			}
			times[rival.name] = append(times[rival.name], took)
		}
	}
	for _, rival := range rivals[1:] {
		b.compare(measure, median(times[rivals[0].name]), rival.name, median(times[rival.name]), rival.least)
	}
	return nil
}

// timeUse counts from the start until use is done, and leaves out the stop.
func timeUse(ctx context.Context, spec clusters.Spec, start starter, use func(context.Context, clusters.Spec, *rest.Config) error) (time.Duration, error) {
	folder, err := scratch.New()
	if err != nil {
		return 0, err
	}
	spec.Dir, spec.LogDir = folder.Path, folder.Path
	began := time.Now()
	config, stop, err := start(ctx, spec)
	if err != nil {
		return 0, errors.Join(err, folder.Remove())
	}
	err = use(ctx, spec, config)
	return time.Since(began), errors.Join(err, stop(), folder.Remove())
}

func createPod(ctx context.Context, _ clusters.Spec, config *rest.Config) error {
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	return await.Success(ctx, await.StartLimit, "a pod to be accepted", func(ctx context.Context) error {
		nodes, err := core.Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
			}) {
				return errors.New(node.Name + " is not Ready")
			}
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "example.invalid/a:1"}}}}
		_, err = core.Pods(metav1.NamespaceDefault).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
}

// cachedSpec gives every rival the same programs.
func cachedSpec(ctx context.Context) (spec clusters.Spec, err error) {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return spec, err
	}
	obtain := func(program string, versions ...string) (map[string]string, error) {
		entry, err := store.Get(ctx, artifacts.Request{Program: program, Version: version.MustParse(versions[0]), Report: func(string) {}})
		return entry.Binaries(), err
	}
	spec = clusters.Spec{Binaries: map[string]string{}, OnFailure: func(err error) { log.Print(err) }, Versions: map[string]string{
		"kubernetes": kubernetesVersion, "etcd": embedded.New().Info().Programs["etcd"][0],
	}}
	for program, release := range map[string]string{"kubernetes": kubernetesVersion, "kubectl": kubernetesVersion, "etcd": spec.Versions["etcd"]} {
		binaries, err := obtain(program, release)
		if err != nil {
			return spec, err
		}
		maps.Copy(spec.Binaries, binaries)
	}
	spec.NodeImage, err = kind.New().(clusters.ImageBackend).NodeImage(ctx, clusters.ImageRequest{Kubernetes: kubernetesVersion, MayPull: store.MayDownload(), Obtain: obtain, Report: func(string) {}})
	return spec, err
}

func viaBackend(backend clusters.Backend) starter { return viaStart(backend.Start) }

func viaStart(start func(context.Context, clusters.Spec) (clusters.Cluster, error)) starter {
	return func(ctx context.Context, spec clusters.Spec) (*rest.Config, func() error, error) {
		cluster, err := start(ctx, spec)
		if err != nil {
			return nil, nil, err
		}
		return clientcmdConfig(cluster.Access().Kubeconfig, func() error { return cluster.Stop(context.WithoutCancel(ctx)) })
	}
}

func clientcmdConfig(kubeconfig string, stop func() error) (*rest.Config, func() error, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	config.QPS = -1
	return config, stop, nil
}

// viaEnvtest has no node and no controller, and so does less than the others.
func viaEnvtest(_ context.Context, spec clusters.Spec) (*rest.Config, func() error, error) {
	environment := &envtest.Environment{UseExistingCluster: new(false), ControlPlane: envtest.ControlPlane{
		APIServer: &envtest.APIServer{Path: spec.Binaries["kube-apiserver"]}, Etcd: &envtest.Etcd{Path: spec.Binaries["etcd"]}, KubectlPath: spec.Binaries["kubectl"],
	}}
	// With no route out, it could not pick an address of its own.
	environment.ControlPlane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	config, err := environment.Start()
	return config, environment.Stop, err
}

func (b *bench) viaKwokctl(ctx context.Context, spec clusters.Spec) (*rest.Config, func() error, error) {
	kubeconfig := filepath.Join(spec.Dir, "kubeconfig")
	kwokctl := func(args ...string) error {
		env := []string{"KWOK_WORKDIR=" + spec.Dir, "KUBECONFIG=" + kubeconfig, "KWOK_KUBE_VERSION=v" + kubernetesVersion, "PATH=" + filepath.Dir(spec.Binaries["kubectl"])}
		_, err := process.Output(context.WithoutCancel(ctx), spec.Dir, env, filepath.Join(b.tools, "kwokctl"), args...)
		return err
	}
	create := []string{
		"create", "cluster", "--runtime=binary", "--kwok-controller-binary=" + filepath.Join(b.tools, "kwok"),
		"--extra-args=kube-apiserver=advertise-address=127.0.0.1", "--extra-args=kube-apiserver=endpoint-reconciler-type=none",
	}
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		create = append(create, "--"+name+"-binary="+spec.Binaries[name])
	}
	stop := func() error { return kwokctl("delete", "cluster") }
	for _, arguments := range [][]string{create, {"scale", "node", "--replicas=1"}} {
		if err := kwokctl(arguments...); err != nil {
			return nil, nil, errors.Join(err, stop())
		}
	}
	return clientcmdConfig(kubeconfig, stop)
}
