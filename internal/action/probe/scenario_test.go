package probe

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	verbs "github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func TestACandidateBecomesAScenarioWhoseControlLacksTheTrigger(t *testing.T) {
	g := gomega.NewWithT(t)
	objects := []*unstructured.Unstructured{
		objectOf(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {"on": "no", octal: "010", lines: "a\n b\n"}}`),
		objectOf(t, `{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: {large: 9007199254740993}}`),
	}
	seq := offline()
	seq.cluster.operator = "kuberay"
	seq.baseline.steps[0].objects = objects
	seq.steps = append([]step{{Inject: &injectStep{"classic"}}}, seq.baseline.steps...)
	c, _ := errors.AsType[*candidate](seq.checkLoops(audit(operatorAccount, "pods", "db-0", 12, "create", "delete"), loop.Many()))
	files := c.files(finding{Name: c.name(""), Title: c.title(trial{Family: sidecar, Sidecar: "classic"})}, "kuberay", nil, nil)

	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: content}
	}
	_, err := scenario.Load(scenario.Source{Files: folder, Label: "finding"}, verbs.Verbs())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(string(files[scenario.FileName])).To(gomega.ContainSubstring("steps:\n- when:\n    variant: default\n  inject:\n    sidecar: classic\n- apply: sample.yaml\n"))
	read, err := scenario.ReadManifests("sample.yaml", files["sample.yaml"], nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect([]*unstructured.Unstructured{read[0].Object, read[1].Object}).To(gomega.Equal(objects))
}
