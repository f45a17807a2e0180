package probe

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file tells an input that has been turned down from one that has been taken.

var complaining = regexp.MustCompile(`(?i)invalid|error|fail|not found|forbidden|unsupported|not supported|not allowed|must |cannot|can't|unable|immutable`)

// complaints lists what the status, the Events and the API server have against the input, each under a name that repeats.
func (seq *sequence) complaints() (said, refused map[string]string, _ error) {
	said, refused = map[string]string{}, map[string]string{}
	for _, event := range seq.events(time.Time{}) {
		if byOperator(event) && slices.Contains([]int32{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity}, event.Code) {
			refused[event.Resource] = "the API server refuses the operator's write: " + event.Note
		}
	}
	events, err := seq.lab.Client.Typed.CoreV1().Events(seq.namespace).List(seq.ctx, metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning})
	if err != nil {
		return nil, nil, err
	}
	for _, event := range events.Items {
		if !isPassing(event.Message) && !strings.Contains(event.Reason, "Endpoint") {
			said["event "+event.Reason] = "an Event says: " + event.Message
		}
	}
	// An operator may leave it to one of its own resources to say what is wrong.
	now, err := seq.snapshot()
	for _, o := range now {
		if !o.isCustom() {
			continue
		}
		status := object{fields: map[string]field{}}
		status.flatten(path{".status"}, o.whole.Object["status"], seq.plain)
		for name, f := range status.fields {
			if text, _ := f.value.(string); complaining.MatchString(text) && !isPassing(text) && !strings.HasSuffix(name, ".type") {
				said[name+text] = "the status says: " + text
			}
		}
	}
	return said, refused, err
}

// isPassing is true of what any operator meets now and then.
func isPassing(message string) bool {
	return strings.Contains(message, "has been modified") || strings.Contains(message, "already exists") || strings.Contains(message, "unbound immediate")
}

// complaint is a skip reason if there is one that the healthy runs did not have.
func (seq *sequence) complaint() error {
	said, refused, err := seq.complaints()
	for _, all := range []map[string]string{said, refused} {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if !seq.baseline.complaints[name] {
				return skipReason(shorten(seq.plain(all[name])))
			}
		}
	}
	return err
}
