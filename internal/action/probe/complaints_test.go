package probe

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

func same(text string) string { return text }

func TestOnlyWhatStillStandsIsAComplaint(t *testing.T) {
	g := gomega.NewWithT(t)
	event := func(apiVersion, object, kind, reason, message string) corev1.Event {
		return corev1.Event{InvolvedObject: corev1.ObjectReference{APIVersion: apiVersion, UID: types.UID(object)}, Type: kind, Reason: reason, Message: message}
	}
	found := complaintsIn([]*timeline.Event{
		{Actor: operatorAccount, Code: http.StatusConflict, Note: `services "db" is taken`},
		{Actor: operatorAccount, Code: http.StatusUnprocessableEntity, Note: "no such port", Key: timeline.Key{Resource: "services"}},
		{Actor: kubeAccount, Code: http.StatusUnprocessableEntity, Key: timeline.Key{Resource: "pods"}},
	}, []corev1.Event{
		event("v1", "pod", "Warning", "FailedScheduling", "its claim is not bound"),
		event("v1", "pod", "Normal", "Scheduled", ""),
		event("apps/v1", "set", "Normal", "SuccessfulCreate", ""),
		event("apps/v1", "set", "Warning", "FailedCreate", "no such class"),
		event("example.com/v1", "thing", "Warning", "Ignored", "size cannot shrink"),
		event("example.com/v1", "thing", "Warning", "Retrying", `reconciling: services "db" is taken`),
		event("example.com/v1", "thing", "Normal", "Reconciled", ""),
	}, state{
		{"things.example.com", "a"}: {whole: objectOf(t, `{apiVersion: example.com/v1, kind: Thing, status: {message: invalid mode, conditions: [{type: Failed}]}}`)},
		{"pods", "a"}:               {whole: objectOf(t, `{apiVersion: v1, kind: Pod, status: {phase: Failed}}`)},
	}, same)
	g.Expect(slices.Collect(maps.Values(found.reported))).To(gomega.ConsistOf("an Event says: no such class", "an Event says: size cannot shrink", "the status says: invalid mode"))
	g.Expect(found.refused).To(gomega.Equal(map[string]string{"services": "the API server refuses the operator's write: no such port"}))
	g.Expect((&baseline{complaints: map[string]bool{"event FailedCreate": true}}).firstNew(found.reported)).To(gomega.Equal("event Ignored"))
}
