package timeline

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
)

// maxRejections is the length from which a refusal replaces the oldest that it repeats, since a controller may retry for ever.
const maxRejections = 500

// Rejection is a write that the API server turned down.
type Rejection struct {
	Name        string `json:"name"`
	Verb        string `json:"verb" enum:"create update patch delete deletecollection"`
	Subresource string `json:"subresource"`
	Actor       string `json:"actor"`
	Code        int32  `json:"code"`
	Message     string `json:"message"`
	// Object is the body of the request. One that was refused before it was read has none.
	Object json.RawMessage `json:"object,omitempty"`
}

func (r Rejection) repeats(other Rejection) bool {
	return r.Code == other.Code && r.Name == other.Name && r.Verb == other.Verb && r.Subresource == other.Subresource && r.Actor == other.Actor && r.Message == other.Message
}

// NoteRefusal adds a write to Rejections if it was refused. It leaves out the harness's own writes,
// since a refusal of one either ends the cell or is followed by a retry that works.
func (t *Timeline) NoteRefusal(event Event) (refused bool) {
	if event.Source != FromAudit || event.Code < http.StatusBadRequest || event.harnessTry {
		return false
	}
	refusal := Rejection{event.Name, event.Verb, event.Subresource, ShortActor(event.Actor), event.Code, event.Note, event.body}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rejections == nil {
		t.rejections = map[Key][]Rejection{}
	}
	kind := Key{Resource: event.Resource, Namespace: event.Namespace}
	kept := t.rejections[kind]
	if oldest := slices.IndexFunc(kept, refusal.repeats); oldest >= 0 && len(kept) >= maxRejections {
		kept = slices.Delete(kept, oldest, oldest+1)
	}
	t.rejections[kind] = append(kept, refusal)
	return true
}

// Rejections returns the refused writes to a resource by their namespace, oldest first.
func (t *Timeline) Rejections(resource string) map[string][]Rejection {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := map[string][]Rejection{}
	for kind, rejections := range t.rejections {
		if kind.Resource == resource {
			found[kind.Namespace] = slices.Clone(rejections)
		}
	}
	return found
}

// RejectionsIn returns the rejections in one namespace, or for "" those in all.
func RejectionsIn(byNamespace map[string][]Rejection, namespace string) (found []Rejection) {
	for _, name := range slices.Sorted(maps.Keys(byNamespace)) {
		if namespace == "" || name == namespace {
			found = append(found, byNamespace[name]...)
		}
	}
	return found
}
