package observe

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/testkit/loopbackapi"
)

const (
	webPod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","uid":"1","labels":{"app":"web"}}}`
	dbPod  = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"db","uid":"2"}}`
)

var answers = map[string]string{
	"/api":  `{"versions":["v1"]}`,
	"/apis": `{}`,
	"/api/v1": `{"groupVersion":"v1","resources":[{"name":"pods","singularName":"pod","kind":"Pod","namespaced":true},
		{"name":"secrets","singularName":"secret","kind":"Secret","namespaced":true},{"name":"namespaces","kind":"Namespace"}]}`,
	"/api/v1/namespaces/default/pods":     `{"apiVersion":"v1","kind":"PodList","items":[` + webPod + `,` + dbPod + `]}`,
	"/api/v1/namespaces/default/pods/web": webPod,
}

// logs answers for programs that never crash.
type logs map[string]string

func (l logs) Log(_ context.Context, program string) ([]byte, error) {
	log, known := l[program]
	if !known {
		return nil, errors.New("no such log")
	}
	return []byte(log), nil
}

func (logs) Crashed(context.Context, string) (bool, error) { return false, nil }

// observe gives an observer of a server that has only those answers. Its recorder has stopped, so no watch adds events.
func observe(t *testing.T, auditLog string) *Observer {
	t.Helper()
	file := loopbackapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer, known := answers[r.URL.Path]
		switch name := filepath.Base(r.URL.Path); {
		case name == "unserved":
			w.WriteHeader(http.StatusNotFound)
		case name == "broken":
			w.WriteHeader(http.StatusInternalServerError)
		case !known:
			w.WriteHeader(http.StatusNotFound)
			answer = `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"NotFound","code":404}`
		}
		_, _ = io.WriteString(w, answer)
	})
	client, err := kube.Connect(file, "default")
	if err != nil {
		t.Fatal(err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	recorder, err := Record(ended, client, auditLog, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = recorder.Stop() })
	return New(recorder, logs{"shop": "started\n  error: one \nerror: two"}, func(map[string]any) {})
}

func TestTheLastRefusalIsOneThatCouldExplainAWait(t *testing.T) {
	o := observe(t, "")
	refuse := func(resource, namespace string, code int32, note string) {
		key := timeline.Key{Resource: resource, Namespace: namespace}
		o.Add(timeline.Event{Time: time.Now(), Source: timeline.FromAudit, Verb: "create", Key: key, Actor: "shop", Code: code, Note: note})
	}
	if got := o.LastRefusal(); got != "" {
		t.Errorf("before any, got %q", got)
	}
	refuse("pods", "default", http.StatusForbidden, "no account")
	refuse("pods", "default", http.StatusForbidden, "over quota")
	refuse("pods", "default", http.StatusConflict, "it exists")
	refuse("pods", "other", http.StatusForbidden, "elsewhere")
	refuse("endpoints", "default", http.StatusUnprocessableEntity, "loopback")
	if got := o.LastRefusal(); got != "The last refused creation, of pods by shop: over quota" {
		t.Errorf("got %q", got)
	}
}
