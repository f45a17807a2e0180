package timeline

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Churn is the worst that any one object has seen since the steps began.
type Churn struct {
	// Recreations follows an object through all that replace it. The rollouts that steps ask for count as one.
	Recreations, NoOpWrites int
}

// generatedLength is what the API server adds to a generateName. A StatefulSet sets one too, and chooses the names itself.
const generatedLength = 5

// family holds the objects that can replace each other: those of one name, or of one generateName and one controller.
type family struct {
	Key
	generated  bool
	controller string
}

// lineage is an object and those that it has replaced, one after the other.
type lineage struct {
	began time.Time
	// rollouts are the replacements that a step accounts for, and repeats are the others.
	rollouts, repeats int
}

func (l lineage) recreations() int { return max(l.repeats, min(l.rollouts, 1)) }

// incarnation is one object, from its creation until another takes its place.
type incarnation struct {
	lineage
	family family
	uid    string
	// content is zero if the creation was not seen.
	content uint64
	deleted time.Time
	// done marks a Job's pod that has succeeded. The next one is more work, and no replacement.
	done, ofJob bool
}

// churnCounter works out what replaces what.
type churnCounter struct {
	most Churn
	// edits are the times at which a step began that may change what is wanted.
	edits []time.Time
	live  map[Key]*incarnation
	// vacant holds the deleted objects that nothing has replaced, the latest last.
	vacant map[family][]*incarnation
	// noOps is nil until the steps begin.
	noOps map[Key]int
}

// note is given only the first request to delete each incarnation.
func (c *churnCounter) note(event Event, firstDeletion bool) {
	if IsNoise(event.Resource) || event.Name == "" {
		return
	}
	if !Follows(event.Resource) {
		// With no bodies there is no UID, so the name stands for the object, and each creation may ask for something new.
		event.UID, event.content = "", uint64(event.Time.UnixNano())
		firstDeletion = event.Deletion() && c.live[event.Key] != nil
	}
	if c.live == nil {
		c.live, c.vacant = map[Key]*incarnation{}, map[family][]*incarnation{}
	}
	switch {
	case event.Creation():
		c.noteCreation(event)
	case firstDeletion:
		c.noteDeletion(event)
	case event.NoOp && event.Subresource == "" && c.noOps != nil:
		c.noOps[event.Key]++
		c.most.NoOpWrites = max(c.most.NoOpWrites, c.noOps[event.Key])
	case event.succeeded && c.live[event.Key] != nil:
		c.live[event.Key].done = c.live[event.Key].ofJob
	}
}

func familyOf(creation Event) family {
	if creation.generateName == "" || len(creation.Name) != min(len(creation.generateName)+generatedLength, validation.DNS1123LabelMaxLength) {
		return family{Key: creation.Key}
	}
	return family{Key{creation.Resource, creation.Namespace, creation.generateName}, true, string(creation.controller.UID)}
}

func (c *churnCounter) noteDeletion(event Event) {
	gone := c.live[event.Key]
	if gone == nil {
		gone = &incarnation{family: family{Key: event.Key}, uid: event.UID}
	}
	if gone.uid != event.UID {
		return // The log had its successor first.
	}
	delete(c.live, event.Key)
	gone.deleted = event.Time
	if !gone.done {
		c.vacant[gone.family] = append(c.vacant[gone.family], gone)
	}
}

func (c *churnCounter) noteCreation(event Event) {
	if earlier := c.live[event.Key]; earlier != nil {
		c.noteDeletion(Event{Time: event.Time, Key: event.Key, UID: earlier.uid})
	}
	created := &incarnation{
		lineage: lineage{began: event.Time}, family: familyOf(event), uid: event.UID,
		content: event.content, ofJob: event.controller.Kind == "Job",
	}
	c.live[event.Key] = created
	vacant := c.vacant[created.family]
	if len(vacant) == 0 || c.noOps == nil {
		return
	}
	c.vacant[created.family] = vacant[:len(vacant)-1]
	created.lineage = c.continued(vacant[len(vacant)-1], event)
	c.most.Recreations = max(c.most.Recreations, created.recreations())
}

// continued returns the lineage of a deleted object after a creation has taken its place.
func (c *churnCounter) continued(gone *incarnation, creation Event) lineage {
	next := gone.lineage
	switch {
	case gone.content != creation.content && next.rollouts < c.editsBetween(next.began, creation.Time):
		// Each step accounts for one change of each object, so a controller that changes it for ever still counts.
		next.rollouts++
	case creation.ByHarness() || c.editsBetween(gone.deleted, creation.Time) == 0:
		next.repeats++
	case !gone.family.generated:
		// The place stayed empty until a step asked for it again, as in scaling down and up.
		next.rollouts++
	}
	return next
}

func (c *churnCounter) editsBetween(from, until time.Time) int {
	first, _ := slices.BinarySearchFunc(c.edits, from, time.Time.Compare)
	end, _ := slices.BinarySearchFunc(c.edits, until, time.Time.Compare)
	return max(0, end-first)
}

// BeginChurn makes Churn count from now on.
func (t *Timeline) BeginChurn() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.churn.most, t.churn.edits, t.churn.noOps = Churn{}, nil, map[Key]int{}
	clear(t.churn.vacant)
	for _, object := range t.churn.live {
		object.lineage = lineage{}
	}
}

// NoteEdit says that a step begins which may ask for a rollout or for scaling.
func (t *Timeline) NoteEdit(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.churn.edits = append(t.churn.edits, now)
}

// Churn returns the counts so far.
func (t *Timeline) Churn() Churn {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.churn.most
}
