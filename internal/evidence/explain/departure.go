package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// cellNamespace matches the namespace that a cell makes on an existing cluster.
var cellNamespace = regexp.MustCompile(`^kuberepro-[a-z2-7]{8}$`)

const byWebhook = ", and the webhook "

// describe puts an event into words that are the same in any cluster. The text is empty for what depends on timing,
// and countable is set if even the number of such events does not.
func describe(event *timeline.Event) (text string, countable bool) {
	object := strings.TrimSuffix(shortResource(event.Resource)+"/"+cellNamespace.ReplaceAllString(loop.Family(event.Name), "-*"), "/")
	actor := timeline.ShortActor(event.Actor)
	switch {
	case event.Resource == "events" || strings.HasPrefix(event.Resource, "endpoint") || event.Subresource != "":
		return "", false
	case event.Source == timeline.FromWatch && event.Verb != "modified":
		return object + " is " + event.Verb, true
	case event.Creation() && len(event.MutatedBy) > 0:
		return fmt.Sprintf("%s creates %s%s%s changes it", actor, object, byWebhook, few(event.MutatedBy)), true
	case event.Creation():
		return actor + " creates " + object, true
	case event.Deletion():
		return actor + " deletes " + object, false
	case event.Code >= 400 && event.Code != http.StatusConflict && event.Code != http.StatusNotFound && !event.ByHarness():
		return fmt.Sprintf("%s is refused a write to %s with status %d", actor, object, event.Code), false
	case event.Change() && event.Manager != "" && !strings.HasPrefix(event.Actor, "system:"):
		return "the field manager " + event.Manager + " changes " + object, false
	}
	return "", false
}

func shortResource(resource string) string {
	plural, _, _ := strings.Cut(resource, ".")
	return plural
}

// firstUnmatched returns the first event of one timeline that the other has not, or not so often.
func (e Evidence) firstUnmatched(events, others []*timeline.Event) (*timeline.Event, string) {
	available := map[string]int{}
	for _, event := range oneSource(others) {
		text, _ := describe(event)
		available[text]++
	}
	// What one cluster did just before the first step, the other may do just after it.
	for _, event := range e.SetUp {
		if text, _ := describe(event); event.Creation() {
			available[text]++
		}
	}
	used := map[string]int{}
	for _, event := range oneSource(events) {
		if e.isBootstrap(event) {
			continue
		}
		text, countable := describe(event)
		used[text]++
		if text != "" && available[text] == 0 {
			return event, text
		} else if countable && used[text] > available[text] {
			action, webhook, _ := strings.Cut(text, byWebhook)
			return event, strings.TrimSuffix(action+" once more"+byWebhook+webhook, byWebhook)
		}
	}
	return &timeline.Event{}, ""
}

// oneSource keeps the audit log's events, or where there are none those of the watches.
func oneSource(events []*timeline.Event) []*timeline.Event {
	source := timeline.FromWatch
	if slices.ContainsFunc(events, func(e *timeline.Event) bool { return e.Source == timeline.FromAudit }) {
		source = timeline.FromAudit
	}
	return slices.DeleteFunc(slices.Clone(events), func(e *timeline.Event) bool { return e.Source != source })
}

// departure names the first thing that happened only in the cell, or only in its control.
func (e Evidence) departure() *detail.Finding {
	if len(e.Control) == 0 || len(e.Events) == 0 {
		return nil
	}
	var sentence string
	extra, does := e.firstUnmatched(e.Events, e.Control)
	missing, omits := e.firstUnmatched(e.Control, e.Events)
	inControl := Evidence{Events: e.Control}.since(missing)
	switch {
	case does != "" && (omits == "" || e.since(extra) <= inControl || laneName(extra.Key) == laneName(missing.Key)):
		sentence = fmt.Sprintf("the first difference from the control comes after %s, when %s", e.since(extra), does)
	case omits != "":
		sentence = fmt.Sprintf("the first difference from the control is something that does not happen here: after %s of the control, %s", inControl, omits)
	default:
		sentence = e.changedOnlyInOne()
	}
	return &detail.Finding{Rule: "departure from the control", Sentence: cmp.Or(sentence, "the same objects are created and deleted as in the control")}
}

// changedOnlyInOne names the first examined object whose spec or metadata is changed only in the control, or else only here.
func (e Evidence) changedOnlyInOne() string {
	changes := func(events []*timeline.Event) []*timeline.Event {
		return slices.DeleteFunc(slices.Clone(events), func(event *timeline.Event) bool {
			return !event.Change() || event.NoOp || event.Subresource != "" || event.ByHarness() || isControlPlane(event.Actor) || !e.examined(event.Key)
		})
	}
	here, control := changes(e.Events), changes(e.Control)
	for _, side := range []struct {
		own, other []*timeline.Event
		format     string
	}{
		{control, here, "the first difference from the control is something that does not happen here: %s changes %s"},
		{here, control, "the first difference from the control is that %s changes %s"},
	} {
		changed := loop.Count(side.other).Changes
		if at := slices.IndexFunc(side.own, func(event *timeline.Event) bool {
			return changed[event.Key] == nil && loop.Family(event.Name) == event.Name
		}); at >= 0 {
			return fmt.Sprintf(side.format, timeline.ShortActor(side.own[at].Actor), laneName(side.own[at].Key))
		}
	}
	return ""
}
