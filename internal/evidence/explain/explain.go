// Package explain finds, by general rules, what a cell's timeline says about its outcome. It knows no particular bug.
package explain

import (
	"cmp"
	"slices"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Evidence is what a cell recorded.
type Evidence struct {
	// Events and Control run from the first step to the verdict. Control is empty when there is none.
	Events, Control []*timeline.Event
	// SetUp holds the events of both before their first steps.
	SetUp []*timeline.Event
	// Examined holds the objects, and with no name the kinds, that the scenario's conditions looked at.
	Examined map[timeline.Key]bool
	// InjectedNames names the objects that programs put into every namespace.
	InjectedNames []string
	// ExaminesAll is set where no condition says which objects matter.
	ExaminesAll bool
	// Writes returns the accepted writes to an object, in order. It is nil without an audit log.
	Writes func(timeline.Key) []timeline.Write
	// ControlObject, if set, returns an object as the control last stored it, or nil.
	ControlObject func(timeline.Key) map[string]any
	// Live returns an object as it is now, or nil.
	Live  func(kind, namespace, name string) map[string]any
	Plans []Plan
	// steps are the harness's own events, which a rule that needs them picks out once.
	steps []*timeline.Event
}

// Plan is a Terraform plan that followed an apply.
type Plan struct {
	Step string
	JSON *tfjson.Plan
	// StepIndex is the same for the plans of one step of the scenario.
	StepIndex int
}

// Findings applies every rule. The one that says most comes first.
func (e Evidence) Findings() []detail.Finding {
	rules := []func() *detail.Finding{e.unsettledPlans, e.departure}
	if e.Writes != nil {
		rules = append([]func() *detail.Finding{e.lostField, e.loop}, rules...)
	}
	var findings []detail.Finding
	for _, rule := range rules {
		if finding := rule(); finding != nil {
			findings = append(findings, *finding)
		}
	}
	return findings
}

// loop prefers a recreation loop, since each of its rounds also makes an operator write everything again.
func (e Evidence) loop() *detail.Finding {
	if finding := e.recreationLoop(); finding != nil {
		return finding
	}
	// Those who fight also write to no effect, whenever they get two turns in a row.
	changes := e.changeLoop()
	if changes != nil && changes.Rule == fight {
		return changes
	}
	return cmp.Or(e.writeLoop(), changes)
}

func (e Evidence) examined(key timeline.Key) bool {
	return e.ExaminesAll || e.Examined[key] || e.Examined[timeline.Key{Resource: key.Resource, Namespace: key.Namespace}]
}

// standsOut finds the object with the most such events, among those that have far more than in the control.
// Operators repeat themselves in good health too, so with no control only the scenario's own objects count.
func (e Evidence) standsOut(least int, counts func(*timeline.Event) bool) (key timeline.Key, events []*timeline.Event) {
	usual, seen := map[timeline.Key]int{}, map[timeline.Key][]*timeline.Event{}
	if e.ExaminesAll {
		// A suite of tests makes the same objects several times over, and that is no loop.
		least *= 4
	}
	for _, event := range e.Control {
		if counts(event) {
			usual[event.Key]++
		}
	}
	var keys []timeline.Key
	for _, event := range e.Events {
		if counts(event) && (!e.ExaminesAll || event.Actor != timeline.FieldManager) && (len(e.Control) > 0 || e.examined(event.Key)) {
			seen[event.Key] = append(seen[event.Key], event)
			if len(seen[event.Key]) == least+usual[event.Key]*3/2 {
				keys = append(keys, event.Key)
			}
		}
	}
	if len(keys) == 0 {
		return key, nil
	}
	rank := map[bool]int{true: 1}
	key = slices.MaxFunc(keys, func(a, b timeline.Key) int {
		return cmp.Or(rank[e.examined(a)]-rank[e.examined(b)], len(seen[a])-len(seen[b]))
	})
	return key, seen[key]
}

func actorsOf(events []*timeline.Event) string {
	var actors []string
	for _, event := range events {
		if actor := timeline.ShortActor(event.Actor); !slices.Contains(actors, actor) {
			actors = append(actors, actor)
		}
	}
	return few(actors)
}

func subject(write timeline.Write) string {
	kind, _ := write.Stored["kind"].(string)
	return cmp.Or(kind, write.Resource) + " " + write.Name
}

func (e Evidence) since(event *timeline.Event) time.Duration {
	return event.Time.Sub(e.Events[0].Time).Round(100 * time.Millisecond)
}
