package fault

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// TouchAnnotation is the one with which the harness changes an object without changing what it asks for.
const TouchAnnotation = "kuberepro.invalid/touched"

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Proxy passes on an operator's requests with its own token. It is safe for concurrent use.
type Proxy struct {
	Address netip.AddrPort

	server   *http.Server
	target   *url.URL
	upstream *http.Transport
	admin    dynamic.Interface
	// crashes counts those so far. A connection from before the last one is never answered again.
	crashes atomic.Int64

	mu    sync.Mutex
	armed []*Fault
	// lagging holds the time until which each kind's watches are held back.
	lagging map[schema.GroupResource]time.Time
}

type crashesBefore struct{}

// Start listens on the API server's own IP address, so that its certificate serves here too.
func Start(admin *rest.Config, certificate tls.Certificate) (*Proxy, error) {
	target, badHost := url.Parse(admin.Host)
	secure, badAuthority := rest.TLSConfigFor(rest.AnonymousClientConfig(admin))
	client, badClient := dynamic.NewForConfig(admin)
	if err := errors.Join(badHost, badAuthority, badClient); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.ParseIP(target.Hostname())})
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		Address: netip.MustParseAddrPort(listener.Addr().String()), target: target, admin: client, lagging: map[schema.GroupResource]time.Time{},
		upstream: &http.Transport{TLSClientConfig: secure, MaxIdleConnsPerHost: 32, DisableCompression: true},
	}
	p.server = &http.Server{
		Handler: p, TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}, ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, crashesBefore{}, p.crashes.Load())
		},
	}
	go func() { _ = p.server.ServeTLS(listener, "", "") }() // It ends with Close.
	return p, nil
}

// Close ends every connection.
func (p *Proxy) Close() error {
	defer p.upstream.CloseIdleConnections()
	return p.server.Close()
}

// Arm makes a fault wait for its write.
func (p *Proxy) Arm(f *Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.struck = make(chan struct{})
	p.armed = append(p.armed, f)
}

// Disarm reports whether the fault has struck. It will not do so later.
func (p *Proxy) Disarm(f *Fault) (struck bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.remove(f)
}

func (p *Proxy) remove(f *Fault) (wasArmed bool) {
	wasArmed = slices.Contains(p.armed, f)
	p.armed = slices.DeleteFunc(p.armed, func(other *Fault) bool { return other == f })
	return wasArmed
}

// due returns the fault that is armed for a write, or nil.
func (p *Proxy) due(write Write) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.armed, func(f *Fault) bool { return f.At.covers(write) }); at >= 0 {
		return p.armed[at]
	}
	return nil
}

// strike reports whether the fault was still armed.
func (p *Proxy) strike(f *Fault) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.remove(f) {
		return false
	}
	switch f.Kind {
	case Crash:
		p.crashes.Add(1)
	case Lag:
		p.lagging[f.At.Resource] = time.Now().Add(LagTime)
	}
	close(f.struck)
	return true
}

// freeze never returns for an operator that has crashed.
func (p *Proxy) freeze(ctx context.Context) {
	if ctx.Value(crashesBefore{}) != p.crashes.Load() {
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	}
}

func (p *Proxy) ServeHTTP(to http.ResponseWriter, r *http.Request) {
	p.freeze(r.Context())
	forwarder := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(p.target) }, Transport: p.upstream, FlushInterval: -1, ErrorLog: p.server.ErrorLog,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {
			p.freeze(r.Context())
			panic(http.ErrAbortHandler)
		},
	}
	info, err := requests.NewRequestInfo(r)
	switch {
	case err != nil || !info.IsResourceRequest || r.URL.Query().Has("dryRun"):
	case info.Verb == "watch":
		forwarder.ModifyResponse = func(response *http.Response) error {
			response.Body = laggingBody{response.Body, p, schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}}
			return nil
		}
	case r.Method != http.MethodGet:
		p.serveWrite(to, r, info, &forwarder)
		return
	}
	forwarder.ServeHTTP(to, r)
}

// serveWrite passes on the writes that a fault skips one at a time, since only an answer shows whether one counts.
func (p *Proxy) serveWrite(to http.ResponseWriter, r *http.Request, info *request.RequestInfo, forwarder *httputil.ReverseProxy) {
	write := Write{info.Verb, schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, info.Subresource, info.Namespace, info.Name}
	if write.Verb == "create" && write.Name == "" {
		write.Name = nameIn(r)
	}
	f := p.due(write)
	if f == nil {
		forwarder.ServeHTTP(to, r)
		return
	}
	f.turn.Lock()
	if f.Skip > 0 {
		defer f.turn.Unlock()
		forwarder.ModifyResponse = func(response *http.Response) error {
			if response.StatusCode < http.StatusMultipleChoices {
				f.Skip--
			}
			return nil
		}
	} else {
		f.turn.Unlock()
		p.freeze(r.Context())                                                        // Another write may have been struck during the wait.
		forwarder.ModifyResponse = p.disturb(r.Context(), f, write, info.APIVersion) //nolint:bodyclose // The forwarder closes it.
	}
	forwarder.ServeHTTP(to, r)
}

// disturb does what comes before the write. It returns what looks at the answer, and withholds it by failing.
func (p *Proxy) disturb(ctx context.Context, f *Fault, write Write, version string) func(*http.Response) error {
	switch f.Kind {
	case Lag:
		p.strike(f)
	case Conflict:
		// If this fails there is no conflict, and the fault stays armed.
		_ = Touch(ctx, p.admin.Resource(write.Resource.WithVersion(version)).Namespace(write.Namespace), write.Name)
	}
	return func(response *http.Response) error {
		accepted := response.StatusCode < http.StatusMultipleChoices
		switch {
		case f.Kind == Conflict && response.StatusCode == http.StatusConflict:
			p.strike(f)
		case (f.Kind == Crash || f.Kind == LostReply) && accepted && p.strike(f):
			return errors.New("the answer is withheld")
		}
		return nil
	}
}

// Touch changes an object's version, and nothing that it asks for.
func Touch(ctx context.Context, resource dynamic.ResourceInterface, name string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%d"}}}`, TouchAnnotation, time.Now().UnixNano())
	_, err := resource.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: timeline.FieldManager})
	return err
}

// nameIn reads the name of what is to be created. Built-in kinds may travel as protobuf.
func nameIn(r *http.Request) string {
	body, _ := io.ReadAll(r.Body) // The API server refuses one that was cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	var partial metav1.PartialObjectMetadata
	if json.Unmarshal(body, &partial) == nil {
		return partial.Name
	}
	decoded, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if object, err := meta.Accessor(decoded); err == nil {
		return object.GetName()
	}
	return ""
}

// laggingBody delays a watch, and keeps its order.
type laggingBody struct {
	io.ReadCloser
	proxy    *Proxy
	resource schema.GroupResource
}

func (b laggingBody) Read(into []byte) (int, error) {
	count, err := b.ReadCloser.Read(into)
	b.proxy.mu.Lock()
	until := b.proxy.lagging[b.resource]
	b.proxy.mu.Unlock()
	time.Sleep(time.Until(until))
	return count, err
}
