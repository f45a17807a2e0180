package kubelet

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// minProbeTimeout replaces the default of 1 s, which a busy machine can miss with a healthy program.
const minProbeTimeout = 10 * time.Second

// probes holds the probes of one run of a container.
type probes struct {
	startup, readiness, liveness *probe
}

// probe is nil where a container has none, and then always passes.
type probe struct {
	*corev1.Probe
	// name is startup, readiness or liveness.
	name  string
	check func(context.Context) error
	due   time.Time
	began time.Time
	// answered is set by its first success, and passed follows its thresholds.
	answered, passed    bool
	successes, failures int32
	// failure is the latest.
	failure error
}

// network is a pod's network, as a kubelet reaches it for probes and hooks.
type network struct {
	spec    corev1.PodSpec
	address netip.Addr
	dial    func(netip.AddrPort) (net.Conn, error)
	standIn func(string)
}

// connect dials a port of the pod. A loopback host means the node, as it does for a kubelet.
func (n network) connect(host string, port intstr.IntOrString) (net.Conn, error) {
	address := n.address
	switch onNode := host == "localhost" || net.ParseIP(host).IsLoopback(); {
	case onNode && !n.spec.HostNetwork:
		return nil, fmt.Errorf("%s is the node, and the pod does not have hostNetwork", host)
	case onNode:
		address = netip.MustParseAddr("127.0.0.1")
	case host != "":
		n.standIn("with its own pod in place of the host " + host + " of a probe or hook")
	}
	return n.dial(netip.AddrPortFrom(address, portNumber(n.spec, port)))
}

func newProbes(container corev1.Container, to network) *probes {
	build := func(name string, declared *corev1.Probe) *probe {
		if declared == nil {
			return nil
		}
		made := &probe{Probe: declared, name: name, began: time.Now()}
		switch {
		case declared.HTTPGet != nil:
			made.check = func(ctx context.Context) error { return to.get(ctx, declared.HTTPGet, "kube-probe/") }
		case declared.TCPSocket != nil:
			made.check = func(context.Context) error {
				return closeIfConnected(to.connect(declared.TCPSocket.Host, declared.TCPSocket.Port))
			}
		case declared.GRPC != nil:
			to.standIn("with a TCP probe in place of its gRPC probe")
			made.check = func(context.Context) error {
				return closeIfConnected(to.connect("", intstr.FromInt32(declared.GRPC.Port)))
			}
		default:
			to.standIn("without its exec probe")
			return nil
		}
		return made
	}
	return &probes{build("startup", container.StartupProbe), build("readiness", container.ReadinessProbe), build("liveness", container.LivenessProbe)}
}

// runDue runs the probes that are due. The container is to be stopped if one is returned as failed.
func (p *probes) runDue(ctx context.Context) (ready bool, failed *probe) {
	if p.startup != nil && !p.startup.passed {
		if !p.startup.withinThreshold(ctx) {
			return false, p.startup
		}
		return false, nil
	}
	if !p.liveness.withinThreshold(ctx) {
		return false, p.liveness
	}
	return p.readiness.withinThreshold(ctx) && (p.readiness == nil || p.readiness.passed), nil
}

// withinThreshold runs the probe if it is due. It is false once the probe has failed too often. Until its first success it is asked each time,
// so that a start does not wait for its delay, and failures count only as they would have with a kubelet.
func (p *probe) withinThreshold(ctx context.Context) bool {
	if p == nil {
		return true
	}
	due := time.Now().After(p.due) && time.Since(p.began) > time.Duration(p.InitialDelaySeconds)*time.Second
	if due || !p.answered {
		limited, cancel := context.WithTimeout(ctx, max(minProbeTimeout, time.Duration(p.TimeoutSeconds)*time.Second))
		defer cancel()
		p.failure = p.check(limited)
		if due || p.failure == nil {
			p.count()
		}
	}
	return p.failures < p.FailureThreshold
}

// count applies the thresholds to the latest result.
func (p *probe) count() {
	p.due = time.Now().Add(time.Duration(p.PeriodSeconds) * time.Second)
	if p.failure != nil {
		p.successes = 0
		p.failures++
		p.passed = p.passed && p.failures < p.FailureThreshold
		return
	}
	p.answered = true
	p.failures = 0
	p.successes++
	p.passed = p.passed || p.successes >= p.SuccessThreshold
}

func closeIfConnected(connection net.Conn, err error) error {
	if err != nil {
		return err
	}
	return connection.Close()
}

func (n network) get(ctx context.Context, get *corev1.HTTPGetAction, agent string) error {
	host := net.JoinHostPort(cmp.Or(get.Host, n.address.String()), fmt.Sprint(portNumber(n.spec, get.Port)))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.ToLower(string(get.Scheme))+"://"+host+"/"+strings.TrimPrefix(get.Path, "/"), nil)
	if err != nil {
		return err
	}
	for _, header := range get.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Header.Set("User-Agent", cmp.Or(request.UserAgent(), agent))
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return n.connect(get.Host, get.Port) },
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, // A kubelet checks no certificate.
		DisableKeepAlives: true,
	}).RoundTrip(request)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusBadRequest {
		err = errors.New(response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
