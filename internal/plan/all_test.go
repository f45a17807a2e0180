package plan

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestAllTakesEachScenarioOfTheStackAndNamesTheOthers(t *testing.T) {
	upstreamtest.Today(t)
	g := gomega.NewWithT(t)
	p := newPlan(t, Selection{All: true, With: []string{"kubernetes=1.33.4", "provider-kubernetes=2.38.0"}})
	runs, notes := map[string]bool{}, strings.Join(p.Notes, "\n")
	for _, cell := range p.Cells {
		runs[cell.Scenario] = true
	}
	for _, name := range library.Names() {
		g.Expect(strings.Contains(notes, " "+name+",") || strings.Contains(notes, " "+name+".")).To(gomega.Equal(!runs[name]), name)
	}
	g.Expect(runs).To(gomega.And(gomega.HaveKey("job-suspended-zero"), gomega.HaveKey("daemonset-no-wait"), gomega.HaveKey("scale-dry-run")))
	g.Expect(notes).To(gomega.And(
		gomega.ContainSubstring("no version of jobset was given: jobset-same-name"),
		gomega.ContainSubstring("it needs kubernetes 1.34, and this is 1.33.4: upgrade-rolls-statefulsets"),
	))
}

func TestTheProfilePackagesSurvivesTheDeletionOfItsPreRelease(t *testing.T) {
	upstreamtest.Today(t) // They no longer have 1.1.0-beta.5.
	p := newPlan(t, Selection{Scenarios: []string{"redis-service-update"}, Profile: "packages"})
	g := gomega.NewWithT(t)
	g.Expect(p.Pins()).To(gomega.ContainElement("--with=kubeblocks=1.1.0-beta.9"))
	g.Expect(p.Cells[0].StandIns).To(gomega.ConsistOf("kubeblocks 1.1.0-beta.9 in place of 1.1.0-beta.5, which is gone"))
}
