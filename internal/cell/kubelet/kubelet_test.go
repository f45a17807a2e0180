package kubelet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

func TestAVolumeIsReplacedWhole(t *testing.T) {
	g := gomega.NewWithT(t)
	folder := t.TempDir()
	g.Expect(writeAtomically(folder, files{"kept": {"1", 0o644}, "dropped": {}})).To(gomega.Succeed())
	g.Expect(writeAtomically(folder, files{"kept": {"2", 0o644}, "sub/new": {"3", 0o644}})).To(gomega.Succeed())
	g.Expect(os.ReadFile(filepath.Join(folder, "kept"))).To(gomega.BeEquivalentTo("2"))
	g.Expect(os.ReadFile(filepath.Join(folder, "sub/new"))).To(gomega.BeEquivalentTo("3"))
	g.Expect(filepath.Glob(folder + "/[^.]*")).To(gomega.HaveLen(2))
	g.Expect(filepath.Glob(folder + "/..*")).To(gomega.HaveLen(2))
	g.Expect(writeAtomically(folder, files{"../../out": {}})).NotTo(gomega.Succeed())
}

func TestTheDownwardAPI(t *testing.T) {
	var object corev1.Pod
	if err := yaml.Unmarshal([]byte("{metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: m, resources: {limits: {cpu: 1500m, memory: 2Mi}}}]}}"), &object); err != nil {
		t.Fatal(err)
	}
	resolver := Resolver{Pod: &object}
	for path, want := range map[string]string{"metadata.labels['c']": "d", "metadata.labels": "a=\"b\"\nc=\"d\""} {
		if got, _ := resolver.field(path); got != want {
			t.Errorf("%s is %q", path, got)
		}
	}
	for _, test := range [][3]string{{"limits.cpu", "0", "2"}, {"limits.cpu", "1m", "1500"}, {"limits.memory", "1Ki", "2048"}, {"requests.cpu", "0", "0"}} {
		if got, _ := resolver.resourceValue(&corev1.ResourceFieldSelector{ContainerName: "m", Resource: test[0], Divisor: resource.MustParse(test[1])}, corev1.Container{}); got != test[2] {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestProbesDecideReadinessAndRestarts(t *testing.T) {
	g := gomega.NewWithT(t)
	answer := errors.New("refused")
	declare := func(delay int32) *probe {
		return &probe{Probe: &corev1.Probe{FailureThreshold: 2, InitialDelaySeconds: delay}, began: time.Now().Add(-time.Second), check: func(context.Context) error { return answer }}
	}
	// Failures count only after the delay, and a success counts at once.
	starting := probes{readiness: declare(60), liveness: declare(60)}
	for range 3 {
		g.Expect(starting.runDue(t.Context())).To(gomega.BeFalse())
	}
	answer = nil
	g.Expect(starting.runDue(t.Context())).To(gomega.BeTrue())

	running := probes{liveness: declare(0)}
	g.Expect(running.runDue(t.Context())).To(gomega.BeTrue())
	answer = errors.New("refused")
	g.Expect(running.runDue(t.Context())).To(gomega.BeTrue())
	_, failed := running.runDue(t.Context())
	g.Expect(failed).To(gomega.BeIdenticalTo(running.liveness))

	wary := probes{readiness: declare(0)}
	wary.readiness.SuccessThreshold = 2
	for i, step := range []struct{ answers, ready bool }{{true, false}, {false, false}, {true, false}, {true, true}, {false, true}, {false, false}, {true, false}, {true, true}} {
		answer = map[bool]error{false: errors.New("refused")}[step.answers]
		g.Expect(wary.runDue(t.Context())).To(gomega.Equal(step.ready), "result %d", i)
	}
}

func TestAProbeAsksAsAKubeletDoes(t *testing.T) {
	g := gomega.NewWithT(t)
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked <- r.Host + " " + r.UserAgent() }))
	defer server.Close()
	var dialed, named string
	to := network{address: netip.MustParseAddr("198.18.0.2"), standIn: func(what string) { named = what }, dial: func(address netip.AddrPort) (net.Conn, error) {
		dialed = address.String()
		return new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	}}
	get := func(host string, headers ...corev1.HTTPHeader) string {
		if err := to.get(t.Context(), &corev1.HTTPGetAction{Scheme: "HTTP", Host: host, Port: intstr.FromInt32(80), HTTPHeaders: headers}, "kube-probe/"); err != nil {
			return err.Error()
		}
		return dialed + " " + <-asked
	}
	g.Expect(get("")).To(gomega.Equal("198.18.0.2:80 198.18.0.2:80 kube-probe/"))
	g.Expect(get("", corev1.HTTPHeader{Name: "host", Value: "web"})).To(gomega.Equal("198.18.0.2:80 web kube-probe/"))
	g.Expect(get("localhost")).To(gomega.ContainSubstring("does not have hostNetwork"))
	to.spec.HostNetwork = true
	g.Expect(get("localhost")).To(gomega.Equal("127.0.0.1:80 localhost:80 kube-probe/"))
	g.Expect(named).To(gomega.BeEmpty())
	get("example.invalid")
	g.Expect(named).To(gomega.ContainSubstring("in place of the host example.invalid"))
}

func TestAConfigMapAsVariablesAndAsFiles(t *testing.T) {
	g := gomega.NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"data": {"text": "1"}, "binaryData": {"binary": "Mg=="}}`)
	}))
	defer server.Close()
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	var object corev1.Pod
	g.Expect(yaml.Unmarshal([]byte(`{metadata: {namespace: a}, spec: {containers: [{envFrom: [{configMapRef: {name: c}}]}], volumes: [{name: all, configMap: {name: c}},
  {name: some, configMap: {name: c, defaultMode: 0750, items: [{key: text, path: text}, {key: binary, path: binary, mode: 0400}]}}]}}`), &object)).To(gomega.Succeed())

	variables := Variables{}
	g.Expect(Resolver{Client: client, Pod: &object}.Add(t.Context(), variables, object.Spec.Containers[0])).To(gomega.Succeed())
	g.Expect(variables.List()).To(gomega.ConsistOf("text=1"))

	volumes := Volumes{Client: client, Dir: t.TempDir(), Pod: func() *corev1.Pod { return &object }}
	g.Expect(volumes.Write(t.Context())).To(gomega.Succeed())
	for name, mode := range map[string]os.FileMode{"all/text": 0o644, "all/binary": 0o644, "some/text": 0o750, "some/binary": 0o400} {
		g.Expect(os.Stat(filepath.Join(volumes.Dir, name))).To(gomega.HaveField("Mode()", mode), name)
	}
}

func TestASubPathStaysInsideItsVolume(t *testing.T) {
	g := gomega.NewWithT(t)
	volumes := Volumes{Dir: t.TempDir()}
	g.Expect(writeAtomically(volumes.folder("v"), files{"file": {}})).To(gomega.Succeed())
	g.Expect(os.Symlink(t.TempDir(), filepath.Join(volumes.folder("v"), "link"))).To(gomega.Succeed())
	for subPath, allowed := range map[string]bool{"": true, "file": true, "new/folder": true, "link": false, "link/new": false, "$(UP)": false} {
		_, err := volumes.Mounts(corev1.Container{VolumeMounts: []corev1.VolumeMount{{Name: "v", SubPathExpr: subPath}}}, Variables{"UP": ".."})
		g.Expect(err == nil).To(gomega.Equal(allowed), "%q: %v", subPath, err)
	}
}
