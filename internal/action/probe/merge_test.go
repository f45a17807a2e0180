package probe

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/plan"
)

// shardFolder writes the output of a shard that has run one trial, with a scenario for each confirmed finding.
func shardFolder(t *testing.T, search, shard string, findings ...finding) string {
	t.Helper()
	secret := objectOf(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: wombat-harbor-77}}")
	j := &Job{Out: t.TempDir(), record: record{
		FormatVersion: formatVersion, Search: search, Shard: shard, Begun: true, Findings: findings, Tried: []outcome{{Family: input}}, Samples: []*unstructured.Unstructured{secret},
	}}
	err := j.save()
	for _, f := range filter(findings, func(f finding) bool { return f.State == confirmed }) {
		err = errors.Join(err, os.MkdirAll(j.path(findingsFolder, f.Name), 0o700), os.WriteFile(j.path(findingsFolder, f.Name, "scenario.yaml"), []byte(shard), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return j.Out
}

func TestMergedShardsHaveEachFindingOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	first := shardFolder(t, "a", "1/2", finding{Name: "late", State: unconfirmed, Again: &trial{}}, finding{Name: "both", State: confirmed})
	second := shardFolder(t, "a", "2/2", finding{Name: "late", Title: "it lacks wombat-harbor-77", State: confirmed}, finding{Name: "both", State: unconfirmed, Again: &trial{}})
	out := t.TempDir()
	result, err := Merge([]string{first, second}, out, nil)
	g.Expect(result.New, err).To(gomega.Equal(2))
	g.Expect(result.Report).To(gomega.And(gomega.HavePrefix("2 new findings in 2 trials"), gomega.ContainSubstring("it lacks "), gomega.Not(gomega.ContainSubstring("wombat"))))
	g.Expect(os.ReadFile(filepath.Join(out, findingsFolder, "both", "scenario.yaml"))).To(gomega.BeEquivalentTo("1/2"))
	g.Expect(os.ReadFile(filepath.Join(out, findingsFolder, "late", "scenario.yaml"))).To(gomega.BeEquivalentTo("2/2"))
}

func TestShardsThatDoNotMakeOneProbeAreNamed(t *testing.T) {
	first := shardFolder(t, "a", "1/2")
	for want, test := range map[string]struct {
		other, out string
		isInput    bool
	}{
		"shard 2/2 is missing":  {t.TempDir(), t.TempDir(), false},
		"from other samples":    {shardFolder(t, "b", "2/2"), t.TempDir(), true},
		"are both shard 1/2":    {shardFolder(t, "a", "1/2"), t.TempDir(), true},
		"also among the inputs": {shardFolder(t, "a", "2/2"), first, true},
		"is damaged":            {shardFolder(t, "a", "2/2", finding{Name: "../x"}), t.TempDir(), true},
	} {
		_, err := Merge([]string{first, test.other}, test.out, nil)
		isInput := plan.IsBadInput(err)
		gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.ContainSubstring(want)))
		if isInput != test.isInput {
			t.Errorf("%s: it is an input error: %t", want, isInput)
		}
	}
}
