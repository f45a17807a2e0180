package cell

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/reports"
)

func TestACrashIsQuotedInEachOutcome(t *testing.T) {
	const (
		log   = "started\npanic: no key\n\ngoroutine 9 [running]:\nexample.com/op/pods.Env()\n\t/src/pods/env.go:41 +0x2a\n"
		quote = " crashed: panic: no key, at pods.Env (env.go:41)"
	)
	operator := map[string]string{"redis": log}
	for name, test := range map[string]struct {
		before  outcome.Observation
		state   snapshot.Snapshot
		outcome reports.Outcome
		want    string
	}{
		"unexpected": {outcome.Observation{Err: errors.New("redis died; the end of its log:\nouter frames")}, snapshot.Snapshot{Logs: operator}, reports.Error,
			"redis" + quote + "\nredis died\nIf that is the bug, set install.redis.mayCrashWith to a pattern of that line, and make crashed('redis') a symptom."},
		"expected": {outcome.Observation{Symptom: "panics", Evidence: "seen"}, snapshot.Snapshot{Logs: operator, Crashes: map[string]bool{"redis": true}}, reports.Reproduced,
			"seen\nredis" + quote},
		"in a command": {outcome.Observation{Err: outcome.Undecided(errors.New("in vain"))}, snapshot.Snapshot{Logs: map[string]string{}, Commands: map[string]condition.CommandResult{"get": {Stderr: log}}},
			reports.Inconclusive, "in vain\nthe command get" + quote},
	} {
		r := newRun(Spec{EvidenceDir: t.TempDir()})
		r.result.Observation = test.before
		r.quoteCrashes(&test.state)
		if got, _, reason := r.result.Outcome(); got != test.outcome || reason != test.want {
			t.Errorf("%s: got %s, %q; want %q", name, got, reason, test.want)
		}
	}
}

func TestAFailureIsQuotedBeforeAConditionThatIsNotMetYet(t *testing.T) {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(`{kind: Cluster, metadata: {name: a}, status: {conditions: [{type: Degraded, status: "False", reason: Fine},
  {type: Ready, status: "False", reason: Waiting}, {type: Started, status: "False", reason: PreCheckFailed, message: no such definition}]}}`), &object.Object); err != nil {
		t.Fatal(err)
	}
	if got, want := badCondition(object), "Cluster a says Started=False, PreCheckFailed: no such definition"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
