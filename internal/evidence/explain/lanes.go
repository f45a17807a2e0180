package explain

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const (
	maxLanes = 200
	// maxMarks is for each kind of mark in a lane.
	maxMarks = 40
)

func markOf(event *timeline.Event) string {
	switch {
	case event.Source == timeline.FromWatch:
		return map[string]string{"added": "create", "modified": "change", "removed": "delete"}[event.Verb]
	case event.Creation():
		return "create"
	case event.Deletion():
		return "delete"
	case event.Code == http.StatusConflict && event.Verb != "create":
		return "conflict"
	case event.Code >= 400:
		return "refused"
	case event.Subresource != "":
		return "status"
	case event.NoOp:
		return "no-op"
	}
	return "change"
}

// Drawing returns the steps, a lane for each object with those that matter most first, and how many objects there were.
func (e Evidence) Drawing() (steps []detail.Mark, lanes []detail.Lane, objects int) {
	for _, event := range e.Events {
		if event.Source == timeline.FromHarness && event.Milestone != timeline.StepsBegin {
			steps = append(steps, detail.Mark{At: e.since(event).Seconds(), What: event.Note})
		}
	}
	lanes = e.lanes()
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(lanes, func(a, b detail.Lane) int {
		return cmp.Or(rank[b.Examined]-rank[a.Examined], rank[a.Routine]-rank[b.Routine], len(b.Marks)-len(a.Marks))
	})
	objects = len(lanes)
	lanes = slices.Delete(lanes, min(objects, maxLanes), objects)
	for i := range lanes {
		downsample(&lanes[i])
	}
	return steps, lanes, objects
}

func (e Evidence) lanes() (lanes []detail.Lane) {
	index, deleted := map[string]int{}, map[string]bool{}
	for _, event := range oneSource(e.Events) {
		// The node asks again for each deletion, to finish it.
		if event.Name == "" || event.Resource == "events" || event.Deletion() && deleted[event.UID] {
			continue
		}
		if event.Deletion() && event.UID != "" {
			deleted[event.UID] = true
		}
		name := laneName(event.Key)
		if _, known := index[name]; !known {
			index[name] = len(lanes)
			lanes = append(lanes, detail.Lane{Object: name, Routine: true})
		}
		lane := &lanes[index[name]]
		mark := detail.Mark{At: e.since(event).Seconds(), What: markOf(event), Actor: timeline.ShortActor(event.Actor)}
		if e.ExaminesAll && event.Actor == timeline.FieldManager && !event.ByHarness() {
			mark.Actor = "the command"
		}
		lane.Marks = append(lane.Marks, mark)
		lane.Examined = lane.Examined || !e.ExaminesAll && e.examined(event.Key)
		lane.Routine = lane.Routine && !lane.Examined && (isRoutine(event) || e.isBootstrap(event))
	}
	return lanes
}

// housekeepers finish setting up a new cluster, a little before the first step in one cell and a little after it in another.
var housekeepers = []string{"root-ca-cert-publisher", "service-account-controller", "clusterrole-aggregation-controller"}

// isBootstrap is true of what a control plane or a mesh makes for itself whenever it has started.
func (e Evidence) isBootstrap(event *timeline.Event) bool {
	inSystem := event.Namespace == metav1.NamespaceSystem
	return event.Creation() && slices.Contains(e.InjectedNames, event.Name) ||
		inSystem && (event.Resource == "serviceaccounts" || strings.HasPrefix(event.Name, timeline.OrphanPrefix))
}

func isRoutine(event *timeline.Event) bool {
	switch {
	case timeline.IsNoise(event.Resource) || slices.Contains(housekeepers, timeline.ShortActor(event.Actor)):
		return true
	case event.Resource == "nodes":
		return !event.ByHarness() && !event.Deletion()
	case inOtherNamespace(event.Key) && markOf(event) == "change":
		return true // Nearly always, a leader renews its lock.
	}
	return strings.HasPrefix(event.Resource, "endpoint") || strings.HasPrefix(event.Resource, "ipaddresses")
}

// laneName names an object in the same way in a cell and in its control.
func laneName(key timeline.Key) string {
	name := shortResource(key.Resource) + "/" + loop.Family(key.Name)
	if inOtherNamespace(key) {
		return name + " in " + key.Namespace
	}
	return name
}

// inOtherNamespace is true outside the cell's own namespace.
func inOtherNamespace(key timeline.Key) bool {
	return key.Namespace != "" && key.Namespace != scenario.Namespace && !cellNamespace.MatchString(key.Namespace)
}

// downsample counts a lane's marks, and keeps evenly spaced ones of each kind, so that a loop still spans its time and a rare mark stays.
func downsample(lane *detail.Lane) {
	kinds := make([]int, len(lane.Marks))
	for i, mark := range lane.Marks {
		kinds[i] = slices.IndexFunc(lane.Counts, func(c detail.Count) bool { return c.What == mark.What && c.Actor == mark.Actor })
		if kinds[i] < 0 {
			kinds[i] = len(lane.Counts)
			lane.Counts = append(lane.Counts, detail.Count{What: mark.What, Actor: mark.Actor})
		}
		lane.Counts[kinds[i]].Times++
	}
	var kept []detail.Mark
	seen := make([]int, len(lane.Counts))
	for i, kind := range kinds {
		if seen[kind]*maxMarks%lane.Counts[kind].Times < maxMarks {
			kept = append(kept, lane.Marks[i])
		}
		seen[kind]++
	}
	lane.Omitted = len(lane.Marks) - len(kept)
	lane.Marks = kept
}
