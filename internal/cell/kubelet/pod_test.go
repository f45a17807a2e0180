package kubelet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// shellPod is a pod that runs a shell script, under a kubelet whose API server only records.
type shellPod struct {
	*Kubelet
	ctx    context.Context
	object *corev1.Pod
	log    string

	mu sync.Mutex
	// events are the phases that were published, the deletion, the ends and the stand-ins.
	events []string
}

const patience = time.Minute

func (p *shellPod) note(event string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, event)
}

func (p *shellPod) history() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.events, ", ")
}

// output leaves out the log's first line, which is the command.
func (p *shellPod) output() string {
	log, _ := os.ReadFile(p.log)
	_, output, _ := strings.Cut(strings.TrimSpace(string(log)), "\n")
	return output
}

func (p *shellPod) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodPatch:
		var patch corev1.Pod
		_ = json.NewDecoder(r.Body).Decode(&patch)
		p.note(string(patch.Status.Phase))
	case http.MethodDelete:
		p.note("removed")
	}
	if r.URL.Query().Has("watch") {
		<-r.Context().Done()
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprint(w, "{}")
}

// startShell returns once the script has printed "started".
func startShell(t *testing.T, script string, container corev1.Container) *shellPod {
	t.Helper()
	if err := sandbox.Forbidden(); err != nil {
		t.Skip(err)
	}
	container.Command = []string{"/shell", "-c", script + "; echo started; while :; do sleep 0.05; done"}
	p := &shellPod{log: filepath.Join(t.TempDir(), "log")}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.Kubelet = &Kubelet{
		client: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1}), dir: t.TempDir(),
		programs: map[string]Program{}, pods: map[types.UID]*pod{}, address: netip.MustParseAddr("198.18.0.1"),
	}
	p.ctx, p.stop = context.WithCancel(t.Context())
	t.Cleanup(p.Stop)
	label := p.Load(Program{
		Name: "shell", Log: p.log, Executable: "/bin/sh", Container: container, APIServer: netip.MustParseAddrPort(server.Listener.Addr().String()),
		Ended: func(end End) { p.note(end.Reason) }, StandIn: p.note,
	})
	p.object = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "a", UID: "1", Labels: map[string]string{override.PodLabel: label}},
		Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{container}, TerminationGracePeriodSeconds: new(int64(600))},
	}
	p.syncPod(p.ctx, p.object)
	gomega.NewWithT(t).Eventually(p.output, patience).Should(gomega.ContainSubstring("started"), p.history)
	return p
}

func (p *shellPod) delete(grace int64) {
	deleted := p.object.DeepCopy()
	deleted.DeletionTimestamp, deleted.DeletionGracePeriodSeconds = new(metav1.Now()), &grace
	p.syncPod(p.ctx, deleted)
}

const shutDown = "trap 'sleep 0.1; echo shut down; exit 0' TERM"

func TestOnlyDeclaredVariablesAreExpanded(t *testing.T) {
	p := startShell(t, `echo '$(HOSTNAME) $(OWN)' $HOSTNAME $HOME`, corev1.Container{Env: []corev1.EnvVar{{Name: "OWN", Value: "$(PATH):own"}, {Name: "HOME", Value: "/home"}}})
	gomega.NewWithT(t).Expect(p.output()).To(gomega.HavePrefix("$(HOSTNAME) $(PATH):own web /home\n"))
}

func TestADeletedPodShutsDownBeforeItIsRemoved(t *testing.T) {
	g := gomega.NewWithT(t)
	hook := &corev1.LifecycleHandler{Exec: &corev1.ExecAction{}}
	p := startShell(t, shutDown, corev1.Container{Lifecycle: &corev1.Lifecycle{PostStart: hook, PreStop: hook}})
	p.delete(600)
	g.Eventually(p.history, patience).Should(gomega.HaveSuffix("shell without its preStop hook, Succeeded, removed"))
	g.Expect(p.history()).To(gomega.HavePrefix("shell without its postStart hook"))
	g.Expect(p.output()).To(gomega.HaveSuffix("shut down"))
}

func TestAPodThatIgnoresSIGTERMIsKilled(t *testing.T) {
	t.Parallel()
	p := startShell(t, "trap '' TERM", corev1.Container{})
	p.delete(1)
	gomega.NewWithT(t).Eventually(p.history, patience).Should(gomega.HaveSuffix("Failed, removed"))
}

func TestSIGTERMWaitsForThePreStopHookUntilThePodIsForcedOut(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	p := startShell(t, shutDown, corev1.Container{Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 600}}}})
	p.delete(600)
	g.Consistently(p.output, time.Second).Should(gomega.HaveSuffix("started"))
	p.forget(p.object)
	g.Eventually(p.output, patience).Should(gomega.HaveSuffix("shut down"))
}

func TestAFailedProbeIsReportedAndEndsInSIGTERM(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	closed := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(1)}}
	p := startShell(t, shutDown, corev1.Container{LivenessProbe: &corev1.Probe{ProbeHandler: closed, InitialDelaySeconds: 1, FailureThreshold: 1}})
	g.Eventually(p.output, patience).Should(gomega.ContainSubstring("shut down"))
	g.Expect(p.history()).To(gomega.ContainSubstring("its liveness probe failed"))
}

func TestAKubeletThatStopsGivesNoGracePeriod(t *testing.T) {
	p := startShell(t, "trap '' TERM", corev1.Container{})
	p.delete(3600)
	p.Stop()
	gomega.NewWithT(t).Expect(p.history()).NotTo(gomega.ContainSubstring("removed"))
}
