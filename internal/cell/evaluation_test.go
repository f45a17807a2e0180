package cell

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/testkit/loopbackapi"
	"github.com/kuberepro/kuberepro/reports"
)

// runOn gives a run at its judge, on a server that has the ConfigMap state and some pods, and cannot list Trays.
func runOn(t *testing.T, state func() string, pods ...string) *run {
	t.Helper()
	kubeconfig := loopbackapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		const configMap = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"state"},"data":{"is":%q}}`
		answer := `{"apiVersion":"v1","kind":"List","items":[]}`
		switch r.URL.Path {
		case "/api":
			answer = `{"versions":["v1"]}`
		case "/apis":
			answer = `{}`
		case "/api/v1":
			answer = `{"groupVersion":"v1","resources":[{"name":"configmaps","singularName":"configmap","kind":"ConfigMap","namespaced":true},
				{"name":"trays","singularName":"tray","kind":"Tray","namespaced":true}]}`
		case "/api/v1/namespaces/default/configmaps/state":
			answer = fmt.Sprintf(configMap, state())
		case "/api/v1/namespaces/default/configmaps":
			answer = `{"apiVersion":"v1","kind":"ConfigMapList","items":[` + fmt.Sprintf(configMap, "listed") + `]}`
		case "/api/v1/namespaces/default/pods":
			answer = `{"apiVersion":"v1","kind":"PodList","items":[` + strings.Join(pods, ",") + `]}`
		case "/api/v1/namespaces/default/trays":
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, answer)
	})
	cond := func(name string) scenario.Condition {
		return scenario.Condition{Name: name, CEL: "object('ConfigMap', 'state').data.is == '" + name + "'", Say: "it is " + name}
	}
	r := newRun(Spec{EvidenceDir: t.TempDir(), Report: func(string) {}, Script: &scenario.Script{
		Judge: scenario.Judge{Within: time.Minute, Healthy: cond("healthy"), Symptoms: []scenario.Condition{cond("broken")}},
	}})
	var err error
	if r.client, err = kube.Connect(kubeconfig, "default"); err != nil {
		t.Fatal(err)
	}
	recorder, err := observe.Record(t.Context(), r.client, "", func(error) {})
	if err == nil {
		err = recorder.Stop() // No watch is to add events.
	}
	if err != nil {
		t.Fatal(err)
	}
	r.observer = observe.New(recorder, nil, func(map[string]any) {})
	if err := r.observer.Use(t.Context(), r.Script); err != nil {
		t.Fatal(err)
	}
	r.observer.FirstStep = time.Now()
	r.steps, r.evaluation = &step.Cell{}, evaluation{script: r.Script, observer: r.observer}
	return r
}

func TestWhatAVariantSeesAfterItsDecisionPlaysNoPart(t *testing.T) {
	for name, controlEndsAfter := range map[string]int32{"after its control": 0, "beside its control": 3} {
		var samples atomic.Int32
		r := runOn(t, func() string { return map[bool]string{true: "healthy", false: "broken"}[samples.Add(1) == 1] })
		r.Control = &Control{Pace: func() (time.Duration, bool) { return 0, samples.Load() >= controlEndsAfter }}
		if err := r.judge(t.Context()); err != nil || !r.result.Is(reports.Absent) {
			t.Errorf("%s: got %+v, %v", name, r.result, err)
		}
		if err := r.awaitTimers(t.Context()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if broken, err := r.evaluate(t.Context())(r.Script.Judge.Symptoms[0].CEL); broken || err != nil {
			t.Errorf("%s: the checks of the verdict read a later state (%v)", name, err)
		}
	}
}

func TestAKindThatCannotBeListedLeavesTheOthersSaved(t *testing.T) {
	r := runOn(t, nil)
	for _, resource := range []string{"trays", "configmaps"} {
		r.observer.Add(timeline.Event{Time: r.observer.FirstStep.Add(time.Second), Key: timeline.Key{Resource: resource, Namespace: "default", Name: "state"}})
	}
	if err := r.saveObjects(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "trays: ") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(r.EvidenceDir, "objects", "configmaps.yaml")); err != nil {
		t.Error(err)
	}
}
