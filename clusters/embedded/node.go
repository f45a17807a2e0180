package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/restmapper"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/kwok/controllers"
	kwoklog "sigs.k8s.io/kwok/pkg/log"

	"github.com/kuberepro/kuberepro/clusters/embedded/internal/podlife"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

const nodeName = "simulated-node"

// declaredFeatures are those for which the scheduler or the API server may ask a node, sorted. Where a feature's gate is off,
// no pod can use it, and an older API server drops the whole list.
var declaredFeatures = []string{
	"InPlacePodLevelResourcesVerticalScaling", "InPlacePodVerticalScalingInitContainers", "InPlacePodVerticalScalingMemoryBackedVolumes",
	"RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport", "VolumeBindMountOptions",
}

// startNode registers the nodes and plays their kubelets inside this process.
func (c *cluster) startNode(ctx context.Context) error {
	if err := c.registerNodes(ctx); err != nil {
		return fmt.Errorf("registering the simulated node: %w", err)
	}
	return c.runNodes(ctx)
}

func (c *cluster) runNodes(ctx context.Context) error {
	config, err := c.kwokConfig(ctx)
	if err != nil {
		return err
	}
	controller, err := controllers.NewController(config)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(c.servers.LogPath(nodeName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	running, cancel := context.WithCancel(kwoklog.NewContext(ctx, kwoklog.NewLogger(log, kwoklog.LevelInfo)))
	c.configurePods(config)
	awaitPods, err := c.pods.start(running)
	c.stopNode = func() {
		cancel()
		awaitPods()
		_ = log.Close() // Writes to it are unbuffered.
	}
	if err := errors.Join(err, controller.Start(running)); err != nil {
		return fmt.Errorf("starting the simulated node: %w", err)
	}
	return nil
}

func (c *cluster) configurePods(config controllers.Config) {
	replaced := func(name string) bool {
		stages := config.LocalStages[internalversion.StageResourceRef{APIGroup: "v1", Kind: "Pod"}]
		return slices.ContainsFunc(stages, func(stage *internalversion.Stage) bool { return stage.Name == name })
	}
	c.pods.client = config.TypedClient
	c.pods.node = podlife.Node{
		StartDelay: c.spec.Simulation.PodStartDelay, NewAddress: c.newAddress, ReportsSandbox: !isBefore(c.spec.Versions["kubernetes"], "1.29"),
		SkipStart: replaced(podStartStage), SkipInitFailure: replaced(podInitFailsStage), SkipFinish: replaced(podFinishStage),
	}
}

func (c *cluster) kwokConfig(ctx context.Context) (controllers.Config, error) {
	stages, err := loadStages(c.spec.Simulation)
	if err != nil {
		return controllers.Config{}, err
	}
	// For any other kind, kwok reads OpenAPI 3.
	if isBefore(c.spec.Versions["kubernetes"], "1.24") {
		maps.DeleteFunc(stages, func(ref internalversion.StageResourceRef, _ []*internalversion.Stage) bool {
			return ref.Kind != "Pod" && ref.Kind != "Node"
		})
		c.standIns = append(c.standIns, "no simulated volumes or load balancers before Kubernetes 1.24")
	}
	config, err := c.restConfig(simulatedNode)
	if err != nil {
		return controllers.Config{}, err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return overrideFilter{&c.overrides, trimmedOpenAPI{next}}
	})
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return controllers.Config{}, err
	}
	reclaimPolicy := func(name string) (corev1.PersistentVolumeReclaimPolicy, error) {
		class, err := typed.StorageV1().StorageClasses().Get(ctx, name, metav1.GetOptions{})
		return ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete), err
	}
	untyped, err := dynamic.NewForConfig(config)
	return controllers.Config{
		Clock:                     clock.RealClock{},
		TypedClient:               typed,
		DynamicClient:             untyped,
		RESTClient:                typed.Discovery().RESTClient(),
		RESTMapper:                restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(typed.Discovery())),
		ID:                        nodeName,
		ManageAllNodes:            true,
		NodeIP:                    c.podNetwork() + ".0.1",
		CIDR:                      c.podNetwork() + ".128.1/17",
		FuncMap:                   map[string]any{"ReclaimPolicy": reclaimPolicy},
		LocalStages:               stages,
		NodeLeaseDurationSeconds:  40,
		NodeLeaseParallelism:      1,
		NodePlayStageParallelism:  1,
		PodPlayStageParallelism:   4,
		PodsOnNodeSyncParallelism: 1,
	}, err
}

func (c *cluster) nodeNames() []string {
	names := []string{nodeName}
	for number := 2; number <= c.spec.Nodes; number++ {
		names = append(names, fmt.Sprint(nodeName, "-", number))
	}
	return names
}

func (c *cluster) registerNode(ctx context.Context, name string, labels map[string]string) error {
	server, err := c.admin.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("256"),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("10Ti"),
		corev1.ResourcePods:             resource.MustParse("1000"),
	}
	all := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH}
	maps.Copy(all, labels)
	_, err = c.admin.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: all},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Addresses:        []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: c.newAddress()}},
			DeclaredFeatures: declaredFeatures,
			// An injector may choose its kind of sidecar by the kubelet's version.
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: server.GitVersion, OperatingSystem: "linux", Architecture: runtime.GOARCH},
		},
	}, metav1.CreateOptions{})
	return err
}

// AddNode returns once the new node takes pods.
func (c *cluster) AddNode(ctx context.Context, name string, labels map[string]string) error {
	if err := c.registerNode(ctx, name, labels); err != nil {
		return err
	}
	return await.Success(ctx, await.StartLimit, "the node "+name, func(ctx context.Context) error { return c.checkTaints(ctx, name) })
}

func (c *cluster) registerNodes(ctx context.Context) error {
	for _, name := range c.nodeNames() {
		if err := c.registerNode(ctx, name, nil); err != nil {
			return err
		}
	}
	_, err := c.admin.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "kuberepro/simulated",
	}, metav1.CreateOptions{})
	return err
}

// untaintReadyNodes lifts the not-ready taint of each new node that is Ready, as the controller manager would once it runs.
func (c *cluster) untaintReadyNodes(ctx context.Context) error {
	nodes, err := c.admin.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		isReady := slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
		if isReady && len(node.Spec.Taints) > 0 {
			node.Spec.Taints = nil
			_, failure := c.admin.CoreV1().Nodes().Update(ctx, &node, metav1.UpdateOptions{})
			err = cmp.Or(err, failure)
		}
	}
	return err
}

func (c *cluster) nodeSchedulable(ctx context.Context) error {
	for _, name := range c.nodeNames() {
		if c.overrides.has(nodeObject(name), override.Existence, override.Spec, override.Ready) {
			continue // It is the scenario that broke it.
		}
		if err := c.checkTaints(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) checkTaints(ctx context.Context, name string) error {
	node, err := c.admin.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable {
			return fmt.Errorf("the simulated node has the taint %s", taint.Key)
		}
	}
	return nil
}

// podNetwork is the first half of every address of a simulated node or pod. The API server refuses loopback addresses
// in endpoints, so they come from a range that is set aside for tests, unless a program on this machine may dial them.
func (c *cluster) podNetwork() string {
	if c.spec.Loopback {
		return "127.244"
	}
	return "198.19"
}

// newAddress counts through the lower half of the network. A scenario's own Stages take theirs from the upper half.
func (c *cluster) newAddress() string {
	number := c.addressCount.Add(1) % (1 << 15)
	return fmt.Sprintf("%s.%d.%d", c.podNetwork(), number>>8, number&0xff)
}
