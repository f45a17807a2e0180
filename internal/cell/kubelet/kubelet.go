// Package kubelet runs the pods of operators on the embedded backend. The real controllers make and schedule those
// pods, and this does a kubelet's part: volumes, variables, a sandbox for each container, probes, restarts, termination and the status.
package kubelet

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/override"
)

// user is the name under which the pods' status is written.
const user = "simulated-node"

// Program says what runs in the pods that carry its label.
type Program struct {
	// Name is used in messages, and Log is the file for its output.
	Name, Log string
	// Executable runs in Container, and in each init container that runs the same program.
	Executable string
	Container  corev1.Container
	// Paths are where the container sees the executable, besides the path in its command.
	Paths []string
	// APIServer is the one address outside that its pods can reach.
	APIServer netip.AddrPort
	// Ended is told why a container has ended that should have gone on, and what it wrote. It is then started again.
	Ended func(End)
	// StandIn is told what differs from a real pod. It must be safe for concurrent use.
	StandIn func(name string)
}

// End describes the end of a container.
type End struct {
	Reason string
	// Killed is set when a signal ended it.
	Killed bool
	Output []byte
}

// Kubelet is safe for concurrent use.
type Kubelet struct {
	client  kubernetes.Interface
	dir     string
	stop    context.CancelFunc
	working sync.WaitGroup

	mu       sync.Mutex
	programs map[string]Program
	pods     map[types.UID]*pod
	// address is the one that was last given to a pod.
	address netip.Addr
}

// Start begins to follow the pods that have override.PodLabel. dir is a private folder.
func Start(config *rest.Config, dir string) (*Kubelet, error) {
	client, err := kubernetes.NewForConfig(kube.As(config, user))
	if err != nil {
		return nil, err
	}
	// Endpoints may not be on loopback. These addresses are set aside for tests, and exist only inside the sandboxes.
	k := &Kubelet{client: client, dir: dir, programs: map[string]Program{}, pods: map[types.UID]*pod{}, address: netip.MustParseAddr("198.18.0.1")}
	ctx, stop := context.WithCancel(context.Background())
	k.stop = stop
	pods := coreinformers.NewFilteredPodInformer(client, "", 0, nil, func(options *metav1.ListOptions) { options.LabelSelector = override.PodLabel })
	_, err = pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { k.syncPod(ctx, object.(*corev1.Pod)) },
		UpdateFunc: func(_, object any) { k.syncPod(ctx, object.(*corev1.Pod)) },
		DeleteFunc: k.forget,
	})
	k.working.Go(func() { pods.RunWithContext(ctx) })
	return k, err
}

// Load makes a program known, and returns the value of override.PodLabel that asks for it.
func (k *Kubelet) Load(program Program) (label string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	label = strconv.Itoa(len(k.programs) + 1)
	k.programs[label] = program
	return label
}

// Stop kills every container, and waits for its end.
func (k *Kubelet) Stop() {
	k.stop()
	k.working.Wait()
}

// syncPod starts a pod that has been scheduled, and begins to terminate one that has been deleted.
func (k *Kubelet) syncPod(ctx context.Context, object *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	program, known := k.programs[object.Labels[override.PodLabel]]
	switch running := k.pods[object.UID]; {
	case running != nil:
		running.object.Store(object)
		if object.DeletionTimestamp != nil {
			running.cancel()
		}
	case object.Spec.NodeName == "":
	case object.DeletionTimestamp != nil:
		k.working.Go(func() { k.remove(ctx, object) })
	case known:
		k.address = k.address.Next()
		running = &pod{kubelet: k, program: program, address: k.address, dir: filepath.Join(k.dir, string(object.UID))}
		running.object.Store(object)
		k.pods[object.UID] = running
		running.exists, running.forget = context.WithCancelCause(ctx)
		var alive context.Context
		alive, running.cancel = context.WithCancel(running.exists)
		k.working.Go(func() {
			running.run(alive)
			running.releaseLeases(ctx)
			running.updateStatus(running.exists)
			k.remove(running.exists, object)
		})
	}
}

func (k *Kubelet) forget(object any) {
	if unknown, is := object.(cache.DeletedFinalStateUnknown); is {
		object = unknown.Obj
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if running := k.pods[object.(*corev1.Pod).UID]; running != nil {
		running.forget(errRemoved)
	}
}

// Dial connects to a port of the one pod with an address, or of a ready pod that a selector picks.
// It passes over a replica that is ready and does not listen yet.
func (k *Kubelet) Dial(target Target) (net.Conn, error) {
	k.mu.Lock()
	pods := slices.Collect(maps.Values(k.pods))
	k.mu.Unlock()
	failure := errors.New("no pod that really runs is ready there")
	for _, p := range pods {
		object := p.object.Load()
		container := p.container.Load()
		if container != nil && (p.address == target.Pod || target.Picks(object.Namespace, object.Labels) && (target.AlsoUnready || p.ready.Load())) {
			connection, err := container.Dial(netip.AddrPortFrom(p.address, portNumber(object.Spec, target.Port)))
			if err == nil {
				return connection, nil
			}
			failure = err
		}
	}
	return nil, failure
}
