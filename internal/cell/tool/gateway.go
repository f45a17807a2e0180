package tool

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/sys/loopback"
)

// Gateway stands between one command and the API server. The command so holds none of the cluster's keys,
// and the cell learns of its writes and of the server's warnings.
type Gateway struct {
	hooks      Hooks
	upstream   *url.URL
	transport  http.RoundTripper
	server     http.Server
	token      string
	kubeconfig []byte

	mu      sync.Mutex
	traffic Traffic
}

// Hooks tie a gateway to its cell.
type Hooks struct {
	// Watch and Node are told of a write before it is passed on, from any goroutine.
	Watch func(kube.Ref)
	// Node is nil where nodes are real.
	Node override.Yielder
	// Containers lets the command read the logs of containers, and run programs in them.
	Containers bool
}

// Traffic is what has gone through a gateway.
type Traffic struct {
	Warnings []string
	// Managers are the names under which the command wrote.
	Managers []string
}

// OpenGateway starts one on loopback. Close must follow.
func OpenGateway(ctx context.Context, client *kube.Client, hooks Hooks) (_ *Gateway, err error) {
	g := &Gateway{hooks: hooks, token: rand.Text()}
	g.upstream, _, err = rest.DefaultServerUrlFor(client.Config)
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(client.Config)
	if hooks.Containers {
		config.NextProtos = []string{"http/1.1"} // HTTP/2 cannot be upgraded to a stream.
	}
	g.transport, err = rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	listener, authority, err := loopback.ListenWithTLS(ctx)
	if err != nil {
		return nil, err
	}
	const name = "kuberepro"
	g.kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + listener.Addr().String(), CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: g.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: client.Namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	g.server = http.Server{Handler: g, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = g.server.Serve(listener) }() // It ends with Close.
	return g, nil
}

// Close ends the gateway and its connections.
func (g *Gateway) Close() error { return g.server.Close() }

// Traffic returns what has gone through so far.
func (g *Gateway) Traffic() Traffic {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Traffic{Warnings: slices.Clone(g.traffic.Warnings), Managers: slices.Clone(g.traffic.Managers)}
}

func (g *Gateway) note(list *[]string, texts ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, text := range texts {
		if !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
}

func (g *Gateway) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+g.token)) != 1 {
		http.Error(response, "the token is wrong", http.StatusUnauthorized)
		return
	}
	request.Header.Del("Authorization")
	about, allowed := targetOf(request.URL.Path)
	if !allowed || about.reachesContainer() && !g.hooks.Containers {
		http.Error(response, "kuberepro lets a step reach only the objects of the cluster", http.StatusForbidden)
		return
	}
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") && !about.reachesContainer() {
		if err := g.beforeWrite(request, about); err != nil {
			http.Error(response, err.Error(), http.StatusBadGateway)
			return
		}
	}
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(g.upstream) }, Transport: g.transport, ModifyResponse: g.inspect, ErrorLog: g.server.ErrorLog,
		ErrorHandler: func(response http.ResponseWriter, _ *http.Request, err error) {
			http.Error(response, err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(response, request)
}

// beforeWrite tells the cell of a write that is about to be passed on.
func (g *Gateway) beforeWrite(request *http.Request, about target) error {
	agent, _, _ := strings.Cut(request.UserAgent(), "/")
	g.note(&g.traffic.Managers, cmp.Or(request.URL.Query().Get("fieldManager"), agent))
	if about.Resource.Resource != "" && !strings.HasSuffix(about.Resource.Resource, "reviews") {
		g.hooks.Watch(about.Ref)
	}
	return g.override(request, about)
}

// inspect keeps the warnings of an answer, and refuses a redirect to another server.
func (g *Gateway) inspect(response *http.Response) error {
	if to, err := response.Location(); err == nil && to.Host != g.upstream.Host {
		return errors.New("the answer leads to another server")
	}
	g.note(&g.traffic.Warnings, kube.WarningsOf(response)...)
	return nil
}
