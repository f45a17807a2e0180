package skills

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/reports"
)

var update = flag.Bool("update", false, "rewrite the list of functions in the skill")

func TestTheListOfFunctionsIsCurrent(t *testing.T) {
	const start, end = "<!-- functions -->\n", "<!-- end -->"
	before, _, _ := strings.Cut(skill, start)
	_, after, _ := strings.Cut(skill, end)
	want := before + start + condition.Reference() + end + after
	if *update {
		gomega.NewWithT(t).Expect(os.WriteFile("kuberepro/SKILL.md", []byte(want), 0o644)).To(gomega.Succeed())
	} else if skill != want {
		t.Error("the skill is out of date; run this test with -update")
	}
}

func TestTheSkillIsShortAndNamedAfterItsFolder(t *testing.T) {
	g := gomega.NewWithT(t)
	var front struct{ Name, Description string }
	g.Expect(yaml.UnmarshalStrict([]byte(strings.Split(skill, "---\n")[1]), &front)).To(gomega.Succeed())
	g.Expect(front.Name).To(gomega.Equal("kuberepro"))
	g.Expect(len(front.Description)).To(gomega.BeNumerically("<=", 1024))
	g.Expect(len(strings.Fields(Guide()))).To(gomega.And(gomega.BeNumerically(">", 0), gomega.BeNumerically("<", 2000)))
}

// examples writes the guide's files, and returns each scenario's folder with the versions on which the guide runs it.
func examples(t *testing.T) map[string]string {
	g := gomega.NewWithT(t)
	root := t.TempDir()
	for _, file := range regexp.MustCompile("(?s)```\\w+\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(Guide(), -1) {
		path := filepath.Join(root, file[1])
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(gomega.Succeed())
		g.Expect(os.WriteFile(path, []byte(file[2]), 0o644)).To(gomega.Succeed())
	}
	found := map[string]string{}
	for _, example := range regexp.MustCompile("`--with (\\S+)`.\n\n```yaml\n# (\\S+)/").FindAllStringSubmatch(Guide(), -1) {
		found[filepath.Join(root, example[2])] = example[1]
	}
	g.Expect(found).To(gomega.HaveLen(3))
	return found
}

func TestTheExamplesHaveNoMistake(t *testing.T) {
	for dir := range examples(t) {
		gomega.NewWithT(t).Expect(harness.Lint(dir)).To(gomega.BeEmpty())
	}
}

func TestTheExamplesReproduceOnTheBadVersionOnly(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	for dir, with := range examples(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			g := gomega.NewWithT(t)
			plan, err := harness.NewPlan(t.Context(), harness.Selection{Scenarios: []string{dir}, Profile: "packages", Backend: "embedded", With: []string{with}})
			g.Expect(err).NotTo(gomega.HaveOccurred())
			runner, err := harness.NewRunner(plan, harness.Options{Out: t.TempDir()})
			g.Expect(err).NotTo(gomega.HaveOccurred())
			defer func() { g.Expect(runner.Close()).To(gomega.Succeed()) }()
			g.Expect(runner.Run(t.Context())).To(gomega.Succeed())
			var outcomes []reports.Outcome
			for _, cell := range runner.Results().Cells {
				if !cell.IsControl() {
					g.Expect(cell.Outcome).To(gomega.Equal(cell.Expected), cell.Reason)
					outcomes = append(outcomes, cell.Outcome)
				}
			}
			g.Expect(outcomes).To(gomega.ConsistOf(reports.Reproduced, reports.Absent))
		})
	}
}
