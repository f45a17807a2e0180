package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/condition"
)

const saved = `{"formatVersion": 1, "audited": true, "scope": {"Namespace": "default", "Values": {"n": 2}}, "logs": {"kube-scheduler": "one\n two \n"},
"kinds": [{"names": ["deployments", "deployment", "deploy"], "group": "apps", "version": "v1", "namespaced": true,
  "objects": [{"metadata": {"name": "web", "namespace": "default", "labels": {"a": "b"}}, "spec": {"replicas": 2}}, {"metadata": {"name": "web", "namespace": "shop"}}],
  "histories": {"shop/web": {"Deleters": ["me"]}}, "rejections": {"shop": [{"code": 403}]}},
 {"names": ["nodes", "node"], "objects": [{"metadata": {"name": "a"}}]}]}`

func TestASnapshotAnswersOrSaysWhatItLacks(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	evaluator, _ := condition.New(state.Scope)
	evaluator.Observe(state)
	for source, want := range map[string]string{
		"object('deploy', 'web').spec.replicas + values.n":                        "4",
		"[exists('deployments.v1.apps', 'shop/web'), exists('Deployment', 'db')]": "[true false]",
		"size(objects('Deployment.apps', {'namespace': '*'}))":                    "2",
		"size(objects('Deployment', {'selector': 'a!=b'}))":                       "0",
		"[deletions('Deployment', 'web'), deletions('Deployment', 'shop/web')]":   "[0 1]",
		"rejected('Deployment', {'namespace': '*'}).map(r, r.code)":               "[403]",
		"exists('Node', 'a')":             "true",
		"logLines('kube-scheduler', 'w')": "[two]",
		"exists('Secret', 'a')":           "did not save the kind Secret",
		"deletions('Node', 'a')":          "did not save the history of nodes",
		"logLines('kube-apiserver', '.')": "did not save any log for kube-apiserver",
		"events()":                        "did not save its Events",
	} {
		value, err := evaluator.Value(t.Context(), source)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && fmt.Sprint(value) != want {
			t.Errorf("%s gives %v, %v; want %s", source, value, err, want)
		}
	}
}
