package timeline

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
)

// Timeline holds a cell's events and answers questions about them. It is safe for concurrent use.
type Timeline struct {
	mu sync.Mutex
	// events holds pointers, so that a long list is cheap to grow, copy and sort.
	events []*Event
	// shown counts those that have been given to a caller.
	shown   int
	objects map[Key]*history
	// rejections are filed under keys with no name.
	rejections map[Key][]Rejection
	churn      churnCounter
	texts      map[string]string
}

// History is what the audit log says about one name. A watch gives no names of deleters, and no count of writes.
type History struct {
	// Creations holds the object as each creation stored it, after admission.
	Creations []json.RawMessage
	// Deleters holds, for each incarnation that was deleted, the first who asked.
	Deleters []string
	// NoOpWrites counts accepted updates that changed nothing. Writes to the status do not count.
	NoOpWrites int
	// Changes counts the others, with those to the status.
	Changes int `json:",omitempty"`
}

type history struct {
	History
	deleted map[string]bool
	// versions are the resource versions that writes have returned.
	versions map[string]bool
	// current is the UID that was seen last, and present whether a watch says that this incarnation is still there.
	current string
	present bool
	created time.Time
	// finalized is the UID of the last incarnation whose last finalizer was removed.
	finalized string
}

// Add records an event.
func (t *Timeline) Add(event Event) {
	if event.written == nil {
		event.written = &written{}
	}
	t.NoteRefusal(event)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.share(&event)
	if event.accepted() {
		t.record(&event)
	}
	for _, member := range event.members {
		deletion := event
		deletion.Verb, deletion.Name, deletion.UID = "delete", member.Name, string(member.UID)
		t.record(&deletion)
	}
	event.written = nil
	t.events = append(t.events, &event)
}

// share keeps one copy of each text, since a loop repeats the same few.
func (t *Timeline) share(event *Event) {
	if t.texts == nil {
		t.texts = map[string]string{}
	}
	for _, text := range []*string{&event.Verb, &event.Resource, &event.Namespace, &event.Name, &event.Subresource, &event.UID, &event.Actor, &event.Manager, &event.Note} {
		if earlier, seen := t.texts[*text]; seen {
			*text = earlier
		} else {
			*text = strings.Clone(*text) // It may be a part of something long.
			t.texts[*text] = *text
		}
	}
}

func (t *Timeline) record(event *Event) {
	h := t.historyOf(event.Key)
	deletions := len(h.Deleters)
	h.record(event)
	t.churn.note(*event, len(h.Deleters) > deletions)
}

func (t *Timeline) historyOf(key Key) *history {
	if t.objects == nil {
		t.objects = map[Key]*history{}
	}
	if t.objects[key] == nil {
		t.objects[key] = &history{deleted: map[string]bool{}, versions: map[string]bool{}}
	}
	return t.objects[key]
}

func (h *history) record(event *Event) {
	// The answer to an eviction does not name the pod's UID.
	if event.Subresource == "eviction" && !event.Time.Before(h.created) {
		event.UID = h.current
	}
	switch {
	case event.Creation():
		h.Creations = append(h.Creations, event.body)
		h.current, h.created = event.UID, event.Time
	case event.Deletion():
		// A graceful deletion is asked for twice: by whoever wants it, and by the node to finish it.
		if event.UID != "" && !h.deleted[event.UID] {
			h.deleted[event.UID] = true
			h.Deleters = append(h.Deleters, ShortActor(event.Actor))
		}
	case event.Change() && event.finalized && h.finalized != event.UID:
		// Removing the last finalizer deletes the object, and so returns no new version.
		h.finalized = event.UID
	case event.Change() && h.versions[event.resourceVersion]:
		// A write that changes something returns a version that no earlier write did.
		event.NoOp = true
		if event.Subresource == "" {
			h.NoOpWrites++
		}
	case event.Change():
		h.Changes++
	}
	if event.resourceVersion != "" {
		h.versions[event.resourceVersion] = true
	}
}

// History returns what the audit log has said about a name so far.
func (t *Timeline) History(key Key) History {
	t.mu.Lock()
	defer t.mu.Unlock()
	if found := t.objects[key]; found != nil {
		// The lists only ever grow, so the caller may share them.
		return found.History
	}
	return History{}
}

// Histories returns the history of each object of a resource by namespace/name, or nil if their creations exceed a size.
func (t *Timeline) Histories(resource string, maxBytes int) map[string]History {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := map[string]History{}
	for key, h := range t.objects {
		if key.Resource != resource {
			continue
		}
		found[key.Namespace+"/"+key.Name] = h.History
		for _, body := range h.Creations {
			if maxBytes -= len(body); maxBytes < 0 {
				return nil
			}
		}
	}
	return found
}

// Events returns everything in the order in which it happened. The caller must change neither the list nor the events.
func (t *Timeline) Events() []*Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	byTime := func(a, b *Event) int { return a.Time.Compare(b.Time) }
	fresh := t.events[t.shown:]
	slices.SortStableFunc(fresh, byTime)
	// Earlier callers share the start of the list, so that is reordered only in a copy.
	if t.shown > 0 && len(fresh) > 0 && fresh[0].Time.Before(t.events[t.shown-1].Time) {
		t.events = slices.Clone(t.events)
		slices.SortStableFunc(t.events, byTime)
	}
	t.shown = len(t.events)
	return slices.Clip(t.events)
}

// ShortActor drops the prefix and namespace from a service account's user name.
func ShortActor(user string) string {
	if strings.HasPrefix(user, "system:serviceaccount:") {
		return user[strings.LastIndex(user, ":")+1:]
	}
	return user
}

// Forget empties the timeline, for another script on the same cluster.
func (t *Timeline) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = nil
	t.shown = 0
	t.objects = nil
	t.rejections = nil
	t.texts = nil
	t.churn = churnCounter{}
}
