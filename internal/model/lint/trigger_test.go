package lint_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func TestATriggerWithNoEffectIsFound(t *testing.T) {
	const (
		once     = "- apply: a.yaml\n"
		twice    = once + "- {apply: a.yaml, if: values.x == 'wbe'}\n"
		exists   = "!exists('ConfigMap', 'a')"
		deleting = "has(object('ConfigMap', 'a').metadata.deletionTimestamp)"
		object   = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, %s}\n"
		trigger  = "data: {x: '${{ values.x }}'}\n"
	)
	selecting := func(value string) string {
		return fmt.Sprintf(object, "labels: {app: web}") + "selector: {matchLabels: {app: '" + value + "'}}\n"
	}
	labelled := fmt.Sprintf(object, "labels: {flavour: '${{ values.x }}'}")
	held := fmt.Sprintf(object, "finalizers: [example.com/keep]") + trigger
	for name, test := range map[string]struct{ steps, objects, symptom, spare, want string }{
		"only a label":                {once, labelled, exists, "", "only in metadata.labels.flavour"},
		"a label and a field":         {once, labelled + trigger, exists, "", ""},
		"a label that is selected":    {once, labelled + "selector: {flavour: other}\n", exists, "", ""},
		"a label that is looked at":   {once, labelled, "size(object('ConfigMap', 'a').metadata.labels) > 1", "", ""},
		"a text that says labels":     {once, labelled, "!exists('ConfigMap', 'labels')", "", "only in metadata.labels.flavour"},
		"a label of Kubernetes":       {once, strings.Replace(labelled, "flavour", "kubernetes.io/flavour", 1), exists, "", ""},
		"a late LimitRange":           {once + "- apply: limits.yaml\n", held, exists, "", "a LimitRange acts only on later requests"},
		"an early LimitRange":         {"- apply: limits.yaml\n" + once, held, exists, "", ""},
		"a LimitRange that is read":   {once + "- apply: limits.yaml\n", held, "!exists('LimitRange', 'a')", "", ""},
		"no delete":                   {once, held, deleting, "", "no step deletes ConfigMap a"},
		"a delete":                    {once + "- delete: {kind: ConfigMap, name: a}\n", held, deleting, "", ""},
		"the same file":               {twice, held, exists, "b.yaml", "no step uses b.yaml"},
		"the same file on purpose":    {twice, held, exists, "notes.txt", ""},
		"a misspelt selector":         {once, selecting("wbe") + trigger, exists, "", "label app=wbe, and the manifests have only app=web"},
		"a slip that is the trigger":  {once, selecting("${{ values.x }}"), exists, "", ""},
		"a selector of other objects": {once, selecting("database") + trigger, exists, "", ""},
		"a misspelt name":             {once, strings.Replace(held, "name: a", "name: settings", 1) + "envFrom: [{configMapRef: {name: setings}}]\n", exists, "", "ConfigMap setings"},
	} {
		files := fstest.MapFS{"a.yaml": {Data: []byte(test.objects)}, scenario.FileName: {Data: fmt.Appendf(nil, `apiVersion: kuberepro/v1alpha1
kind: Scenario
name: s
title: t
values: {x: wbe}
control: {values: {x: web}}
steps:
%s- judge: {healthy: "true", symptoms: {bug: %q}}`, test.steps, test.symptom)}}
		if strings.Contains(test.steps, "limits.yaml") {
			files["limits.yaml"] = &fstest.MapFile{Data: []byte("{apiVersion: v1, kind: LimitRange, metadata: {name: a}}")}
		}
		if test.spare != "" {
			files[test.spare] = &fstest.MapFile{}
		}
		s, err := scenario.Load(scenario.Source{Files: files, Label: "dir"}, step.Verbs())
		if err != nil {
			t.Fatal(name, err)
		}
		problems := errors.Join(lint.TriggerProblems(s, scenario.DefaultVariant, s.Expansions[0].Script, s.Expansions[0].Control)...)
		if (problems == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(problems), test.want) {
			t.Errorf("%s: got %v; want %q", name, problems, test.want)
		}
	}
}
