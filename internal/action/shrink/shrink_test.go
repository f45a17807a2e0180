package shrink

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
)

const source = `apiVersion: kuberepro/v1alpha1
kind: Scenario
name: sample
title: A sample
values: {mode: bad}
folders: [{use: sub}]
variants: {other: &same {}, own: *same}
control: {values: {mode: good}}
steps:
- {when: {variant: other}, delete: {kind: Pod, name: a}}
- apply: objects.yaml
- judge: {healthy: "true", symptoms: {never: "false"}}
`

const objects = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: idle}, data: {a: b}}
---
apiVersion: v1
kind: Thing
metadata: {name: a, labels: {x: y}}
spec:
  parts:
  - {name: first, size: 1, ports: [80, 443]}
  - {name: second, size: 2, mode: "${{ values.mode }}", ports: [80, 443]}
`

func draftOf(t *testing.T) Draft {
	t.Helper()
	s, err := scenario.Load(scenario.Source{Files: fstest.MapFS{scenario.FileName: {Data: []byte(source)}, "sub/objects.yaml": {Data: []byte(objects)}}, Label: "dir"}, step.Verbs())
	if err != nil {
		t.Fatal(err)
	}
	own, _ := s.Script("own", nil, scenario.Namespace)
	control, _ := s.ControlScript("own", nil, scenario.Namespace)
	draft, err := NewDraft(s, "own", scenario.Versions{"kubernetes": version.MustParse("1.30.1")}, [2]*scenario.Script{own, control})
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func TestOnlyWhatTheTrialsNeedIsLeft(t *testing.T) {
	folder := Folder{Dir: t.TempDir()}
	untried, err := Run(draftOf(t), time.Now().Add(time.Hour), func(s *scenario.Scenario) (string, error) {
		if !bytes.Contains(s.Files()["step-2-own.yaml"], []byte("- 443")) {
			return "the port is gone", nil
		}
		return "", nil
	}, func(trial Trial) error {
		if trial.Reason != "" {
			return nil
		}
		return folder.Save(trial.Draft)
	})
	const want = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\nspec:\n  parts:\n  - mode: %s\n    name: second\n    ports:\n    - 443\n"
	for file, mode := range map[string]string{"step-2-own.yaml": "bad", "step-2-control.yaml": "good"} {
		if got, _ := os.ReadFile(filepath.Join(folder.Dir, file)); string(got) != fmt.Sprintf(want, mode) || untried != 0 || err != nil {
			t.Errorf("%d untried, %v, %s:\n%s", untried, err, file, got)
		}
	}
}

func TestNothingIsTriedPastTheBudget(t *testing.T) {
	if untried, err := Run(draftOf(t), time.Time{}, nil, nil); untried == 0 || err != nil {
		t.Error(untried, err)
	}
}

func TestAFileThatIsEditedMeanwhileIsNotOverwritten(t *testing.T) {
	folder := Folder{Dir: t.TempDir()}
	file := filepath.Join(folder.Dir, scenario.FileName)
	if err := errors.Join(folder.Save(draftOf(t)), os.WriteFile(file, []byte("mine"), 0o644)); err != nil {
		t.Fatal(err)
	}
	err := folder.Save(draftOf(t))
	if got, _ := os.ReadFile(file); err == nil || string(got) != "mine" {
		t.Errorf("%v, and the file holds %s", err, got)
	}
}

func TestAnEmptyShardIsRefused(t *testing.T) {
	p, err := plan.New(t.Context(), plan.Selection{Scenarios: []string{"job-suspended-zero"}, Profile: "packages", Shard: "2/2"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Into(t.Context(), p, filepath.Join(t.TempDir(), "new"), time.Minute, nil); err == nil || !strings.Contains(err.Error(), "has no cell") {
		t.Errorf("got %v", err)
	}
}

func TestCommandsChartsAndTerraformAreCut(t *testing.T) {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		scenario.FileName: `{apiVersion: kuberepro/v1alpha1, kind: Scenario, name: tools, title: Tools, needs: {terraform: "*"}, steps: [
  {kubectl: {args: [get, pods]}}, {kubectl: {args: [apply, -f, a.yaml], name: a}}, {helm: {args: [install, x, ./chart], name: b}}, {terraform: {run: apply, name: c}},
  {judge: {healthy: "command('a').ok && command('b').ok", symptoms: {fails: "!terraform('c').ok"}}}]}`,
		"a.yaml":                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: idle}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {idle: a, needed: b}}\n",
		"chart/Chart.yaml":          "{apiVersion: v2, name: x, version: 1.0.0}\n",
		"chart/templates/idle.yaml": "{{ idle }}\n",
		"chart/templates/a.yaml":    "{{ needed }}\n",
		"main.tf":                   "resource \"a\" \"idle\" {\n}\nresource \"a\" \"b\" {\n  idle = 1\n  part {\n    idle = 1\n  }\n  part {\n    needed = 1\n  }\n}\n",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	s, err := scenario.Load(scenario.Source{Files: files, Label: "dir"}, step.Verbs())
	if err != nil {
		t.Fatal(err)
	}
	script, _ := s.Script(scenario.DefaultVariant, nil, scenario.Namespace)
	draft, err := NewDraft(s, scenario.DefaultVariant, scenario.Versions{"kubernetes": version.MustParse("1.30.1")}, [2]*scenario.Script{script})
	if err != nil {
		t.Fatal(err)
	}
	left := ""
	_, err = Run(draft, time.Now().Add(time.Hour), func(s *scenario.Scenario) (string, error) {
		text := fmt.Sprintf("%s", s.Files())
		if strings.Count(text, "needed") < 3 {
			return "something is missing", nil
		}
		left = text
		return "", nil
	}, func(Trial) error { return nil })
	if err != nil || left == "" || strings.Contains(left, "idle") || strings.Contains(left, "pods") {
		t.Errorf("%v, and this is left:\n%s", err, left)
	}
}
