package timeline

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"maps"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// response is the part of any stored object that the timeline needs.
type response struct {
	Kind     string
	Metadata struct {
		Name, GenerateName, UID, ResourceVersion string
		OwnerReferences                          []metav1.OwnerReference
		Finalizers                               []string
		DeletionTimestamp                        string
		DeletionGracePeriodSeconds               int64
	}
	// Status has a different shape in each kind.
	Status json.RawMessage
}

// describe fills in what an accepted write says about its object.
func (r response) describe(event *Event, entry auditv1.Event) {
	stored := r.Metadata
	event.UID, event.resourceVersion = stored.UID, stored.ResourceVersion
	event.finalized = stored.DeletionTimestamp != "" && len(stored.Finalizers) == 0 && stored.DeletionGracePeriodSeconds == 0
	if event.Name == "" {
		event.Name = stored.Name // It came from generateName.
	}
	if event.Resource == "pods" {
		var status struct{ Phase corev1.PodPhase }
		event.succeeded = json.Unmarshal(r.Status, &status) == nil && status.Phase == corev1.PodSucceeded
	}
	if !event.Creation() {
		return
	}
	event.body, event.generateName = entry.ResponseObject.Raw, stored.GenerateName
	if controller := metav1.GetControllerOf(&metav1.ObjectMeta{OwnerReferences: stored.OwnerReferences}); controller != nil {
		event.controller = *controller
	}
	if entry.RequestObject != nil {
		event.content = contentOf(entry.RequestObject.Raw)
	}
}

// contentOf hashes a request, and not what was stored, to which admission adds random names. The owners' UIDs stay out too.
func contentOf(request []byte) uint64 {
	var fields map[string]json.RawMessage
	var metadata struct{ Labels, Annotations map[string]string }
	if json.Unmarshal(request, &fields) != nil || json.Unmarshal(fields["metadata"], &metadata) != nil {
		return 0
	}
	// None of these can fail on what was decoded from JSON.
	fields["metadata"], _ = json.Marshal(metadata)
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(fields)
	return hash.Sum64()
}

// parseAuditLine returns false for a line that is no real write to an object.
func parseAuditLine(line []byte) (Event, bool, error) {
	var entry auditv1.Event
	if err := json.Unmarshal(line, &entry); err != nil {
		return Event{}, false, err
	}
	ended := entry.Stage == auditv1.StageResponseComplete || entry.Stage == auditv1.StagePanic
	if entry.ObjectRef == nil || entry.ResponseStatus == nil || !ended || isDryRun(entry) {
		return Event{}, false, nil
	}
	target := entry.ObjectRef
	event := Event{
		Time: entry.RequestReceivedTimestamp.Time, Source: FromAudit, Verb: entry.Verb,
		Key:         Key{schema.GroupResource{Group: target.APIGroup, Resource: target.Resource}.String(), target.Namespace, target.Name},
		Subresource: target.Subresource, Actor: entry.User.Username, Code: entry.ResponseStatus.Code,
		Manager: fieldManager(entry), MutatedBy: mutatingWebhooks(entry.Annotations),
		written: &written{harnessTry: query(entry).Get("fieldManager") == FieldManager},
	}
	if event.Resource == "namespaces" {
		event.Namespace = "" // The log puts a Namespace inside itself.
	}
	if entry.ResponseStatus.Status == metav1.StatusFailure {
		event.Note = entry.ResponseStatus.Message
		if entry.RequestObject != nil {
			event.body = entry.RequestObject.Raw
		}
	}
	if entry.ResponseObject == nil || !event.accepted() {
		return event, true, nil
	}
	var response response
	if err := json.Unmarshal(entry.ResponseObject.Raw, &response); err != nil {
		return Event{}, false, err
	}
	if event.Verb == "deletecollection" {
		var list metav1.PartialObjectMetadataList
		err := json.Unmarshal(entry.ResponseObject.Raw, &list)
		event.members = list.Items
		return event, true, err
	}
	if response.Kind == "Status" {
		// A deletion that took effect at once answers with a Status.
		var status metav1.Status
		if json.Unmarshal(entry.ResponseObject.Raw, &status) == nil && status.Details != nil {
			event.UID = string(status.Details.UID)
		}
		return event, true, nil
	}
	response.describe(&event, entry)
	return event, true, nil
}

func isDryRun(entry auditv1.Event) bool {
	// A deletion may send its options as the body, and an eviction inside it.
	var body struct {
		DryRun        []string
		DeleteOptions struct{ DryRun []string }
	}
	deletes := strings.HasPrefix(entry.Verb, "delete") || entry.ObjectRef.Subresource == "eviction"
	if deletes && entry.RequestObject != nil && json.Unmarshal(entry.RequestObject.Raw, &body) == nil && len(body.DryRun)+len(body.DeleteOptions.DryRun) > 0 {
		return true
	}
	return query(entry).Has("dryRun")
}

func query(entry auditv1.Event) url.Values {
	_, text, _ := strings.Cut(entry.RequestURI, "?")
	values, _ := url.ParseQuery(text) // The API server also skips what is malformed.
	return values
}

// fieldManager follows the API server, which takes the start of the user agent when a request names none.
func fieldManager(entry auditv1.Event) string {
	agent, _, _ := strings.Cut(entry.UserAgent, "/")
	return cmp.Or(query(entry).Get("fieldManager"), agent)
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
	return !IsNoise(resource) && resource != "secrets" && resource != "customresourcedefinitions.apiextensions.k8s.io"
}

// IsNoise is true for heartbeats, which say nothing, and for events, of which the watch says more.
func IsNoise(resource string) bool {
	return slices.Contains([]string{"leases.coordination.k8s.io", "events", "events.events.k8s.io"}, resource)
}
