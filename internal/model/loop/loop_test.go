package loop

import (
	"fmt"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

func TestFamily(t *testing.T) {
	for name, want := range map[string]string{
		"web-6d4cf56db6-x7k2p": "web-*", "pvc-0b1c2d3e-0000-4000-8000-0123456789ab": "pvc-*", "db-0": "db-0", "redis-sentinel": "redis-sentinel",
	} {
		if got := Family(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

// watched gives the events of pods that come and go under these names. Without again, all are made before the first goes.
func watched(again bool, names ...string) (events []*timeline.Event) {
	for i, name := range names {
		event := timeline.Event{Source: timeline.FromWatch, Key: timeline.Key{Resource: "pods", Name: name}, UID: fmt.Sprint(i)}
		added, removed := event, event
		added.Verb, removed.Verb, removed.Time = "added", "removed", time.Unix(int64(2*i+1), 0)
		if again {
			added.Time = time.Unix(int64(2*i), 0)
		}
		events = append(events, &added, &removed, &removed)
	}
	return events
}

func TestWhichDeletionsAreALoop(t *testing.T) {
	random := []string{"a-bbbbb", "a-ccccc", "a-ddddd", "a-fffff", "a-ggggg", "a-hhhhh"}
	thrice := watched(true, "a", "a", "a")
	for name, c := range map[string]struct {
		events, healthy []*timeline.Event
		want            int
	}{
		"one name":             {events: thrice, want: 3},
		"replaced once":        {events: watched(true, "a", "a")},
		"as in a healthy run":  {events: thrice, healthy: thrice},
		"generated names":      {events: watched(true, random...), want: 6},
		"a rollout":            {events: watched(true, random[:4]...)},
		"scaled down for good": {events: watched(false, random...)},
	} {
		if _, got := Count(c.events).Loops(Few(), Count(c.healthy)).Deletions.Most(); got != c.want {
			t.Errorf("%s: got %d deletions, want %d", name, got, c.want)
		}
	}
}

func TestWritesAreCountedByTheirEffect(t *testing.T) {
	write := func(code int32, noOp bool, subresource string) *timeline.Event {
		return &timeline.Event{Source: timeline.FromAudit, Verb: "update", Code: code, NoOp: noOp, Subresource: subresource}
	}
	tally := Count([]*timeline.Event{write(200, false, ""), write(200, false, "status"), write(200, true, ""), write(200, true, "status"), write(409, false, "")})
	if changes, noOps := len(tally.Changes[timeline.Key{}]), len(tally.NoOps[timeline.Key{}]); changes != 2 || noOps != 1 {
		t.Errorf("got %d changes and %d writes to no effect", changes, noOps)
	}
}
