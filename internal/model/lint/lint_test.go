package lint

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/scenarios"
)

const objects = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, properties: {phase: {type: string, enum: [Up, Down]}}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: one}
`

// cluster is a fixture: the manifests, with one pod and one Widget that have been seen.
type cluster struct{ *manifests }

func (c cluster) Kind(name string) (*inspect.Kind, error) {
	kind, err := c.manifests.Kind(name)
	seen := map[string]string{
		"Pod": `{metadata: {name: web-1, labels: {app: web}}, spec: {containers: [{name: app, resources: {limits: {cpu: "1"}}}]},
		  status: {phase: Running, conditions: [{type: Ready, status: "False", reason: Unschedulable}]}}`,
		"Widget": `{spec: {size: 3, colour: red}}`,
	}[name]
	if seen != "" {
		encoded, _ := yaml.YAMLToJSON([]byte(strings.ReplaceAll(seen, "\t", " ")))
		object, _ := condition.Decode(encoded)
		kind.Objects = []any{object}
	}
	return kind, err
}

func (c cluster) Objects() []Object {
	return append(c.objects, Object{Resource: "pods", Namespace: "default", Name: "web-1", Labels: map[string]string{"app": "web"}, Made: true})
}

func load(t *testing.T, text string, more map[string]string) *scenario.Scenario {
	t.Helper()
	files := fstest.MapFS{
		"scenario.yaml": {Data: []byte("apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: s\ntitle: t\n" + text)},
		"objects.yaml":  {Data: []byte(objects)},
	}
	for name, content := range more {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	s, err := scenario.Load(scenario.Source{Files: files, Label: "s"}, step.Verbs())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func find(t *testing.T, symptom string) string {
	t.Helper()
	script := load(t, fmt.Sprintf(`values: {off: false, names: [web-1, wbe-1]}
steps:
- apply: objects.yaml
- judge: {healthy: "exists('Deployment', 'web')", symptoms: {bug: %q}}`, symptom), nil).Expansions[0].Script
	report, err := Find(script, cluster{evidenceInFiles(script)}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, finding := range report.Findings {
		all = append(all, finding.Err.Error())
	}
	return strings.Join(all, "\n")
}

func TestMistakesAreNamed(t *testing.T) {
	for _, test := range [][2]string{
		{"objects('Pod').exists(p, p.stauts.phase == 'Pending')", `scenario.yaml:8: in the symptom bug, Pod has no field "stauts"; write status`},
		{"objects('Pod').exists(p, p.?phase.orValue('') == 'Pending')", "there is one at Pod.status.phase"},
		{"objects('Pod').filter(p, true).map(p, p.spec).exists(s, has(s.nodename))", "write nodeName"},
		{"cel.bind(d, object('Deployment', 'web'), d.status.?redyReplicas.orValue(0) == 0)", "write readyReplicas"},
		{"object('Pod', 'web-1').spec.containers.name == 'app'", "is a list"},
		{"object('Deployment', 'web').spec.replicas == '1'", "is a number, and is compared with"},
		{"object('Deployment', 'web').spec.replicas in ['1', '2']", "is a number, and is compared with"},
		{"object('Pod', 'web-1').status.conditions.exists(c, c.status == false)", "is text, and is compared with false"},
		{"object('Pod', 'web-1').status.conditions.exists(c, c.status)", "a condition needs true or false"},
		{"object('Pod', 'web-1').status.conditions.exists(c, c.status == 'false')", `but it was "False"`},
		{"object('Pod', 'web-1').status.conditions.exists(c, c.reason == 'Unscheduable')", `but it was "Unschedulable"`},
		{"object('Pod', 'web-1').spec.containers[0].resources.limits.cpu == 1", `was "1", which is not equal to 1`},
		{"objects('Pod').exists(p, p.metadata.labels['appp'] == 'web')", `but it had "app"`},
		{"objects('Pod').exists(p, p.metadata.name.startsWith('wbe-'))", `but it had "web-"`},
		{"object('Pod', 'web-1').status.conditions.exists(c, c.reason.contains('Unschedulabel'))", `would with "Unschedulable" for`},
		{"object('Widget', 'one').status.phase == 'Broken'", "can never be"},
		{"has(object('Widget', 'one').status.error)", `unknown field "error"`},
		{"object('Widget', 'one').spec.szie > 3", `but it had "size"`},
		{"object('Widget', 'one').spec.size == '3'", "is a number"},
		{"rejected('Pod').exists(r, r.mesage != '')", "write message"},
		{"false || exists('Deploymnet', 'web')", "but they have Deployment"},
		{"values.names.exists(name, exists('Pod', name))", "never a Pod wbe-1, but there is web-1"},
		{"exists('Pod', '1-web')", "but there is web-1"},
		{"exists('Pod', 'web')", "the name of one of the deployments.apps"},
		{"recreations('Pod', 'other') > 0", "so recreations() says nothing"},
		{"recreations('Secret', 'other') > 0", "no history of secrets"},
		{"exists('ConfigMap', 'settings')", "write 'shop/settings'"},
		{"size(objects('ConfigMap')) > 1", "{'namespace': 'shop'}"},
		{"size(objects('Pod', {'selector': 'app=wbe'})) > 1", "write web for wbe"},
		{"!objects('Job').all(j, has(j.status.completionTime))", "was always empty"},
		{"values.off && exists('Pod', 'web-1')", "no symptom can ever be true"},
	} {
		if got := find(t, test[0]); !strings.Contains(got, test[1]) {
			t.Errorf("%s\n got: %s\nwant: %s", test[0], got, test[1])
		}
	}
}

func TestCorrectSymptomsGiveNoFinding(t *testing.T) {
	for _, symptom := range []string{
		"object('Deployment', 'web').status.unavailableReplicas > 0.5",
		"exists('Pod', 'web-2') || exists('Service', 'web') || size(objects('Job')) > 0",
		"exists('Secret', 'leak') && object('Secret', 'leak').data.key != ''",
		"values.off ? object('Pod', 'nobody').nothing : exists('ConfigMap', 'shop/settings')",
		"exists('ConfigMap', 'settings') && !exists('ConfigMap', 'shop/settings')",
		"(objects('Pod') + objects('Deployment')).exists(o, o.status.?phase.orValue('') == 'Failed' || o.spec.?replicas.orValue(1) == 0)",
		"objects('Pod').exists(p, p.status.conditions != null && p.status.startTime < p.status.conditions[0].lastTransitionTime)",
		"objects('Pod').exists(p, timestamp(p.metadata.creationTimestamp) > timestamp('2020-01-01T00:00:00Z'))",
		"objects('Pod').exists(p, p.metadata.labels.all(key, p.metadata.labels[key] != 'x') && 'tier' in p.metadata.labels)",
		"objects('Pod').exists(p, p.spec.?priority.orValue('none') == 'none' && p.status.conditions[0].type == 'NotReady')",
		"objects('Pod').map(p, p.spec.containers).flatten().exists(c, c.name == 'proxy')",
		"objects('Pod').exists_one(p, p.spec.containers.map(c, c.name) == ['app', 'proxy'])",
		"cel.bind(s, object('Widget', 'one').status, has(s.state) ? s.state == 'Down' : s.phase in ['Down', 'Abnormal'])",
		"object('Widget', 'one').spec.anything.deep == 1",
		"rejected('Pod').all(r, r.code == 403 && r.object.spec != null) && objects('Event').exists(e, e.reason == 'Failed')",
	} {
		if got := find(t, symptom); got != "" {
			t.Errorf("%s: %s", symptom, got)
		}
	}
}

func TestATriggerThatIsNotPulledIsAWarning(t *testing.T) {
	const judge = "\n- judge: {healthy: \"exists('Deployment', 'web') == (values.x != 3)\", symptoms: {bug: \"exists('Service', 'a')\"}}"
	const control = "values: {x: 1}\ncontrol: {values: {x: 2}}\n"
	const terraform = "needs: {terraform: '*'}\nsteps:\n- terraform: {run: apply, vars: {x: '${{ values.x }}'}}"
	for _, test := range []struct{ text, configuration, want string }{
		{"steps:\n- apply: objects.yaml", "", "sends just what its control does"},
		{"steps:\n- apply: objects.yaml\n- {if: values.x == 1, require: {that: t, cel: 'true'}}", "", "sends just what its control does"},
		{"steps:\n- {if: values.x == '1', apply: objects.yaml}", "", `1 is a number, and is compared with "1"`},
		{"steps:\n- {if: values.x == 1, require: {that: t, cel: 'true'}}\n- apply: objects.yaml", "", ""},
		{terraform, `variable "y" {}`, `the only choice is "y"`},
		{terraform, `variable "x" {}`, "never uses the variable x"},
		{terraform, "variable \"x\" {}\noutput \"o\" { value = \"a${var.x}\" }", ""},
	} {
		got := strings.Join(Warnings(load(t, control+test.text+judge, map[string]string{"main.tf": test.configuration})), "\n")
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s\n got: %s\nwant: %s", test.text, got, test.want)
		}
	}
}

func TestASymptomThatFailsOnAnOmittedZeroIsNamed(t *testing.T) {
	script := load(t, `steps:
- judge: {healthy: "true", symptoms: {down: "object('Deployment', 'web').status.readyReplicas == 0"}}`, nil).Expansions[0].Script
	report, err := Find(script, evidenceInFiles(script), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for failure, want := range map[string]string{
		"no such key: readyReplicas": "write .?readyReplicas.orValue(0)",
		"no such key: status":        "[]",
		"no such overload":           "cannot be evaluated: no such overload",
	} {
		holds := func(source string) (bool, error) {
			return strings.HasSuffix(source, ".status.?readyReplicas.orValue(0) == 0"), nil
		}
		if got := fmt.Sprint(report.Unevaluable(script, map[string]error{"down": errors.New(failure)}, holds)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s; want %s", failure, got, want)
		}
	}
}

func TestBuiltInScenariosHaveNoWarning(t *testing.T) {
	files, _ := fs.Glob(scenarios.Files(), "*/scenario.yaml")
	for _, file := range files {
		name, _, _ := strings.Cut(file, "/")
		folder, _ := fs.Sub(scenarios.Files(), name)
		s, err := scenario.Load(scenario.Source{Files: folder, Label: name}, step.Verbs())
		if err != nil {
			t.Fatal(err)
		}
		if warnings := Warnings(s); len(warnings) > 0 {
			t.Error(strings.Join(warnings, "\n"))
		}
	}
}
