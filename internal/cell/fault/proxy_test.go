package fault

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

const things = "/apis/example.com/v1/namespaces/n/things"

// rig is a proxy in front of a server that counts writes, and refuses an update after a patch.
type rig struct {
	*Proxy
	server  *httptest.Server
	writes  atomic.Int32
	patched atomic.Bool
	events  chan string
	// delay is how long a write takes, so that two are under way at once.
	delay atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{events: make(chan string)}
	r.server = httptest.NewTLSServer(http.HandlerFunc(func(to http.ResponseWriter, request *http.Request) {
		switch {
		case request.Method == http.MethodPatch:
			r.patched.Store(true)
		case request.Method == http.MethodPut && r.patched.Swap(false):
			to.WriteHeader(http.StatusConflict)
		case request.Method != http.MethodGet:
			r.writes.Add(1)
			time.Sleep(time.Duration(r.delay.Load()))
		case request.URL.Query().Has("watch"):
			_ = http.NewResponseController(to).Flush()
			_, _ = fmt.Fprintln(to, <-r.events)
		}
	}))
	var err error
	r.Proxy, err = Start(&rest.Config{Host: r.server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, r.server.TLS.Certificates[0])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = r.Close()
		r.server.Close()
	})
	return r
}

func (r *rig) arm(kind Kind, verb, name string, skip int) *Fault {
	f := &Fault{Kind: kind, Skip: skip, At: Write{Verb: verb, Resource: schema.GroupResource{Group: "example.com", Resource: "things"}, Namespace: "n", Name: name}}
	r.Arm(f)
	return f
}

// operator is a client with a connection of its own.
func (r *rig) operator() *http.Client {
	transport := r.server.Client().Transport.(*http.Transport).Clone()
	transport.TLSClientConfig.NextProtos = []string{"h2"}
	transport.ForceAttemptHTTP2 = true
	return &http.Client{Transport: transport}
}

// send returns 0 if no answer came.
func (r *rig) send(ctx context.Context, client *http.Client, method, path, name string) int {
	request, _ := http.NewRequestWithContext(ctx, method, "https://"+r.Address.String()+path, strings.NewReader(`{"metadata":{"name":"`+name+`"}}`))
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func TestALostReplyStrikesOnlyItsWriteAndOnce(t *testing.T) {
	g, r := gomega.NewWithT(t), newRig(t)
	f, client := r.arm(LostReply, "create", "a", 1), r.operator()
	var codes []int
	for _, write := range [][2]string{{things, "b"}, {things + "?dryRun=All", "a"}, {things, "a"}, {things, "a"}, {things, "a"}} {
		codes = append(codes, r.send(t.Context(), client, http.MethodPost, write[0], write[1]))
	}
	g.Expect(codes).To(gomega.Equal([]int{200, 200, 200, 0, 200}))
	g.Expect(r.writes.Load()).To(gomega.BeEquivalentTo(5))
	g.Expect(r.Disarm(f)).To(gomega.BeTrue())
	g.Expect(r.Disarm(r.arm(Crash, "delete", "", 0))).To(gomega.BeFalse())
}

func TestAfterACrashOnlyANewProcessIsServed(t *testing.T) {
	g, r := gomega.NewWithT(t), newRig(t)
	f, old := r.arm(Crash, "delete", "a", 0), r.operator()
	go r.send(t.Context(), old, http.MethodDelete, things+"/a", "")
	<-f.Struck()
	briefly, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	g.Expect(r.send(briefly, old, http.MethodPost, things, "b")).To(gomega.BeZero())
	g.Expect(r.writes.Load()).To(gomega.BeEquivalentTo(1))
	g.Expect(r.send(t.Context(), r.operator(), http.MethodPost, things, "b")).To(gomega.Equal(200))
}

func TestAConflictComesFromARealChange(t *testing.T) {
	g, r := gomega.NewWithT(t), newRig(t)
	f, client := r.arm(Conflict, "update", "a", 0), r.operator()
	g.Expect(r.send(t.Context(), client, http.MethodPut, things+"/a", "a")).To(gomega.Equal(http.StatusConflict))
	g.Expect(r.send(t.Context(), client, http.MethodPut, things+"/a", "a")).To(gomega.Equal(200))
	g.Expect(r.Disarm(f)).To(gomega.BeTrue())
}

func TestALaggingWatchLosesNothing(t *testing.T) {
	g, r := gomega.NewWithT(t), newRig(t)
	r.arm(Lag, "", "", 0)
	client := r.operator()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+r.Address.String()+things+"?watch=true", nil)
	watch, err := client.Do(request)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = watch.Body.Close() }()
	began := time.Now()
	r.send(t.Context(), client, http.MethodPost, things, "a")
	r.events <- "added"
	g.Expect(bufio.NewReader(watch.Body).ReadString('\n')).To(gomega.Equal("added\n"))
	g.Expect(time.Since(began)).To(gomega.BeNumerically(">=", LagTime))
}

func TestConcurrentWritesAreSkippedOneAtATime(t *testing.T) {
	g, r := gomega.NewWithT(t), newRig(t)
	r.delay.Store(int64(100 * time.Millisecond))
	f, client := r.arm(LostReply, "create", "", 1), r.operator()
	codes := make(chan int)
	for _, name := range []string{"a", "b"} {
		go func() { codes <- r.send(t.Context(), client, http.MethodPost, things, name) }()
	}
	g.Expect([]int{<-codes, <-codes}).To(gomega.ConsistOf(200, 0))
	g.Expect(r.Disarm(f)).To(gomega.BeTrue())
}
