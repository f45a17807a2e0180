package lint

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

func twoCommands(t *testing.T, healthy, symptom string) *scenario.Script {
	return load(t, fmt.Sprintf(`steps:
- kubectl: {args: [create, configmap, a], name: a, mayFail: true}
- kubectl: {args: [create, configmap, b], name: b, mayFail: true}
- judge: {healthy: %q, symptoms: {bug: %q}}`, healthy, symptom), nil).Expansions[0].Script
}

func TestAFailureThatHealthyRestsOnIsExpected(t *testing.T) {
	for healthy, want := range map[string]int{
		"!command('a').ok && !command('b').ok":          0,
		`!command("a").ok || !command( 'b' ).ok`:        0,
		"!command('a').ok && command('b').stdout == ''": 1,
		"'command(\"a\")' != ''":                        2,
	} {
		script := twoCommands(t, healthy, "false")
		evaluator, _ := condition.New(script.Scope)
		evaluator.Observe(&snapshot.Snapshot{Commands: map[string]condition.CommandResult{"a": {ExitCode: 1}, "b": {ExitCode: 1}}})
		if got := unexpectedFailures(script, func(source string) (bool, error) { return evaluator.Bool(t.Context(), source) }); len(got) != want {
			t.Errorf("%s: got %v; want %d", healthy, errors.Join(got...), want)
		}
	}
}

func TestASymptomThatTakesAnyFailureIsFound(t *testing.T) {
	for symptom, want := range map[string]int{
		"!command('a').ok": 1,
		"command('a').ok && command('b').exitCode != 0":         1,
		"cel.bind(c, command('a'), !c.ok)":                      1,
		"['a', 'b'].exists(name, command(name).exitCode > 0)":   1,
		"!command('a').ok && exists('ConfigMap', 'a') == false": 0,
		"command('a').ok": 0,
		"!command('a').ok && command('a').stderr.contains('full')": 0,
	} {
		if got := anyFailure(twoCommands(t, "true", symptom)); len(got) != want {
			t.Errorf("%s: got %v", symptom, got)
		}
	}
}

func TestVersionsThatAScriptCannotRunOnAreForeseen(t *testing.T) {
	for _, test := range []struct{ step, axis, release, want string }{
		{"upgrade: {axis: kubernetes, from: 1.32.3}", "kubernetes", "1.34.3", "from 1.32.3 to 1.34.3"},
		{"upgrade: {axis: kubernetes, from: 1.32.3}", "kubernetes", "1.33.4", ""},
		{"inject: {sidecar: native}", "kubernetes", "1.25.3", "native sidecars need"},
		{"inject: {sidecar: classic}", "kubernetes", "1.25.3", ""},
		{"helm: {args: [list]}", "helm", "3.2.0", "before Helm"},
	} {
		script := load(t, "steps:\n- "+test.step+"\n- judge: {healthy: 'true', symptoms: {bug: 'false'}}", nil).Expansions[0].Script
		if got := Unrunnable(scenario.Versions{test.axis: version.MustParse(test.release)}, script, nil); (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s on %s: got %q", test.step, test.release, got)
		}
	}
}

func TestAStepThatWouldEndTheCellIsForeseen(t *testing.T) {
	const judge = "\n- judge: {healthy: 'true', symptoms: {bug: 'false'}}"
	for object, want := range map[string]string{
		"{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {prots: []}}":  `a.yaml:1: apply would refuse Service a (strict decoding error: unknown field "spec.prots")`,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {port: 80}}": "cannot unmarshal number",
		"{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, any: 1}":   "<nil>",
	} {
		script := load(t, "steps:\n- apply: a.yaml"+judge, map[string]string{"a.yaml": object}).Expansions[0].Script
		if got := fmt.Sprint(errors.Join(failingSteps(script)...)); !strings.Contains(got, want) || OtherNamespace(script) != "" {
			t.Errorf("%s: got %s", object, got)
		}
	}
	script := load(t, "needs: {terraform: '*'}\nsteps:\n- apply: objects.yaml\n- terraform: {run: apply}\n- upgrade: {axis: provider-kubernetes, from: 2.24.0}"+judge,
		map[string]string{"main.tf": `resource "kubernetes_pod_v1" "a" {}`}).Expansions[0].Script
	if got := fmt.Sprint(failingSteps(script), OtherNamespace(script)); !strings.Contains(got, "no terraform step follows") || !strings.Contains(got, "the namespace shop") {
		t.Errorf("got %s", got)
	}
}
