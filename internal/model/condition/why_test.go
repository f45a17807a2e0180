package condition

import (
	"encoding/json"
	"strings"
	"testing"
)

// sampleCluster answers only what these tests ask.
type sampleCluster struct{ Environment }

func (sampleCluster) Object(kind, _ string) (map[string]any, error) {
	decoded, err := Decode([]byte(map[string]string{
		"Pod":       `{"kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [{"name": "app"}, {"name": "proxy", "env": []}]}, "status": {"phase": "Pending"}}`,
		"Secret":    `{"kind": "Secret", "metadata": {"name": "a"}, "data": {"pin": "NDcxMQ=="}}`,
		"ConfigMap": `{"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"pin": "4711"}}`,
		"Job":       "null",
	}[kind]))
	object, _ := decoded.(map[string]any)
	return object, err
}

func (c sampleCluster) Objects(kind string, _ Where) ([]map[string]any, error) {
	object, err := c.Object(kind, "a")
	return []map[string]any{object}, err
}

func (sampleCluster) LogLines(_, pattern string) ([]string, error) {
	if pattern == "long" {
		return []string{strings.Repeat("word ", 58) + "the open sesame " + strings.Repeat("word ", 9000)}, nil
	}
	return []string{"started", "panic: nil map"}, nil
}

func (sampleCluster) Terraform(string) (json.RawMessage, error) {
	return json.RawMessage(`{"ok": false, "errors": ["no room"], "planEmpty": false, "actions": {"a.b": "update"}, "plan": {"resource_changes": [{"address": "a.b",
		"change": {"before": {"id": "1", "spec": [{"size": 1, "token": "x"}]}, "after": {"spec": [{"size": 2, "token": "x"}]}}}]}}`), nil
}

func (sampleCluster) Command(string) (CommandResult, error) {
	return CommandResult{ExitCode: 1, Stdout: "one\ntwo words\nthree\n", Stderr: "Error: refused\n"}, nil
}

func (sampleCluster) Warnings() []Warning { return []Warning{{Text: "v1 is old", Step: "apply"}} }

func (sampleCluster) ClusterEvents() ([]Event, error) {
	return []Event{{Reason: "Pulled"}, {Reason: "BackOff", Message: "it restarts", Count: 2}}, nil
}

func observing(t *testing.T) *Evaluator {
	e, err := New(Scope{Values: map[string]any{"kind": "Secret", "names": []any{"a"}}, TerraformSteps: []string{"x"}, Commands: []string{"c"}, Operators: []string{"op"}})
	if err != nil {
		t.Fatal(err)
	}
	e.Observe(sampleCluster{})
	return e
}

func explained(t *testing.T, source string) string {
	t.Helper()
	e := observing(t)
	if holds, err := e.Bool(t.Context(), source); !holds {
		t.Fatalf("%s is not true: %v", source, err)
	}
	return e.Why(t.Context(), source).Sentence(strings.NewReplacer("open sesame", "redacted").Replace)
}

func TestEvidenceShowsTheValuesThatMadeItTrue(t *testing.T) {
	const phase = `object('Pod', 'a').status.phase is "Pending"`
	for source, want := range map[string]string{
		"values.kind == 'Secret'":                                         "",
		"object('Pod', 'a').status.phase != 'Running'":                    phase,
		"exists('Job', 'a') || object('Pod', 'a').status.phase != ''":     phase,
		"!(exists('Job', 'a') || object('Pod', 'a').status.phase == '')":  "exists('Job', 'a') is false; " + phase,
		"object('Job', 'a').x || object('Pod', 'a').status.phase != ''":   phase,
		"true ? object('Pod', 'a').status.phase.startsWith('P') : false":  phase,
		"!has(object('Pod', 'a').status.podIP)":                           "has(object('Pod', 'a').status.podIP) is false",
		"object('Pod', 'a').status.?ready.orValue(0) == 0":                "object('Pod', 'a').status.?ready.orValue(0) is 0",
		"cel.bind(p, object('Pod', 'a'), p.status.phase == 'Pending')":    `p.status.phase is "Pending"`,
		"values.names.exists(n, exists('Pod', n))":                        `n is "a"; exists('Pod', n) is true`,
		"objects('Pod').all(p, p.status.phase == 'Pending')":              `objects('Pod') is [Pod a]; p is Pod a; p.status.phase is "Pending"`,
		"object('Pod', 'a').spec.containers.exists(c, c.name == 'proxy')": `object('Pod', 'a').spec.containers has {env: [], name: "proxy"}; c.name is "proxy"`,
		"size(logLines('op', '.')) > 0":                                   `logLines('op', '.') is ["started", "panic: nil map"]`,
		"logLines('op', '.').exists(line, line.contains('nil'))":          `logLines('op', '.') has "panic: nil map"`,
		"!terraform('x').planEmpty":                                       "terraform('x').planEmpty is false, and the plan would update a.b (spec[0].size)",
		"command('c').exitCode != 0":                                      `command('c').exitCode is 1, with the error "Error: refused"`,
		"command('c').stdout.contains('two')":                             `command('c').stdout has the line "two words"`,
		"size(warnings()) == 1":                                           `warnings() is [{step: "apply", text: "v1 is old"}]`,
		"events().exists(e, e.count > 1)":                                 `events() has {count: 2, message: "it restarts", reason: "BackOff", 4 more}; e.count is 2`,
		"!terraform('x').ok":                                              `terraform('x').ok is false, with the error "no room"`,
	} {
		if got := explained(t, source); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestEvidenceShowsNothingThatComesFromASecret(t *testing.T) {
	for _, source := range []string{
		"object('Secret', 'a').data.pin != ''",
		"object(values.kind, 'a').data != {}",
		"int(string(base64.decode(object('Secret', 'a').data.pin))) > 0",
		"objects('Secret').exists(s, s.data.exists(key, s.data[key] != ''))",
		"cel.bind(s, object('Secret', 'a'), cel.bind(pin, s.data.pin, pin.matches('.')))",
		"object('ConfigMap', 'a').data.pin == string(base64.decode(object('Secret', 'a').data.pin))",
	} {
		if got := explained(t, source); !strings.Contains(got, hidden) || strings.Contains(got, "4711") || strings.Contains(got, "NDcx") {
			t.Errorf("%s gives %s", source, got)
		}
	}
}

func TestEvidenceIsRedactedAndThenShortened(t *testing.T) {
	if got := explained(t, "size(logLines('op', 'long')) > 0"); strings.Contains(got, "open") || !strings.HasSuffix(got, `word the…"]`) {
		t.Errorf("got %s", got)
	}
	var many []string
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		many = append(many, "logLines('op', 'long')[0] + '"+string(letter)+"' != ''")
	}
	if got := explained(t, strings.Join(many, " && ")); len(got) > maxSentence+50 || !strings.HasSuffix(got, "and so on") {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}

func TestAConditionThatIsNotTrueShowsEachPart(t *testing.T) {
	const pod = "object('Pod', 'a')"
	for source, want := range map[string]string{
		"exists('Pod', 'a') && POD.status.phase == 'Running'":               `exists('Pod', 'a') is true; POD.status.phase is "Pending"`,
		"POD.status.podIP.startsWith('1')":                                  `POD.status.podIP fails: no such key: podIP; POD.status is {phase: "Pending"}`,
		"object('Job', 'a').status.active > 0":                              "object('Job', 'a') fails: there is no Job a",
		"POD.spec.containers.exists(c, c.name == 'mesh')":                   `c.name is, item by item, ["app", "proxy"]`,
		"size(POD.spec.containers.filter(c, c.name == 'mesh')) > 0":         `POD.spec.containers.filter(c, c.name == 'mesh') is []; c.name is, item by item, ["app", "proxy"]`,
		"objects('Pod').exists(p, p.spec.containers.all(c, c.name == 'x'))": `c.name is, item by item, ["app", "proxy"]`,
		"POD.spec.containers[1].env.exists(e, e.name == 'A')":               "POD.spec.containers[1].env is []",
		"command('c').ok":                                                       `command('c').ok is false, with the error "Error: refused"`,
		"command('c').stdout == 'one two'":                                      `command('c').stdout is "one\ntwo words\nthree\n"`,
		"int(object('Secret', 'a').data.pin) == 1":                              "int(object('Secret', 'a').data.pin) fails: " + hidden + "; object('Secret', 'a').data.pin is " + hidden,
		"objects('Secret').exists(s, s.data.exists(key, s.data[key] == 'abc'))": "s.data[key] is " + hidden,
	} {
		got := observing(t).Parts(t.Context(), strings.ReplaceAll(source, "POD", pod)).Sentence(func(text string) string { return text })
		if got != strings.ReplaceAll(want, "POD", pod) {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}
