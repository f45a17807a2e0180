// Package explain finds, by general rules, what a cell's timeline says about its outcome. It knows no particular bug.
package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/loop"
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
	// Healthy is set if the cell saw the healthy behaviour.
	Healthy bool
	// Seen is the scenario's own sentence, and Crashes quotes the programs that crashed or panicked.
	Seen    string
	Crashes []string
	// Writes returns the accepted writes to an object, in order. It is nil without an audit log.
	Writes func(timeline.Key) []timeline.Write
	// ControlObject, if set, returns an object as the control last stored it, or nil.
	ControlObject func(timeline.Key) map[string]any
	// Live returns an object as it is now, or nil.
	Live  func(kind, namespace, name string) map[string]any
	Plans []Plan
}

// Plan is a Terraform plan that followed an apply.
type Plan struct {
	Step string
	JSON *tfjson.Plan
	// StepIndex is the same for the plans of one step of the scenario.
	StepIndex int
}

// Crash is the rule of a finding that quotes a crash.
const Crash = "crash"

// Findings applies every rule. The one that says most comes first.
func (e Evidence) Findings() []detail.Finding {
	rules := []func() *detail.Finding{e.unsettledPlans, e.departure}
	if e.Writes != nil {
		rules = append([]func() *detail.Finding{e.lostField, e.worstLoop}, rules...)
	}
	var findings []detail.Finding
	// What follows a crash is its effect, and no cause.
	for _, crash := range e.Crashes {
		findings = append(findings, detail.Finding{Rule: Crash, Sentence: crash})
	}
	for _, rule := range rules {
		if finding := rule(); finding != nil {
			findings = append(findings, *finding)
		}
	}
	return findings
}

// worstLoop describes one loop. It prefers a recreation loop, since each of its rounds also makes an operator write everything again.
func (e Evidence) worstLoop() *detail.Finding {
	limits := loop.Few()
	// A healthy operator writes some things again as it sets them up, and a suite of tests makes the same objects several times over.
	if e.Healthy || e.ExaminesAll {
		limits = loop.Many()
	}
	loops := loop.Count(e.mayLoop(e.Events)).Loops(limits, loop.Count(e.mayLoop(e.Control)))
	if finding := e.recreationLoop(e.worst(loops.Deletions)); finding != nil {
		return finding
	}
	// Two controllers that fight also write to no effect, whenever one gets two turns in a row.
	changes := e.changeLoop(e.worst(loops.Changes))
	if changes != nil && changes.Rule == fight {
		return changes
	}
	return cmp.Or(e.writeLoop(e.worst(loops.NoOps)), changes)
}

// mayLoop keeps the audited writes that could be part of a loop, which leaves out those of the status and those of the steps.
// Healthy operators repeat themselves too, so with no control it keeps only the objects that the conditions examined.
// Endpoints only follow their pods.
func (e Evidence) mayLoop(events []*timeline.Event) []*timeline.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event *timeline.Event) bool {
		ownWrite := e.ExaminesAll && event.Actor == timeline.FieldManager || event.Change() && event.ByHarness()
		return event.Source != timeline.FromAudit || event.Subresource == "status" || event.Change() && !timeline.Follows(event.Resource) ||
			ownWrite || !e.examined(event.Key) && (len(e.Control) == 0 || strings.HasPrefix(event.Resource, "endpoint"))
	})
}

// worst returns the events of the object that has the most, among the examined ones if there are any.
func (e Evidence) worst(loops loop.Repeats) []*timeline.Event {
	keys := loops.Keys()
	if len(keys) == 0 {
		return nil
	}
	return loops[keys[max(0, slices.IndexFunc(keys, func(key timeline.Key) bool { return e.examined(loops[key][0].Key) }))]]
}

func (e Evidence) examined(key timeline.Key) bool {
	return e.ExaminesAll || e.Examined[key] || e.Examined[timeline.Key{Resource: key.Resource, Namespace: key.Namespace}]
}

// hasCount matches a sentence that says how often something happened.
var hasCount = regexp.MustCompile(`\d+ times`)

// times says how often a loop went round, unless the scenario's sentence does. That count is read an instant apart, and may differ by one.
func (e Evidence) times(events []*timeline.Event) string {
	if hasCount.MatchString(e.Seen) {
		return "again and again"
	}
	return fmt.Sprint(len(events), " times")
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
