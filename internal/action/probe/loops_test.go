package probe

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const (
	operatorAccount = "system:serviceaccount:things:manager"
	kubeAccount     = "system:serviceaccount:kube-system:statefulset-controller"
)

// audit makes accepted writes to one object, a second apart. The verb no-op is an update with no effect.
func audit(actor, kind, name string, times int, verbs ...string) (events []*timeline.Event) {
	for i, verb := range slices.Repeat(verbs, times) {
		event := &timeline.Event{
			Time: time.Unix(int64(i), 0), Source: timeline.FromAudit, Verb: verb, Actor: actor, Code: http.StatusOK,
			Key: timeline.Key{Resource: kind, Name: name}, UID: fmt.Sprint(name, i/len(verbs)),
		}
		switch verb {
		case "create":
			event.Code = http.StatusCreated
		case "no-op":
			event.Verb, event.NoOp = "update", true
		}
		events = append(events, event)
	}
	return events
}

// offline returns a sequence with no cluster behind it, whose healthy runs made these writes.
func offline(healthy ...*timeline.Event) *sequence {
	b := &baseline{writes: tally(healthy), flapping: map[target]bool{{"configmaps", "heartbeat"}: true}}
	b.state, b.steps = state{}, []step{{Apply: "sample.yaml"}, settleFor(0)}
	c := &cluster{operator: "thing"}
	return &sequence{search: &search{baseline: b, cluster: c}, cluster: c, namespace: "probe-00001", subject: target{"things.example.com", "a"}}
}

func TestALoopIsFarMoreWritesThanAnyObjectOfItsKindHadInHealth(t *testing.T) {
	healthy := audit(operatorAccount, "statefulsets.apps", "db", 30, "update")
	for name, test := range map[string]struct {
		events  []*timeline.Event
		symptom string
	}{
		"a pod that the operator recreates": {audit(operatorAccount, "pods", "db-0", 12, "create", "delete"), "mostRecreations() >= 6"},
		"a pod that Kubernetes recreates":   {audit(kubeAccount, "pods", "db-0", 12, "create", "delete"), ""},
		"one rollout":                       {audit(operatorAccount, "pods", "db-0", 2, "create", "delete"), ""},
		"a busy kind under another name":    {audit(operatorAccount, "statefulsets.apps", "dbxxx", 45, "update"), ""},
		"a busy kind that never stops":      {audit(operatorAccount, "statefulsets.apps", "db", 90, "update"), `changes("statefulsets.apps", "db") >= 60`},
		"a quiet kind that never stops":     {audit(operatorAccount, "services", "db", 45, "update"), `changes("services", "db") >= 22`},
		"what never stopped in health":      {audit(operatorAccount, "configmaps", "heartbeat", 90, "update"), ""},
	} {
		got := ""
		if found, is := errors.AsType[*candidate](offline(healthy...).checkLoops(test.events, loop.Many())); is {
			got = found.symptom
		}
		if got != test.symptom {
			t.Errorf("%s: got %q; want %q", name, got, test.symptom)
		}
	}
}

func TestWritesToNoEffectCountUnlessHealthyRunsKeptMakingThem(t *testing.T) {
	g := gomega.NewWithT(t)
	b, events := offline().baseline, audit(operatorAccount, "services", "db", 9, "no-op")
	g.Expect(b.loops(events, loop.Few()).NoOps).To(gomega.HaveLen(1))
	b.rewritten = map[string]bool{"services": true}
	g.Expect(b.loops(events, loop.Few()).NoOps).To(gomega.BeEmpty())
}

func TestTheBaselineWaitsLongerThanTheOperatorPauses(t *testing.T) {
	g := gomega.NewWithT(t)
	events := audit(operatorAccount, "services", "db", 1, "create", "update")
	events[1].Time = events[0].Time.Add(8 * time.Second)
	run := &checkpoint{events: events, took: 20 * time.Second, state: state{{"services", "db"}: {}}}
	b := &baseline{quiet: firstQuiet}
	b.add(run, run)
	g.Expect([]any{b.quiet, b.limit, b.firstChild}).To(gomega.Equal([]any{10 * time.Second, time.Minute, target{"services", "db"}}))
}

func TestAnOperatorThatNeverPausesIsNotIdle(t *testing.T) {
	since := time.Now().Add(-time.Hour)
	var events []*timeline.Event
	for at := since; time.Until(at) < time.Hour; at = at.Add(idleTime / 2) {
		events = append(events, &timeline.Event{Actor: operatorAccount, Time: at})
	}
	if wasIdle(events, since) || !wasIdle(slices.Delete(events, 10, 20), since) {
		t.Error("only the gap should count as idle")
	}
}
