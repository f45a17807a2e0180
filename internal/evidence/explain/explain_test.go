package explain

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

var widget = timeline.Key{Resource: "widgets.example.invalid", Namespace: "default", Name: "w"}

func object(text string) (fields map[string]any) {
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		panic(err)
	}
	return fields
}

// story builds evidence about a kind that no scenario has, one second apart.
type story struct {
	Evidence
	writes []timeline.Write
}

func (s *story) add(event timeline.Event) *timeline.Event {
	event.Time = time.Unix(int64(len(s.Events)), 0)
	s.Events = append(s.Events, &event)
	return &event
}

func (s *story) apply(note string) {
	s.add(timeline.Event{Source: timeline.FromHarness, Note: note, Milestone: timeline.TerraformApply})
}

func (s *story) write(event timeline.Event, requested, stored string, patches ...timeline.WebhookPatch) {
	event.Source, event.Key, event.Actor = timeline.FromAudit, widget, "maker"
	s.writes = append(s.writes, timeline.Write{Event: s.add(event), Requested: object(requested), Stored: object(stored), Patches: patches})
}

func (s *story) expect(t *testing.T, want string) {
	t.Helper()
	s.Examined = map[timeline.Key]bool{widget: true}
	s.Writes = func(key timeline.Key) []timeline.Write {
		return slices.DeleteFunc(slices.Clone(s.writes), func(w timeline.Write) bool { return w.Key != key })
	}
	if findings := s.Findings(); len(findings) == 0 || !strings.Contains(findings[0].Sentence, want) {
		t.Errorf("got %+v; want %q", findings, want)
	}
}

func TestALoopNamesTheWebhookThatMadeEachDifference(t *testing.T) {
	var s story
	adds := func(webhook, name string) timeline.WebhookPatch {
		return timeline.WebhookPatch{Webhook: webhook, Operations: []timeline.Operation{{Path: "/spec/parts/0", Value: []byte(`{"name":"` + name + `"}`)}}}
	}
	for _, uid := range []string{"1", "2", "3"} {
		s.write(timeline.Event{Verb: "create", Code: 201}, `{"spec":{"parts":[{"name":"own"}]}}`,
			`{"kind":"Widget","spec":{"size":1,"parts":[{"name":"b"},{"name":"a"},{"name":"own"}]}}`, adds("first", "a"), adds("second", "b"))
		for _, actor := range []string{"reaper", "node"} {
			s.add(timeline.Event{Source: timeline.FromAudit, Key: widget, Verb: "delete", Code: 200, UID: uid, Actor: actor})
		}
	}
	s.expect(t, "reaper deleted Widget w 3 times; it is not stored as maker asks, since the webhook first sets spec.parts[name=a], and the webhook second sets spec.parts[name=b]")
}

func TestAWriteLoopNamesTheDefaultThatTheOwnerLacks(t *testing.T) {
	var s story
	const stored = `{"apiVersion":"example.invalid/v1","kind":"Widget","metadata":{"ownerReferences":[{"kind":"Box","name":"b"}]},
		"spec":{"ports":[{"name":"p","open":false,"set":1}]}}`
	for range 5 {
		s.write(timeline.Event{Verb: "update", Code: 200, NoOp: true}, stored, stored)
	}
	s.Live = func(kind, _, _ string) map[string]any {
		if kind == "Box" {
			return object(`{"spec":{"widgets":[{"ports":[{"name":"p","set":1}]}]}}`)
		}
		return object(`{"spec":{"versions":[{"name":"v1","schema":{"openAPIV3Schema":{"properties":{"spec":{"properties":{"ports":
			{"items":{"properties":{"open":{"default":false},"set":{"default":1}}}}}}}}}}]}}`)
	}
	s.expect(t, "(5 times); the default in its CRD sets spec.ports[name=p].open, which its owner Box b leaves out")

	s.Control = s.Events
	s.expect(t, "the same objects are created and deleted as in the control")
}

func TestALostFieldNamesBothApplies(t *testing.T) {
	var s story
	s.write(timeline.Event{Verb: "create", Code: 201}, `{}`, `{"spec":{"mode":"on","size":1}}`)
	s.apply("terraform apply 1")
	s.write(timeline.Event{Verb: "patch", Code: 200, Manager: "a"}, `{}`, `{"spec":{"size":2}}`)
	s.apply("terraform apply 2")
	s.write(timeline.Event{Verb: "patch", Code: 200, Manager: "b"}, `{}`, `{"kind":"Widget","spec":{"mode":"on","size":2}}`)
	s.expect(t, "spec.mode of Widget w was removed by terraform apply 1 (field manager a) and restored by terraform apply 2 (field manager b)")
}

func TestADepartureIgnoresGeneratedNames(t *testing.T) {
	var s, control story
	create := func(s *story, name string) {
		s.add(timeline.Event{Source: timeline.FromAudit, Key: timeline.Key{Resource: "pods", Name: name}, Code: 201, Actor: "maker"})
	}
	create(&s, "web-6d4cf56db6-x7k2p")
	create(&control, "web-5bf8c7d9f-b2c4d")
	create(&control, "db-0")
	s.Control = control.Events
	s.expect(t, "the first difference from the control is something that does not happen here: after 1s of the control, maker creates pods/db-0")
}

func TestADefaultThatTheControlSharesComesAfterOneThatItLacks(t *testing.T) {
	var s story
	const shared = `"dnsPolicy":"ClusterFirst","ports":[{"name":"p","protocol":"TCP"}]`
	const stored = `{"kind":"Widget","spec":{` + shared + `,"env":[{"name":"a","valueFrom":{"fieldRef":{"apiVersion":"v1"}}}]}}`
	for range 5 {
		s.write(timeline.Event{Verb: "update", Code: 200, NoOp: true}, stored, stored)
	}
	s.ControlObject = func(timeline.Key) map[string]any { return object(`{"spec":{` + shared + `}}`) }
	s.expect(t, "the likely cause is spec.env[name=a].valueFrom.fieldRef.apiVersion, which a default of the API server sets if maker leaves it out")
	want := []string{"spec.env[name=a].valueFrom.fieldRef.apiVersion", "spec.ports[name=p].protocol", "spec.dnsPolicy"}
	if got := pathsOf(s.Findings()[0].Differences); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestManyWritesToDifferentFieldsAreNoLoop(t *testing.T) {
	s := story{Evidence: Evidence{Examined: map[timeline.Key]bool{widget: true}}}
	fields := `"kind":"Widget"`
	for _, name := range strings.Fields("a b c d e f g h i") {
		fields += `,"` + name + `":1`
		s.write(timeline.Event{Verb: "update", Code: 200, Manager: name}, "{"+fields+"}", "{"+fields+"}")
	}
	s.Writes = func(timeline.Key) []timeline.Write { return s.writes }
	if findings := s.Findings(); len(findings) > 0 {
		t.Errorf("got %+v", findings)
	}
}

func (s *story) noOps(count int) {
	for range count {
		s.write(timeline.Event{Verb: "update", Code: 200, NoOp: true}, `{}`, `{"kind":"Widget"}`)
	}
}

func TestAFewWritesToNoEffectAreNoLoopInAHealthyCell(t *testing.T) {
	var s story
	s.noOps(4)
	s.expect(t, "to no effect (4 times)")
	if s.Healthy = true; len(s.Findings()) > 0 {
		t.Errorf("got %+v", s.Findings())
	}
	s.noOps(46)
	s.expect(t, "to no effect (50 times)")
}

func TestALoopIsCountedOnce(t *testing.T) {
	s := story{Evidence: Evidence{Seen: "it was written 4 times"}}
	s.noOps(5)
	s.expect(t, "to no effect (again and again)")
}

func TestACrashComesFirstAndEndpointsAreNotBlamed(t *testing.T) {
	var s, control story
	control.noOps(1)
	s.noOps(9)
	for _, event := range s.Events {
		event.Resource = "endpointslices.discovery.k8s.io"
	}
	s.Control, s.Crashes = control.Events, []string{"maker crashed: panic: nil map"}
	s.expect(t, "panic: nil map")
	if findings := s.Findings(); slices.ContainsFunc(findings, func(f detail.Finding) bool { return strings.Contains(f.Sentence, "keeps writing") }) {
		t.Errorf("got %+v", findings)
	}
}

func TestAnObjectThatChangesOnlyInTheControlIsNamed(t *testing.T) {
	var s, control story
	s.noOps(1)
	control.write(timeline.Event{Verb: "update", Code: 200}, `{}`, `{}`)
	s.Control = control.Events
	s.expect(t, "does not happen here: maker changes widgets/w")
}
