package inspect

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
)

// evidence holds a Pod, a Secret, and a Widget whose schema has only status.
type evidence struct{ condition.Environment }

func (evidence) Kind(name string) (*Kind, error) {
	kind := &Kind{GVK: schema.GroupVersionKind{Version: "v1", Kind: name}, Resource: strings.ToLower(name) + "s"}
	kind.Schema = fields.BuiltIn(kind.GVK)
	seen, known := map[string]string{
		"Pod":    `{"metadata": {"name": "frontend-1", "labels": {"component": "web", "sender": "a"}}, "status": {"phase": "Running"}}`,
		"Secret": `{"data": {"word": "swordfish"}}`,
		"Widget": `{}`,
	}[name]
	if !known {
		return nil, fmt.Errorf("unknown kind %s", name)
	}
	if kind.Schema == nil {
		kind.Schema = &fields.Type{Sort: fields.Map, Fields: map[string]*fields.Type{"status": {Sort: fields.Text}}}
	}
	object, err := condition.Decode([]byte(seen))
	kind.Objects = []any{object}
	return kind, err
}

func (evidence) Terraform(string) (json.RawMessage, error) { return nil, nil }

func (evidence) Command(string) (condition.CommandResult, error) {
	return condition.CommandResult{}, nil
}

func (evidence) Warnings() []condition.Warning { return nil }

func (evidence) ClusterEvents() ([]condition.Event, error) { return nil, nil }

func (evidence) LogLines(_, _ string) ([]string, error) {
	return []string{"reconcile failed: conflict"}, nil
}

func inspect(t *testing.T, source string) Report {
	t.Helper()
	evaluator, err := condition.New(condition.Scope{
		Values: map[string]any{"on": false, "name": "a"}, TerraformSteps: []string{"plan"}, Operators: []string{"mine"},
	})
	if err != nil {
		t.Fatal(err)
	}
	evaluator.Observe(evidence{})
	inspector := Inspector{
		Evaluator: evaluator, Kind: evidence{}.Kind, Results: map[string]*fields.Type{"plan": ResultType(nil, true)},
		Sent: func(word string) bool { return word == "senders" },
	}
	report, err := inspector.Inspect(strings.ReplaceAll(source, "POD", "object('Pod', 'a')"))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAPartThatCanNeverBeTrueIsAMistake(t *testing.T) {
	for source, want := range map[string]string{
		"exists('Pdo', 'a')":                                            "unknown kind Pdo",
		"POD.status.phaes == 'Running'":                                 `Pod.status has no field "phaes"; write phase`,
		"POD.phase == 'Running'":                                        "there is one at Pod.status.phase",
		"POD.spec.containers.name == 'a'":                               "Pod.spec.containers is a list",
		"POD.status.phase[0] == 'R'":                                    "has no items",
		"POD.status.phase == 'Runing'":                                  `but it was "Running"`,
		"POD.status.phase in ['Failed', 'running']":                     `but it was "Running"`,
		"POD.metadata.generation == '1'":                                "is a number, and is compared with",
		"POD.status.phase && true":                                      "a condition needs true or false",
		"POD.status.conditions.exists(c, c.status == true)":             "write it in quotes",
		"'componnet' in POD.metadata.labels":                            `but it had "component"`,
		"objects('Pod').all(p, p.metadata.name.startsWith('fronetnd'))": `but it had "frontend"`,
		"size(logLines('mine', 'reconcile faield')) > 0":                `would with "failed" for "faield"`,
		"terraform('plan').actions['a.b'] == 'recreate'":                `can never be "recreate"`,
		"rejected('Pod').exists(r, r.verb == 'post')":                   `can never be "post"`,
	} {
		if got := inspect(t, source).Mistakes; len(got) != 1 || !strings.Contains(got[0].Message, want) || got[0].Uncertain {
			t.Errorf("%s: got %v, want %s", source, got, want)
		}
	}
}

func TestWhatMayYetBeTrueIsNoMistake(t *testing.T) {
	for _, source := range []string{
		"POD.status.phase == 'Failed'",
		"POD.metadata.deletionTimestamp != null",
		"POD.metadata.labels.senders == 'a'",
		"POD.spec.containers[0].livenessProbe.httpGet.port in [80, 'http']",
		"values.on && POD.status.phaes == 'Running'",
		"object('Widget', 'a').older == 'Up' || object('Widget', 'a').status == 'Up'",
		// A message would give the secret away.
		"object('Secret', 'a').data.word == 'swordfihs' || object('Secret', 'a').data.word.contains('swordfihs')",
	} {
		if got := inspect(t, source).Mistakes; got != nil {
			t.Errorf("%s: %v", source, got)
		}
	}
}

func TestAFieldThatAnOperatorsSchemaLacksIsOnlyUncertain(t *testing.T) {
	if got := inspect(t, "object('Widget', 'a').older == 'Up'").Mistakes; len(got) != 1 || !got[0].Uncertain {
		t.Error(got)
	}
}

func TestTheReportSaysWhatAConditionReads(t *testing.T) {
	for source, want := range map[string]string{
		"exists('Pod', 'other/' + values.name)":                                       "live; exists other/a",
		"['a', 'b'].all(name, exists('Pod', name))":                                   "live; exists /a; exists /b",
		"size(objects('Pod', {'selector': 'app=a'})) == 2":                            "live; objects /app=a counted",
		"objects('Pod').all(p, p.spec.hostNetwork)":                                   "live; objects /; all; hostNetwork is false",
		"values.on && exists('Pod', 'a')":                                             "false",
		"values.name == 'b' ? exists('Pod', 'a') : terraform('plan').errors[0] == ''": "errors is []",
	} {
		report := inspect(t, source)
		var got []string
		if report.False {
			got = append(got, "false")
		}
		if report.Live {
			got = append(got, "live")
		}
		for _, read := range report.Reads {
			got = append(got, read.Function+" "+read.Namespace+"/"+read.Name+read.Selector+map[bool]string{true: " counted"}[read.Counted])
		}
		for range report.Alls {
			got = append(got, "all")
		}
		for field, zero := range report.Zeros {
			got = append(got, field+" is "+zero)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %s", source, got, want)
		}
	}
}
