package embedded

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/internal/model/override"
)

// guarded returns the simulated node's client, and the bodies of the writes that got through.
func guarded(t *testing.T, made *overrides) (kubernetes.Interface, chan string) {
	writes := make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); request.Method != http.MethodGet {
			writes <- string(body)
		}
		answer.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(answer, `{"metadata":{"uid":"live"}}`)
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return overrideFilter{made, next} })
	return kubernetes.NewForConfigOrDie(config), writes
}

func TestAStageLeavesOutWhatAStepHasSet(t *testing.T) {
	const (
		whole   = `{"status":{"conditions":[{"type":"Initialized"},{"type":"Ready"}],"phase":"Running"}}`
		builtIn = `{"status":{"` + builtInMark + `":true,"conditions":[{"type":"Initialized"},{"type":"Ready"}],"phase":"Running"}}`
	)
	for _, test := range []struct {
		name, pod          string
		uid                types.UID
		field, patch, want string
	}{
		{"another pod", "other", "live", "phase", builtIn, whole},
		{"an earlier pod of that name", "web", "earlier", "phase", builtIn, whole},
		{"a readiness gate", "web", "live", override.Condition("gate"), builtIn, whole},
		{"readiness", "web", "live", override.Ready, builtIn, `{"status":{"conditions":[{"type":"Initialized"}],"phase":"Running"}}`},
		{"the phase", "web", "live", "phase", builtIn, ""},
		{"the containers", "web", "live", "containerStatuses", builtIn, ""},
		{"the scenario's own stage", "web", "live", "phase", whole, whole},
	} {
		var made overrides
		made.add(override.Override{Object: override.Object{Resource: "pods", Namespace: "shop", Name: test.pod}, UID: test.uid, Fields: []string{test.field}})
		client, writes := guarded(t, &made)
		_, err := client.CoreV1().Pods("shop").Patch(t.Context(), "web", types.StrategicMergePatchType, []byte(test.patch), metav1.PatchOptions{}, "status")
		close(writes)
		if sent := <-writes; err != nil || sent != test.want {
			t.Errorf("%s: sent %q, %v; want %q", test.name, sent, err, test.want)
		}
	}
}

func TestANodeWhoseLeaseAStepDeletedStaysSilent(t *testing.T) {
	var made overrides
	made.add(override.Override{Object: override.Object{Resource: leases, Namespace: corev1.NamespaceNodeLease, Name: "dead"}, Fields: []string{override.Existence}})
	client, writes := guarded(t, &made)
	for _, name := range []string{"dead", "alive"} {
		_, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if (err != nil) != (name == "dead") {
			t.Errorf("the lease of %s: %v", name, err)
		}
		if _, err := client.CoreV1().Nodes().PatchStatus(t.Context(), name, []byte(`{"status":{"`+builtInMark+`":true,"conditions":[{"type":"Ready"}]}}`)); err != nil {
			t.Error(err)
		}
	}
	if len(writes) != 2 || !strings.Contains(<-writes, "alive") {
		t.Error("only the lease and the status of the other node should be written")
	}
}
