package step

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func TestACommandGetsItsPlaceholdersFilledAndItsAxis(t *testing.T) {
	script := mustBuild(t, "", `- kubectl: {args: [create, -f, "-", -n, "shop-${{ values.size }}"], stdin: web.yaml}
- kubectl: {args: [get, pods]}`)
	command := script.Steps[0].Command
	if got := sends(t, script.Steps[0]); !strings.Contains(got, `"--namespace=shop-3"`) || !strings.Contains(got, "name: web") || len(command.Files) != 1 {
		t.Errorf("it sends %s", got)
	}
	if len(script.Manifests()) != 2 || script.Manifests()[0].Object.GetNamespace() != "shop-3" || command.OnlyReads || !script.Steps[1].Command.OnlyReads {
		t.Errorf("got %+v", command)
	}
	if got := strings.Join(script.Axes, " "); got != "kubectl kubernetes" {
		t.Errorf("its axes are %s", got)
	}
	var commands plain.Commands
	commands.Command(command)
	if files := commands.Files(); string(files["commands.sh"]) != "(cd 01-kubectl && kubectl create -f - -n shop-3 <web.yaml)\n" || files["01-kubectl/web.yaml"] == nil {
		t.Errorf("plain has %q", files)
	}
}

func TestMistakesInCommandsAndDisruptionsNameTheirLine(t *testing.T) {
	wantRefused(t, "", map[string]string{
		"kubectl: {name: a}":                                         "needs a subcommand",
		"kubectl: {args: [apply, -f, wbe.yaml]}":                     `the nearest is "web.yaml"`,
		"kubectl: {args: [apply, -f, scenario.yaml]}":                "unknown file",
		`kubectl: {args: [apply, -f, "-"]}`:                          "give both or neither",
		"kubectl: {args: [version], stdin: web.yaml}":                "give both or neither",
		`kubectl: {args: [apply, -f, "-"], stdin: ../web.yaml}`:      "unknown file",
		`kubectl: {args: [get, pods, "${{ '--ser' + 'ver=x' }}"]}`:   "another server",
		"helm: {args: [install, a, repository/chart]}":               "no chart is downloaded",
		`require: {that: it ran, cel: "command('first').ok"}`:        "unknown earlier kubectl or helm step",
		`require: {that: it fell, cel: "crashed('kube-schedular')"}`: `the nearest is "kube-scheduler"`,
		"restart: {operator: istio}":                                 "it must be under needs",
		"evict: {pod: a, selector: a=b}":                             "give one of the two",
		"failReadiness: {selector: 'a=('}":                           "no label selector",
		"drain: {}":                                                  "give one of the two",
		"drain: {node: a, within: 0s}":                               "no pod can go",
		"removeNode: {node: a, of: {pod: b}}":                        "give one of the two",
		"addNode: {node: Spare}":                                     "lower-case",
	})
}

func TestEachBackendTakesOnlyTheStepsThatItCan(t *testing.T) {
	for step, want := range map[string]string{
		"evict: {pod: a}":                           "embedded kind existing",
		"kubectl: {args: [version]}":                "embedded kind",
		"drain: {node: a}":                          "embedded kind",
		"failNode: {node: a}":                       "embedded",
		"upgrade: {axis: kubernetes, from: 1.32.3}": "embedded",
		`require: {that: it runs, cel: "!crashed('kube-scheduler')"}`: "embedded",
	} {
		var takers []string
		for _, backend := range []string{"embedded", "kind", "existing"} {
			if mustBuild(t, "", "- "+step).OutOfReach(backend) == "" {
				takers = append(takers, backend)
			}
		}
		if got := strings.Join(takers, " "); got != want {
			t.Errorf("%s runs on %s", step, got)
		}
	}
}

func loadWithChart(body string) (*scenario.Scenario, error) {
	return scenario.Load(scenario.Source{Label: "dir", Files: fstest.MapFS{
		"scenario.yaml":      {Data: []byte("apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: sample\ntitle: A sample\n" + body)},
		"c/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		"c/templates/a.yaml": {Data: []byte("a: ${{ .Values.policy }}")},
	}}, Verbs())
}

func TestLintFindsWhatKeepsACommandFromShowingItsBug(t *testing.T) {
	const control = "values: {set: policy=keep}\ncontrol: {values: {set: policy=none}}\n"
	const install = `steps:
- helm: {args: [install, a, c, --set, "${{ values.set }}"], name: a}
- judge: {healthy: "command('a').ok", symptoms: {bad: "command('a').stderr.contains('no')"}}`
	for body, want := range map[string]string{
		control + install: "",
		strings.Replace(control, "policy=keep", "polciy=keep", 1) + install:                         "the chart never mentions; write policy",
		control + strings.Replace(install, "stderr", "stder", 1):                                    "write stderr",
		control + strings.Replace(install, "command('a').ok", "command('a').exitCode == '0'", 1):    "exitCode",
		control + strings.Replace(install, "command('a').ok", "events().all(e, e.type == 'Ok')", 1): "Warning",
		control + strings.Replace(install, `"${{ values.set }}"]`, `policy=x]`, 1):                  "never used",
		"needs: {kubectl: '*'}\n" + control + install:                                               "no step runs kubectl",
	} {
		loaded, err := loadWithChart(body)
		if err == nil {
			for _, warning := range lint.Warnings(loaded) {
				err = errors.Join(err, errors.New(warning))
			}
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v; want %q", body, err, want)
		}
	}
}

func TestAScenarioMayCallAProgramOfItsOwnHelm(t *testing.T) {
	const own = "axes: {helm: {default: 1.0.0, module: {path: example.com/helm, files: config}}}\nsteps:\n"
	const judge = `- judge: {healthy: "true", symptoms: {bad: "false"}}`
	if loaded, err := loadWithChart(own + "- restart: {operator: helm}\n" + judge); err != nil || loaded.Programs["helm"].BuiltIn {
		t.Errorf("got %v", err)
	}
	if _, err := loadWithChart(own + "- helm: {args: [list]}\n" + judge); err == nil || !strings.Contains(err.Error(), "rename that program") {
		t.Errorf("got %v", err)
	}
}

func TestAChartKeepsItsHelmignoreAndNoOtherHiddenFile(t *testing.T) {
	loaded, err := scenario.Load(scenario.Source{Label: "dir", Files: fstest.MapFS{
		"scenario.yaml": {Data: []byte(`{apiVersion: kuberepro/v1alpha1, kind: Scenario, name: chart, title: A chart, steps: [
			{helm: {args: [install, a, ./chart], name: a}}, {judge: {healthy: "command('a').ok", symptoms: {fails: "!command('a').ok"}}}]}`)},
		"chart/Chart.yaml":  {Data: []byte("{apiVersion: v2, name: a, version: 1.0.0}")},
		"chart/.helmignore": {Data: []byte("*.bak\n")},
		"chart/.env":        {Data: []byte("A=b\n")},
	}}, Verbs())
	if err != nil {
		t.Fatal(err)
	}
	script, err := loaded.Script(scenario.DefaultVariant, scenario.Versions{}, scenario.Namespace)
	if err != nil {
		t.Fatal(err)
	}
	if files := script.Steps[0].Command.Files; len(files) != 2 || files["chart/.helmignore"] != "*.bak\n" {
		t.Errorf("helm gets %q", files)
	}
}

func TestAPolledCommandIsAPreconditionThatNeedsARealNode(t *testing.T) {
	const exec = `kubectl: {name: key, poll: true, args: [exec, -i, web, --, sh, -c, 'echo $HOME'], stdin: web.yaml}`
	const wait = "\n" + `- require: {that: it is there, cel: "values.size == 3 || command('key').ok"}`
	script := mustBuild(t, "", "- "+exec+wait)
	step := script.Steps[0]
	if !step.Command.MayFail || script.LastAction() != -1 || !strings.Contains(step.Command.Files[step.Command.Stdin], "${{ values.name }}") {
		t.Errorf("got %+v", step.Command)
	}
	if why := assume.FromManifests(script, nil).Check().RealNode(); why != "the step kubectl exec reaches into a container" {
		t.Errorf("it needs a real node since %q", why)
	}

	leftOut := mustBuild(t, "", "- if: values.size != 3\n  "+exec+wait)
	if need := assume.FromManifests(leftOut, nil).Check(); need != nil || !slices.Equal(leftOut.Scope.Commands, []string{"key"}) {
		t.Errorf("without the step, it has the need %v and the commands %q", need, leftOut.Scope.Commands)
	}
	wantRefused(t, "", map[string]string{
		"kubectl: {poll: true, args: [logs, web]}":                 "needs a name",
		"kubectl: {poll: true, name: a, args: [delete, pod, web]}": "only reads",
		"kubectl: {args: [exec, web, --, cat], stdin: web.yaml}":   "give both or neither",
	})
}
