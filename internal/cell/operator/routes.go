package operator

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
)

// routes lead from Services and pods to the operators that run beside a cluster. It is safe for concurrent use.
type routes struct {
	pods atomic.Pointer[kubelet.Kubelet]
	// processes maps an axis to its route, and allowed holds the addresses of the harness's own webhooks.
	processes, allowed sync.Map
}

// route leads every Service that would select a workload's pod to the address at which its process serves webhooks.
type route struct {
	workload *install.Workload
	address  netip.AddrPort
}

func (r *routes) dial(ctx context.Context, target kubelet.Target) (net.Conn, error) {
	for _, value := range r.processes.Range {
		if to := value.(route); target.Picks(to.workload.Namespace, to.workload.Labels) {
			return new(net.Dialer).DialContext(ctx, "tcp", to.address.String())
		}
	}
	if pods := r.pods.Load(); pods != nil {
		return pods.Dial(target)
	}
	return nil, errors.New("no pod really runs there")
}

// Allow lets a confined API server call a webhook of the harness's own.
func (in *Installation) Allow(address string) { in.routes.allowed.Store(address, true) }

// dial makes the API server's connections.
func (in *Installation) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if _, allowed := in.routes.allowed.Load(address.String()); allowed {
		return new(net.Dialer).DialContext(ctx, "tcp", address.String())
	}
	target, err := kubelet.Resolve(ctx, in.Client.Typed, address)
	if err != nil {
		return nil, err
	}
	return in.routes.dial(ctx, target)
}

// Proxy returns the proxy between an operator and the API server. It is nil unless the script causes faults.
func (in *Installation) Proxy(axis string) *fault.Proxy { return in.proxies[axis] }

// apiServerURL is where an operator that runs beside the cluster sends its requests.
func (o *operator) apiServerURL() (string, error) {
	if !o.in.Script.Proxied {
		return o.Client.Config.Host, nil
	}
	axis := o.Definition.Name
	if o.in.proxies[axis] == nil {
		certificate, err := o.in.Simulated.ServingCertificate()
		if err != nil {
			return "", err
		}
		proxy, err := fault.Start(o.Client.Config, certificate)
		if err != nil {
			return "", err
		}
		o.in.proxies[axis] = proxy
		o.Differs("reaches the API server through the harness's proxy, which causes the faults")
	}
	return "https://" + o.in.proxies[axis].Address.String(), nil
}
