package explain

import (
	"net/http"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

func TestWhatAStartingClusterMakesIsNoDifferenceFromTheControl(t *testing.T) {
	created := func(resource, namespace, name string) *timeline.Event {
		return &timeline.Event{Source: timeline.FromAudit, Verb: "create", Code: http.StatusCreated, Actor: "someone", Key: timeline.Key{Resource: resource, Namespace: namespace, Name: name}}
	}
	own := created("pods", "default", "web")
	e := Evidence{InjectedNames: []string{"mesh-root"}, Control: []*timeline.Event{own}, Events: []*timeline.Event{
		created("configmaps", "default", "mesh-root"), created("configmaps", "kube-system", timeline.OrphanPrefix+"x"), own,
	}}
	if sentence := e.departure().Sentence; !strings.HasPrefix(sentence, "the same objects") {
		t.Error(sentence)
	}
	for _, lane := range e.lanes() {
		if lane.Routine == (lane.Object == "pods/web") {
			t.Errorf("%s: routine is %v", lane.Object, lane.Routine)
		}
	}
}
