package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/sys/loopback"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// The API server makes its connections through these sockets, which lie in its working folder.
const (
	// clusterSocket is for Services, pods and nodes.
	clusterSocket = "egress.sock"
	// urlSocket is for webhooks with a URL. Only a confined cluster uses it.
	urlSocket = "url.sock"
)

const (
	egressHeader    = "apiVersion: apiserver.k8s.io/v1beta1\nkind: EgressSelectorConfiguration\negressSelections:\n"
	egressSelection = "- {name: %s, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %s}}}}\n"
)

type dialer = func(context.Context, netip.AddrPort) (net.Conn, error)

// Route gives the cluster a way to the addresses of Services and pods, and to the harness's own webhooks.
func (c *cluster) Route(dial dialer) { c.route.Store(&dial) }

// Confined reports whether the cluster holds someone else's input.
func (c *cluster) Confined() bool { return c.spec.Confined }

// refuse fails the cell for want of consent, since it would go on differently from a cell that has it.
func (c *cluster) refuse(what string) error {
	err := outside.Refusal(what)
	c.spec.OnFailure(err)
	return err
}

func (c *cluster) startEgress(ctx context.Context) error {
	routes := map[string]http.HandlerFunc{clusterSocket: tunnel(c.dialCluster)}
	c.egress.Handler = http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		routes[path.Base(request.Context().Value(http.LocalAddrContextKey).(net.Addr).String())](response, request)
	})
	c.egress.ErrorLog = log.New(io.Discard, "", 0)
	config := egressHeader + fmt.Sprintf(egressSelection, "cluster", clusterSocket)
	sockets := []string{clusterSocket}
	if c.spec.Confined {
		guard, err := c.installGuard(ctx)
		if err != nil {
			return err
		}
		routes[guard.Addr().String()] = c.reviewStorage
		routes[urlSocket] = tunnel(func(ctx context.Context, target string) (net.Conn, error) {
			return c.dialURL(ctx, target, guard.Addr().String())
		})
		go func() { _ = c.egress.Serve(guard) }() // It ends when the cluster stops.
		config += fmt.Sprintf(egressSelection, "controlplane", urlSocket)
		sockets = append(sockets, urlSocket)
	}
	for _, socket := range sockets {
		if err := c.serveSocket(ctx, socket); err != nil {
			return err
		}
	}
	return os.WriteFile(c.path("egress.yaml"), []byte(config), 0o600)
}

func (c *cluster) serveSocket(ctx context.Context, name string) error {
	dir, err := os.Open(c.spec.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	// The path of a socket has at most 107 bytes, and the folder's may be longer.
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name))
	if err != nil {
		return err
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	go func() { _ = c.egress.Serve(listener) }() // It ends when the cluster stops.
	return nil
}

// kubeletPort is where the API server calls a node.
const kubeletPort = "10250"

// tunnel answers a CONNECT request.
func tunnel(dial func(ctx context.Context, target string) (net.Conn, error)) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		target, failure := dial(request.Context(), request.URL.Host)
		if failure != nil && request.URL.Port() == kubeletPort {
			failure = errors.New("a simulated node serves no logs, exec or port-forward; use --backend kind, or find an operator's log among the cluster's logs")
		}
		source, _, err := http.NewResponseController(response).Hijack()
		switch {
		case err != nil && failure == nil:
			_ = target.Close()
		case err != nil:
		case failure != nil:
			// The API server repeats this line in its error.
			_, _ = fmt.Fprintf(source, "HTTP/1.1 503 connection refused: %s\r\n\r\n", printable.Line(failure.Error()))
			_ = source.Close()
		default:
			_, _ = io.WriteString(source, "HTTP/1.1 200 OK\r\n\r\n")
			loopback.Join(source, target)
		}
	}
}

func (c *cluster) dialURL(ctx context.Context, target, guard string) (net.Conn, error) {
	if target == guard {
		return new(net.Dialer).DialContext(ctx, "tcp", target)
	}
	connection, err := c.dialRoute(ctx, target)
	if err != nil && ctx.Err() == nil {
		return nil, c.refuse("the API server would call " + target)
	}
	return connection, err
}

func (c *cluster) dialCluster(ctx context.Context, target string) (net.Conn, error) {
	// A Service with this external name is how people try a webhook that they have started themselves.
	switch {
	case !strings.HasPrefix(target, "localhost:"):
		return c.dialRoute(ctx, target)
	case c.spec.Confined:
		return nil, c.refuse("a Service would lead the API server to " + target)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", target)
}

// dialRoute connects only to what the harness has set up.
func (c *cluster) dialRoute(ctx context.Context, target string) (net.Conn, error) {
	address, err := netip.ParseAddrPort(target)
	route := c.route.Load()
	if err != nil || route == nil {
		return nil, errors.New("nothing runs at " + target)
	}
	return (*route)(ctx, address)
}
