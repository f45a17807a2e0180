package lint

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// trueOf stands for a cell in which only the conditions that hold a text are true.
func trueOf(text string) Evaluate {
	return func(source string) (bool, error) { return strings.Contains(source, text), nil }
}

func nearMisses(t *testing.T, symptom, healthy string, variant, control Evaluate) string {
	t.Helper()
	script := load(t, fmt.Sprintf(`needs: {terraform: '*'}
values: {limit: 1024Mi}
steps:
- terraform: {run: plan, name: before}
- terraform: {run: plan, name: after}
- judge: {healthy: %q, symptoms: {bug: %q}}`, strings.ReplaceAll(healthy, "SYMPTOM", symptom), symptom),
		map[string]string{"main.tf": `resource "kubernetes_pod_v1" "a" {}`}).Expansions[0].Script
	if err := errors.Join(NearMisses(script, variant, FalseRewrites(script, control))...); err != nil {
		return err.Error()
	}
	return ""
}

func TestALikelyMistakeIsCorrected(t *testing.T) {
	const pod = "object('Pod', 'a')"
	for _, test := range []struct{ symptom, meant, want string }{
		{pod + ".spec.overhead.cpu == '0.5'", "'500m'", "'500m' for '0.5'"},
		{pod + ".spec.overhead.memory == values.limit", "'1Gi'", "'1Gi' for values.limit"},
		{"object('Widget', 'one').spec.every == '60s'", "'1m0s'", "'1m0s' for '60s'"},
		{"object('Secret', 'a').data.key == 'abc'", "'YWJj'", "true with its text in base64"},
		{"'kubernetes_pod.a' in terraform('after').pending", "'kubernetes_pod_v1.a'", "for 'kubernetes_pod.a'"},
		{"'kubernetes_pod_v1.a' in terraform('after').pending", ".a[0]'", "'kubernetes_pod_v1.a[0]' for"},
		{"!terraform('before').planEmpty", "'after'", "and not in the control, with terraform('after') for"},
		{"objects('Event').exists(e, e.reason == 'CrashLoopBackOff')", "'BackOff'", "'BackOff' for"},
		{"objects('Event').exists(e, e.message == 'no room')", ".contains('no room')", ".message.contains('no room') for"},
		{"size(logLines('kube-scheduler', 'account was not found')) > 0", "controller-manager", "logLines('kube-controller-manager', 'account was not found') for"},
		{"object('Secret', 'a').data.key.startsWith('abc')", "base64.decode", "string(base64.decode(object('Secret', 'a').data.key)) for .key"},
		{"'system:serviceaccount:kube-system:gc' in deletedBy('Pod', 'a')", "'gc'", "'gc' for"},
		{"terraform('after').actions['kubernetes_pod_v1.a'] == 'delete'", "'replace'", "'replace' for 'delete'"},
		{pod + ".status.conditions.exists(c, c.type == 'Failure')", "^Fail[a-z]*$", ".type.matches('^Fail[a-z]*$') for .type == 'Failure'"},
		{"size(rejected('deploy')) > 0", "'Pod'", "rejected('Pod') for"},
		{"rejected('Pod').exists(r, r.code == 422)", "403", "403 for 422"},
		{pod + ".spec.containers[0].tty", "containers[1]", "containers[1] for .containers[0]"},
		{pod + ".metadata.?labels.?a.hasValue()", ".?annotations", ".annotations for .labels"},
		{pod + ".status.containerStatuses.exists(c, c.ready)", ".initContainerStatuses", ".initContainerStatuses for"},
	} {
		if got := nearMisses(t, test.symptom, "!(SYMPTOM)", trueOf(test.meant), trueOf("nothing")); !strings.Contains(got, test.want) {
			t.Errorf("%s\n got: %s\nwant: %s", test.symptom, got, test.want)
		}
	}
}

func TestARightSymptomIsNoNearMiss(t *testing.T) {
	const code = "rejected('Pod').exists(r, r.code == 500)"
	anyOther := func(source string) (bool, error) { return !strings.Contains(source, "'0.5'"), nil }
	failing := func(string) (bool, error) { return false, errors.New("index out of range") }
	for name, test := range map[string]struct {
		symptom, healthy string
		variant, control Evaluate
	}{
		"the control has it too":         {code, "!(SYMPTOM)", trueOf("422"), trueOf("422")},
		"the control cannot evaluate it": {code, "!(SYMPTOM)", trueOf("422"), failing},
		"healthy names the other form":   {code, "!(SYMPTOM) && rejected('Pod').all(r, r.code == 422)", trueOf("422"), trueOf("nothing")},
		"healthy has its own evidence":   {code, "exists('Pod', 'a')", trueOf("422"), trueOf("nothing")},
		"any other text would do":        {"object('Widget', 'one').spec.cpu != '0.5'", "!(SYMPTOM)", anyOther, anyOther},
		"a word is in every log":         {"size(logLines('kube-scheduler', 'error')) > 0", "!(SYMPTOM)", trueOf("apiserver"), trueOf("nothing")},
		"a state on the way":             {"object('Widget', 'one').status.phase == 'Updating'", "!(SYMPTOM)", trueOf("matches"), trueOf("nothing")},
		"an earlier step":                {"!terraform('after').planEmpty", "!(SYMPTOM)", trueOf("'before'"), trueOf("nothing")},
	} {
		if got := nearMisses(t, test.symptom, test.healthy, test.variant, test.control); got != "" {
			t.Errorf("%s: %s", name, got)
		}
	}
}
