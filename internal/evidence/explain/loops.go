package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

func lastOf(writes []timeline.Write, wanted func(timeline.Write) bool) (timeline.Write, bool) {
	for _, write := range slices.Backward(writes) {
		if wanted(write) {
			return write, true
		}
	}
	return timeline.Write{}, false
}

// writer tells two controllers apart by their field managers where they share a user.
func writer(event, other *timeline.Event) string {
	if event.Actor == other.Actor && event.Manager != other.Manager {
		return event.Manager
	}
	return timeline.ShortActor(event.Actor)
}

func sameWriter(a, b *timeline.Event) bool { return a.Actor == b.Actor && a.Manager == b.Manager }

// recreationLoop says who deletes an object again and again, and how it differs from what its creator sent.
func (e Evidence) recreationLoop(deletions []*timeline.Event) *detail.Finding {
	if deletions == nil {
		return nil
	}
	last := deletions[len(deletions)-1]
	writes := e.Writes(last.Key)
	// Only an object that has been deleted has had every change that leads to that.
	created, found := lastOf(writes, func(w timeline.Write) bool { return w.Creation() && (w.UID == last.UID || w.UID == "") })
	if !found {
		created, found = lastOf(writes, timeline.Write.Creation)
	}
	if !found {
		return nil
	}
	suspects := e.suspects(created, changesByOthers(created, writes)...)
	if deletions[0].Name != last.Name {
		created.Name = loop.Family(last.Name)
	}
	return &detail.Finding{
		Rule: detail.RecreationLoop, Differences: differencesOf(suspects),
		Sentence: fmt.Sprintf("%s deleted %s %s", actorsOf(deletions), subject(created), e.times(deletions)) + blame(suspects, timeline.ShortActor(created.Actor)),
	}
}

// changesByOthers lists what others did to an object after its creation.
func changesByOthers(created timeline.Write, writes []timeline.Write) (found []suspect) {
	before := created
	for _, write := range writes {
		if write.UID != created.UID || write.Creation() || write.Stored == nil {
			continue
		}
		for _, c := range compare(nil, desiredState(before.Stored), desiredState(write.Stored)) {
			s := suspect{change: c, by: "the controller " + writer(write.Event, created.Event)}
			if isControlPlane(write.Actor) {
				s.rank = routine
			}
			if !sameWriter(write.Event, created.Event) && !write.ByHarness() {
				found = append(slices.DeleteFunc(found, func(earlier suspect) bool { return slices.Equal(earlier.path, c.path) }), s)
			}
		}
		before = write
	}
	return found
}

func isControlPlane(actor string) bool {
	return strings.HasPrefix(actor, "system:serviceaccount:kube-system:") || strings.HasPrefix(actor, "system:kube-")
}

// writeLoop says who keeps writing an object to no effect, and why it is not stored as it is sent.
func (e Evidence) writeLoop(noOps []*timeline.Event) *detail.Finding {
	if noOps == nil {
		return nil
	}
	writes, latest := e.Writes(noOps[0].Key), noOps[len(noOps)-1]
	last, found := lastOf(writes, func(w timeline.Write) bool { return w.Time.Equal(latest.Time) })
	if !found {
		// A fast loop has gone on since the verdict, and only its latest writes are read.
		last, found = lastOf(writes, func(w timeline.Write) bool { return w.Change() && sameWriter(w.Event, latest) })
	}
	if !found {
		return nil
	}
	suspects := e.suspects(last)
	return &detail.Finding{
		Rule: detail.WriteLoop, Differences: differencesOf(suspects),
		Sentence: fmt.Sprintf("%s keeps writing %s to no effect (%s)", actorsOf(noOps), subject(last), e.times(noOps)) + blame(suspects, timeline.ShortActor(last.Actor)),
	}
}
