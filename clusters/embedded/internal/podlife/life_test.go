package podlife

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/podref"
)

// trial is one pod on a clock that jumps from each moment that its life asks for to the next.
type trial struct {
	pod        corev1.Pod
	life       *Life
	sources    map[string][]string
	events     []string
	start, now time.Time
}

func newTrial(t *testing.T, node Node, spec string) *trial {
	start := time.Unix(1e9, 0)
	r := &trial{sources: map[string][]string{"there": {"key"}}, start: start, now: start}
	images := strings.NewReplacer("APP", "example.invalid/app:1", "FAIL", placeholder.Fail, "SUCCEED", placeholder.Succeed, "PENDING", placeholder.Pending)
	if err := yaml.UnmarshalStrict([]byte("{"+images.Replace(spec)+"}"), &r.pod.Spec); err != nil {
		t.Fatal(err)
	}
	r.pod.Namespace, r.pod.Spec.RestartPolicy = "shop", cmp.Or(r.pod.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	node.NewAddress = func() string { return "pod address" }
	node.Event = func(_ *corev1.Pod, _, reason, message string) { r.events = append(r.events, reason+": "+message) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		keys, found := r.sources[path.Base(request.URL.Path)]
		if !found {
			http.NotFound(w, request)
			return
		}
		data := map[string]string{}
		for _, key := range keys {
			data[key] = ""
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(server.Close)
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	node.Resolve = func(namespace string, ref *podref.Ref) error {
		_, err := ref.Get(t.Context(), client, namespace)
		return err
	}
	r.life = node.Accept("node address", start)
	return r
}

// at returns the phase, the reason for not being ready, and the state and restarts of each container.
func (r *trial) at(seconds int) string {
	end := r.start.Add(time.Duration(seconds) * time.Second)
	for wake := r.now; !wake.IsZero() && !wake.After(end); {
		wake = r.life.Advance(&r.pod, wake)
	}
	r.now = end
	status := r.life.Status
	if !r.life.Begun() {
		return "untouched"
	}
	words := []string{string(status.Phase) + status.Reason, cmp.Or(status.Conditions[indexOf(status.Conditions, corev1.PodReady)].Reason, "ready")}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		state := "running"
		if c.State.Waiting != nil {
			state = c.State.Waiting.Reason
		} else if c.State.Terminated != nil {
			state = c.State.Terminated.Reason
		}
		words = append(words, fmt.Sprint(c.Name, "=", state, "/", c.RestartCount))
	}
	return strings.Join(words, " ")
}

func (r *trial) expect(t *testing.T, seconds int, want string) {
	t.Helper()
	if got := r.at(seconds); got != want {
		t.Errorf("after %d s: %s\nwant %s", seconds, got, want)
	}
}

const app = "containers: [{name: a, image: APP}]"

func TestWhatAPodComesTo(t *testing.T) {
	const sidecar = "initContainers: [{name: s, image: APP, restartPolicy: Always}], "
	for spec, want := range map[string]string{
		"containers: [{name: b, image: nginx}, {name: a, image: APP}]":                                  "Running ready a=running/0 b=running/0",
		"containers: [{name: a, image: SUCCEED}]":                                                       "Running ContainersNotReady a=CrashLoopBackOff/2",
		"restartPolicy: OnFailure, containers: [{name: a, image: SUCCEED}]":                             "Succeeded PodCompleted a=Completed/0",
		"restartPolicy: OnFailure, containers: [{name: a, image: FAIL}]":                                "Running ContainersNotReady a=CrashLoopBackOff/2",
		"restartPolicy: Never, containers: [{name: a, image: FAIL}, {name: b, image: SUCCEED}]":         "Failed PodFailed a=Error/0 b=Completed/0",
		"restartPolicy: Never, containers: [{name: a, image: FAIL}, {name: b, image: APP}]":             "Running ContainersNotReady a=Error/0 b=running/0",
		"containers: [{name: a, image: PENDING}, {name: b, image: APP}]":                                "Pending ContainersNotReady a=ImagePullBackOff/0 b=running/0",
		"initContainers: [{name: j, image: SUCCEED}, {name: i, image: busybox}], " + app:                "Running ready j=Completed/0 i=Completed/0 a=running/0",
		"initContainers: [{name: i, image: APP}], " + app:                                               "Pending ContainersNotReady i=running/0 a=PodInitializing/0",
		"initContainers: [{name: i, image: APP, command: [x]}], " + app:                                 "Running ready i=Completed/0 a=running/0",
		"initContainers: [{name: i, image: FAIL}, {name: j, image: SUCCEED}], " + app:                   "Pending ContainersNotReady i=CrashLoopBackOff/2 j=PodInitializing/0 a=PodInitializing/0",
		"restartPolicy: Never, initContainers: [{name: i, image: FAIL}], " + app:                        "Failed PodFailed i=Error/0 a=PodInitializing/0",
		"restartPolicy: Never, initContainers: [{name: s, image: FAIL, restartPolicy: Always}], " + app: "Pending ContainersNotReady s=CrashLoopBackOff/2 a=PodInitializing/0",
		sidecar + app: "Running ready s=running/0 a=running/0",
		sidecar + "restartPolicy: Never, containers: [{name: a, image: SUCCEED}]": "Succeeded PodCompleted s=Completed/0 a=Completed/0",
		"activeDeadlineSeconds: 19, " + app:                                       "FailedDeadlineExceeded PodFailed a=Completed/0",
		"activeDeadlineSeconds: 5, containers: [{name: a, image: PENDING}]":       "FailedDeadlineExceeded PodFailed a=ContainerStatusUnknown/0",
		"activeDeadlineSeconds: 21, " + app:                                       "Running ready a=running/0",
		"volumes: [{name: unused, secret: {secretName: gone}}], " + app:           "Running ready a=running/0",
	} {
		t.Run(spec, func(t *testing.T) { newTrial(t, Node{}, spec).expect(t, 20, want) })
	}
}

func TestTheBackOffDoublesUpToFiveMinutes(t *testing.T) {
	r := newTrial(t, Node{}, "containers: [{name: a, image: FAIL}]")
	r.expect(t, 0, "Running ContainersNotReady a=Error/0")
	r.expect(t, 1, "Running ContainersNotReady a=Error/1")
	for count, second := range []int{11, 31, 71, 151, 311, 611, 911} {
		r.expect(t, second-1, fmt.Sprint("Running ContainersNotReady a=CrashLoopBackOff/", count+1))
		r.expect(t, second, fmt.Sprint("Running ContainersNotReady a=Error/", count+2))
	}
}

func TestAPodWaitsForWhatItLacks(t *testing.T) {
	const (
		variable = "containers: [{name: a, image: APP, %s}]"
		volume   = "containers: [{name: a, image: APP, volumeMounts: [{name: v}]}], volumes: [{name: v, %s}]"
	)
	for _, test := range []struct{ form, use, message string }{
		{variable, "envFrom: [{configMapRef: {name: gone, OPT}}]", `configmap "gone" not found`},
		{variable, "envFrom: [{secretRef: {name: gone, OPT}}]", `secret "gone" not found`},
		{variable, "env: [{valueFrom: {configMapKeyRef: {name: there, key: new, OPT}}}]", "couldn't find key new in ConfigMap shop/there"},
		{variable, "env: [{value: x}, {valueFrom: {secretKeyRef: {name: there, key: new, OPT}}}]", "couldn't find key new in Secret shop/there"},
		{volume, "configMap: {name: gone, OPT}", `configmap "gone" not found`},
		{volume, "secret: {secretName: there, items: [{key: key}, {key: new}], OPT}", "non-existent secret key: new"},
		{volume, "projected: {sources: [{secret: {name: there}}, {configMap: {name: there, items: [{key: new}], OPT}}]}", "non-existent config key: new"},
		{volume, "projected: {sources: [{secret: {name: gone, OPT}}]}", `secret "gone" not found`},
	} {
		t.Run(test.use, func(t *testing.T) {
			spec := fmt.Sprintf(test.form, test.use)
			newTrial(t, Node{}, strings.Replace(spec, "OPT", "optional: true", 1)).expect(t, 0, "Running ready a=running/0")

			r := newTrial(t, Node{}, strings.Replace(spec, "OPT", "optional: false", 1))
			r.expect(t, 5, "Pending ContainersNotReady a="+map[string]string{variable: "CreateContainerConfigError", volume: "ContainerCreating"}[test.form]+"/0")
			if len(r.events) != 1 || !strings.HasSuffix(r.events[0], test.message) || (r.life.Status.PodIP == "") != (test.form == volume) {
				t.Errorf("the events are %q, and the address is %q", r.events, r.life.Status.PodIP)
			}
			r.sources = map[string][]string{"gone": nil, "there": {"key", "new"}}
			r.expect(t, 6, "Running ready a=running/0")
		})
	}
}

func TestAContainerThatMustNotBeRootDoesNotStartAsRoot(t *testing.T) {
	const refused, runs = "Pending ContainersNotReady a=CreateContainerConfigError/0", "Running ready a=running/0"
	for _, test := range []struct{ pod, container, want string }{
		{"runAsNonRoot: true", "runAsUser: 0", refused},
		{"runAsUser: 0", "runAsNonRoot: true", refused},
		{"runAsNonRoot: true, runAsUser: 0", "runAsUser: 1", runs},
		{"runAsNonRoot: true, runAsUser: 0", "runAsNonRoot: false", runs},
		{"runAsNonRoot: true", "", runs},
	} {
		spec := fmt.Sprintf("securityContext: {%s}, containers: [{name: a, image: APP, securityContext: {%s}}]", test.pod, test.container)
		t.Run(spec, func(t *testing.T) { newTrial(t, Node{}, spec).expect(t, 1, test.want) })
	}
}

func TestReadinessFollowsTheGates(t *testing.T) {
	r := newTrial(t, Node{}, "readinessGates: [{conditionType: gate}], "+app)
	r.expect(t, 1, "Running ReadinessGatesNotReady a=running/0")
	r.pod.Status.Conditions = []corev1.PodCondition{{Type: "gate", Status: corev1.ConditionTrue}}
	r.expect(t, 2, "Running ready a=running/0")
	r.pod.Status.Conditions[0].Status = corev1.ConditionFalse
	r.expect(t, 3, "Running ReadinessGatesNotReady a=running/0")
}

func TestANewImageRestartsItsContainer(t *testing.T) {
	r := newTrial(t, Node{}, "restartPolicy: Never, "+app)
	r.at(1)
	r.pod.Spec.Containers[0].Image = "example.invalid/app:2"
	r.expect(t, 2, "Running ready a=running/1")
}

func TestAPodOnTheHostsNetworkHasTheNodesAddress(t *testing.T) {
	for hostNetwork, want := range map[bool]string{true: "node address", false: "pod address"} {
		r := newTrial(t, Node{}, fmt.Sprint("hostNetwork: ", hostNetwork, ", ", app))
		if r.at(0); r.life.Status.PodIP != want {
			t.Errorf("hostNetwork %t: %q", hostNetwork, r.life.Status.PodIP)
		}
	}
}

func TestWhatIsLeftToStages(t *testing.T) {
	const exits, initFails = "restartPolicy: Never, containers: [{name: a, image: SUCCEED}]", "initContainers: [{name: i, image: FAIL}], " + app
	newTrial(t, Node{StartDelay: 3 * time.Second}, app).expect(t, 2, "untouched")
	newTrial(t, Node{SkipInitFailure: true}, initFails).expect(t, 9, "untouched")
	newTrial(t, Node{SkipFinish: true}, exits).expect(t, 9, "Running ready a=running/0")

	r := newTrial(t, Node{SkipStart: true}, exits)
	r.expect(t, 9, "untouched")
	r.pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
		{Name: "a", Image: placeholder.Succeed, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}}
	r.life.Adopt(&r.pod, r.now)
	r.expect(t, 9, "Succeeded PodCompleted a=Completed/0")
}
