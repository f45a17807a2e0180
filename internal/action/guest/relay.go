package guest

import (
	"context"
	"errors"
	"net"
	"net/url"
	"sync/atomic"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberepro/kuberepro/internal/sys/loopback"
)

// relay tells whether a command has called its API server. It passes bytes on unread, so TLS and the command's credentials stay as they are.
type relay struct {
	net.Listener
	used atomic.Bool
}

// openRelay points a kubeconfig at a new port on its server's own address, for which the server's certificate holds too. Close must follow.
func openRelay(ctx context.Context, kubeconfig string) (*relay, error) {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, err
	}
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(server.Hostname(), "0"))
	if err != nil {
		return nil, err
	}
	cluster.Server = "https://" + listener.Addr().String()
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	r := &relay{Listener: listener}
	go r.serve(ctx, server.Host)
	return r, nil
}

func (r *relay) serve(ctx context.Context, server string) {
	for {
		client, err := r.Accept()
		if err != nil {
			return
		}
		r.used.Store(true)
		go func() {
			target, err := new(net.Dialer).DialContext(ctx, "tcp", server)
			if err != nil {
				_ = client.Close()
				return
			}
			loopback.Join(client, target)
		}()
	}
}
