package probe

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file tells an input that was rejected from one that was accepted.

var errorWords = regexp.MustCompile(`(?i)invalid|error|fail|not found|forbidden|unsupported|not supported|not allowed|must |cannot|can't|unable|immutable`)

// complaints holds the messages against an input, each under a key that is the same in another namespace.
type complaints struct {
	// reported come from Events and statuses.
	reported map[string]string
	// refused are the API server's answers to the operator's writes, by kind.
	refused map[string]string
}

func (seq *sequence) complaints() (complaints, error) {
	list, err := seq.cluster.Client.Typed.CoreV1().Events(seq.namespace).List(seq.ctx, metav1.ListOptions{})
	if err != nil {
		return complaints{}, err
	}
	now, err := seq.snapshot()
	return complaintsIn(seq.events(time.Time{}), list.Items, now, seq.normalize), err
}

// complaintsIn reads the audit log, the Events and the status of every custom resource. It leaves out passing trouble: a message
// that quotes a conflict, which any client meets, and a warning on a built-in object that has had a normal Event since.
func complaintsIn(writes []*timeline.Event, events []corev1.Event, now state, normalize func(string) string) complaints {
	found := complaints{map[string]string{}, map[string]string{}}
	var conflicts []string
	for _, write := range writes {
		if write.Code == http.StatusConflict && write.Note != "" {
			conflicts = append(conflicts, write.Note)
		} else if byOperator(write) && slices.Contains([]int32{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity}, write.Code) {
			found.refused[write.Resource] = "the API server refuses the operator's write: " + write.Note
		}
	}
	report := func(key, source, message string) {
		if !slices.ContainsFunc(conflicts, func(conflict string) bool { return strings.Contains(message, normalize(conflict)) }) {
			found.reported[key] = source + " says: " + message
		}
	}
	// The name of an Event ends with its time, so the list has those of one object in order.
	recovered := map[corev1.ObjectReference]bool{}
	for _, event := range slices.Backward(events) {
		about := corev1.ObjectReference{UID: event.InvolvedObject.UID}
		if event.Type != corev1.EventTypeWarning {
			recovered[about] = !isCustomGroup(event.InvolvedObject.GroupVersionKind().Group)
		} else if !recovered[about] && !strings.Contains(event.Reason, "Endpoint") { // Pods on loopback cannot have endpoints.
			report("event "+event.Reason, "an Event", normalize(event.Message))
		}
	}
	for _, o := range now {
		status := object{fields: map[string]field{}}
		status.flatten(path{".status"}, o.whole.Object["status"], normalize)
		for name, f := range status.fields {
			if text, _ := f.value.(string); o.isCustom() && errorWords.MatchString(text) && !strings.HasSuffix(name, ".type") {
				report(name+text, "the status", text)
			}
		}
	}
	return found
}

// firstNew returns the first key that the healthy runs did not have, or "".
func (b *baseline) firstNew(messages map[string]string) string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(messages)), func(key string) bool { return b.complaints[key] })
	return append(keys, "")[0]
}

// complaint returns a skip reason if there is a complaint that the healthy runs did not have.
func (seq *sequence) complaint() error {
	found, err := seq.complaints()
	if message := cmp.Or(found.reported[seq.baseline.firstNew(found.reported)], found.refused[seq.baseline.firstNew(found.refused)]); message != "" {
		return skipReason(shorten(seq.normalize(message)))
	}
	return err
}

// checkRetries returns a candidate if the API server refuses the operator's writes, and no status or Event says so.
// It is for an input that is known to be valid.
func (seq *sequence) checkRetries() error {
	if seq.err != nil {
		return seq.err
	}
	found, err := seq.complaints()
	if key := seq.baseline.firstNew(found.reported); key != "" {
		return skipReason(shorten(found.reported[key]))
	}
	if kind := seq.baseline.firstNew(found.refused); kind != "" {
		count := "size(rejected(" + literal(kind) + ").filter(write, write.code == 422))"
		return seq.countCandidate(retries, target{Kind: kind}, count, 5, "the operator retries a write of "+kind+" that the API server refuses, and says so in no status or Event")
	}
	return err
}
