package operator

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
)

// routes lead from Services and pods to the operators that run beside a cluster. It is safe for concurrent use.
type routes struct {
	mu        sync.Mutex
	pods      *kubelet.Kubelet
	processes map[string]route
	// own holds the addresses of the harness's own webhooks.
	own sync.Map
}

// route leads every Service that would select a process's pod to the address of its webhooks.
type route struct {
	namespace string
	labels    map[string]string
	address   netip.AddrPort
}

func (r *routes) toPods(pods *kubelet.Kubelet) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pods = pods
}

func (r *routes) add(axis string, to route) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.processes == nil {
		r.processes = map[string]route{}
	}
	r.processes[axis] = to
}

func (r *routes) dial(ctx context.Context, target kubelet.Target) (net.Conn, error) {
	r.mu.Lock()
	processes := slices.Collect(maps.Values(r.processes))
	pods := r.pods
	r.mu.Unlock()
	for _, process := range processes {
		if target.Picks(process.namespace, process.labels) {
			return new(net.Dialer).DialContext(ctx, "tcp", process.address.String())
		}
	}
	if pods == nil {
		return nil, errors.New("no pod really runs there")
	}
	return pods.Dial(target)
}

// Allow lets a confined API server call a webhook of the harness's own.
func (in *Installation) Allow(address string) { in.routes.own.Store(address, true) }

func (in *Installation) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if _, own := in.routes.own.Load(address.String()); own {
		return new(net.Dialer).DialContext(ctx, "tcp", address.String())
	}
	target, err := kubelet.Resolve(ctx, in.Client.Typed, address)
	if err != nil {
		return nil, err
	}
	return in.routes.dial(ctx, target)
}
