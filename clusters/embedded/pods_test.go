package embedded

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded/internal/podlife"
)

// serving returns a client whose patches change the pod, and which finds any node.
func serving(t *testing.T, pod *corev1.Pod) kubernetes.Interface {
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		result := []byte("{}")
		if request.Method == http.MethodPatch {
			patch, _ := io.ReadAll(request.Body)
			before, _ := json.Marshal(pod)
			result, _ = strategicpatch.StrategicMergePatch(before, patch, pod)
			*pod = corev1.Pod{}
			if err := json.Unmarshal(result, pod); err != nil {
				t.Errorf("the patch %s: %v", patch, err)
			}
		}
		answer.Header().Set("Content-Type", "application/json")
		_, _ = answer.Write(result)
	}))
	t.Cleanup(server.Close)
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})
}

func TestTheNodeLeavesWhatOthersHaveWritten(t *testing.T) {
	ready := func(status *corev1.PodStatus) *corev1.PodCondition {
		return &status.Conditions[slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })]
	}
	for name, test := range map[string]struct {
		write     func(*corev1.PodStatus)
		restarts  int32
		readiness corev1.ConditionStatus
	}{
		"nothing":        {func(*corev1.PodStatus) {}, 1, corev1.ConditionTrue},
		"a condition":    {func(s *corev1.PodStatus) { ready(s).Status = corev1.ConditionFalse }, 1, corev1.ConditionFalse},
		"the containers": {func(s *corev1.PodStatus) { s.ContainerStatuses[0].RestartCount = 7 }, 7, corev1.ConditionTrue},
	} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop"}, Status: corev1.PodStatus{Phase: corev1.PodPending},
			Spec: corev1.PodSpec{NodeName: nodeName, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
		}
		controller := podController{client: serving(t, pod), node: podlife.Node{NewAddress: new(cluster).newAddress}}
		update := func() {
			if _, err := controller.syncPod(t.Context(), pod.DeepCopy()); err != nil {
				t.Fatal(err)
			}
		}
		update()
		test.write(&pod.Status)
		pod.Spec.Containers[0].Image = "app:2"
		update()
		if count, status := pod.Status.ContainerStatuses[0].RestartCount, ready(&pod.Status).Status; count != test.restarts || status != test.readiness {
			t.Errorf("after a write of %s: %d restarts, and Ready is %s", name, count, status)
		}
	}
}

func TestAddressesAreOnLoopbackOnlyWhenAsked(t *testing.T) {
	for loopback, want := range map[bool]string{true: "127.244.0.1", false: "198.19.0.1"} {
		if got := (&cluster{spec: clusters.Spec{Loopback: loopback}}).newAddress(); got != want {
			t.Errorf("Loopback %t: %s", loopback, got)
		}
	}
}

func TestEtcdFollowsKubernetes(t *testing.T) {
	for kubernetes, want := range map[string]string{"1.36.4": "3.6.17", "1.37.0-rc.0": streamingEtcd, "1.38.1": streamingEtcd, "": "3.6.17"} {
		if got := (backend{}).ProgramsFor(kubernetes)["etcd"][0]; got != want {
			t.Errorf("Kubernetes %q gets etcd %s", kubernetes, got)
		}
	}
}
