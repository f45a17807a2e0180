// Package loop finds objects that are recreated or rewritten again and again. It reads the events of an audit log
// or of watches, so it serves both a cell and a live cluster.
package loop

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// generated matches the ends of names that differ from one cluster to the next: UIDs, hashes and random suffixes.
var generated = regexp.MustCompile(`(-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|-[bcdfghjklmnpqrstvwxz2456789]{5,10})+$`)

// Family replaces the generated end of a name with "-*", so that web-6d4cf56db6-x7k2p becomes web-*.
func Family(name string) string { return generated.ReplaceAllString(name, "-*") }

// Limits says how often a thing must happen to one object to count as a loop.
type Limits struct{ Recreations, Changes, NoOps int }

// ManyNoOps is more updates to no effect than a healthy operator makes while it sets things up.
const ManyNoOps = 50

// Few is enough where something is already known to be wrong.
func Few() Limits { return Limits{Recreations: 3, Changes: 6, NoOps: 4} }

// Many is enough with no other sign of a bug.
func Many() Limits { return Limits{Recreations: 12, Changes: 24, NoOps: ManyNoOps} }

// Repeats holds the events of one sort for each object, oldest first.
type Repeats map[timeline.Key][]*timeline.Event

// Keys returns the objects, the one with the most events first.
func (r Repeats) Keys() []timeline.Key {
	return slices.SortedFunc(maps.Keys(r), func(a, b timeline.Key) int {
		return cmp.Or(len(r[b])-len(r[a]), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// Most returns the object with the most events and their number, which is 0 if there is none.
func (r Repeats) Most() (timeline.Key, int) {
	key := append(r.Keys(), timeline.Key{})[0]
	return key, len(r[key])
}

// Tally is what was done to each object.
type Tally struct {
	// Creations and Deletions are filed under the Family of the name. Each object has one deletion, though a node asks again to finish it.
	Creations, Deletions Repeats
	// Changes are the updates that had an effect, also on the status. NoOps are those of the object itself that had none.
	Changes, NoOps Repeats
}

// Count sorts events into a tally. Give it those of the audit log or those of watches, since both together count each thing twice.
func Count(events []*timeline.Event) Tally {
	t := Tally{Repeats{}, Repeats{}, Repeats{}, Repeats{}}
	deleted := map[string]bool{}
	for _, event := range events {
		key, repeats := event.Key, t.Changes
		switch {
		case event.Creation() || event.Verb == "added":
			key.Name, repeats = Family(key.Name), t.Creations
		case event.Deletion() || event.Verb == "removed":
			if event.UID != "" && deleted[event.UID] {
				continue
			}
			deleted[event.UID] = true
			key.Name, repeats = Family(key.Name), t.Deletions
		case event.NoOp && event.Subresource == "":
			repeats = t.NoOps
		case event.NoOp, !event.Change() && event.Verb != "modified":
			continue
		}
		repeats[key] = append(repeats[key], event)
	}
	return t
}

// Loops returns the part of a tally that reaches the limits, over and above one and a half times what a healthy run has.
// Deletions count only if the object was still being made again, and twice as many are needed under changing names,
// since rollouts and scaling delete a few pods too.
func (t Tally) Loops(limits Limits, healthy Tally) Tally {
	above := func(all, usual Repeats, limit func([]*timeline.Event) int) Repeats {
		kept := maps.Clone(all)
		maps.DeleteFunc(kept, func(key timeline.Key, events []*timeline.Event) bool {
			return len(events) < limit(events)+len(usual[key])*3/2
		})
		return kept
	}
	loops := Tally{
		Changes: above(t.Changes, healthy.Changes, func([]*timeline.Event) int { return limits.Changes }),
		NoOps:   above(t.NoOps, healthy.NoOps, func([]*timeline.Event) int { return limits.NoOps }),
		Deletions: above(t.Deletions, healthy.Deletions, func(deletions []*timeline.Event) int {
			if slices.ContainsFunc(deletions, func(e *timeline.Event) bool { return e.Name != deletions[0].Name }) {
				return 2 * limits.Recreations
			}
			return limits.Recreations - 1 // The last of them may still be there.
		}),
	}
	maps.DeleteFunc(loops.Deletions, func(key timeline.Key, deletions []*timeline.Event) bool {
		middle := deletions[len(deletions)/2].Time
		return !slices.ContainsFunc(t.Creations[key], func(creation *timeline.Event) bool { return creation.Time.After(middle) })
	})
	return loops
}
