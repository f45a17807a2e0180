package timeline

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// body is the part of a request or response that the timeline needs.
type body struct {
	Kind     string
	Metadata struct{ Name, UID, ResourceVersion string }
	// Details is where a Status names the object that was deleted.
	Details struct{ UID string }
	// DryRun is set in the options that a deletion sends as its body.
	DryRun []string
}

// parseAuditLine returns false for a line that is no real write to an object.
func parseAuditLine(line []byte) (Event, bool, error) {
	var entry auditv1.Event
	if err := json.Unmarshal(line, &entry); err != nil {
		return Event{}, false, err
	}
	var request, response body
	if entry.RequestObject != nil {
		_ = json.Unmarshal(entry.RequestObject.Raw, &request) // A JSON patch is a list, and has none of these fields.
	}
	if entry.ObjectRef == nil || entry.ResponseStatus == nil || entry.Stage != auditv1.StageResponseComplete ||
		len(request.DryRun) > 0 || isDryRun(entry.RequestURI) {
		return Event{}, false, nil
	}
	target := entry.ObjectRef
	event := Event{
		Time: entry.RequestReceivedTimestamp.Time, Source: FromAudit, Verb: entry.Verb,
		Key:         Key{schema.GroupResource{Group: target.APIGroup, Resource: target.Resource}.String(), target.Namespace, target.Name},
		Subresource: target.Subresource, Actor: entry.User.Username, Code: entry.ResponseStatus.Code,
		MutatedBy: mutatingWebhooks(entry.Annotations),
	}
	if event.Resource == "namespaces" {
		event.Namespace = "" // The log puts a Namespace inside itself.
	}
	if entry.ResponseStatus.Status == metav1.StatusFailure {
		event.Note = entry.ResponseStatus.Message
	}
	if entry.ResponseObject == nil || !event.accepted() || json.Unmarshal(entry.ResponseObject.Raw, &response) != nil {
		return event, true, nil
	}
	if response.Kind == "Status" {
		event.UID = response.Details.UID
		return event, true, nil
	}
	event.UID, event.resourceVersion = response.Metadata.UID, response.Metadata.ResourceVersion
	if event.Name == "" {
		event.Name = response.Metadata.Name // It came from generateName.
	}
	if event.creation() {
		event.stored = entry.ResponseObject.Raw
	}
	return event, true, nil
}

func isDryRun(requestURI string) bool {
	parsed, err := url.ParseRequestURI(requestURI)
	return err == nil && parsed.Query().Has("dryRun")
}

func mutatingWebhooks(annotations map[string]string) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		var call struct {
			Webhook string
			Mutated bool
		}
		if strings.HasPrefix(key, "mutation.webhook.admission.k8s.io/") && json.Unmarshal([]byte(annotations[key]), &call) == nil && call.Mutated {
			names = append(names, call.Webhook)
		}
	}
	return names
}

// Follows reports whether a resource has a history. The audit policy leaves out the bodies of the others.
func Follows(resource string) bool {
	return !isChatter(resource) && resource != "secrets" && resource != "customresourcedefinitions.apiextensions.k8s.io"
}

// isChatter is true for heartbeats, which say nothing, and for events, of which the watch says more.
func isChatter(resource string) bool {
	return slices.Contains([]string{"leases.coordination.k8s.io", "events", "events.events.k8s.io"}, resource)
}
