package affects

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// decideOn asks about few scenarios, so that a new built-in one changes no path here.
func decideOn(t *testing.T, with, to string, scenarios ...string) Answer {
	t.Helper()
	scenarios = append(scenarios, "upgrade-rolls-statefulsets", "job-suspended-zero", "job-resume-start-time")
	answer, err := Ask(t.Context(), Question{Scenarios: scenarios, With: strings.Fields(with), To: strings.Fields(to)})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func pathOf(answer Answer) string {
	var hops []string
	for _, hop := range answer.Decision.Path {
		hops = append(hops, hop.Axis+"="+hop.To)
	}
	return strings.Join(hops, " ") + answer.Decision.NoPath
}

func TestAnUpgradeGetsADecisionAndAPath(t *testing.T) {
	for _, c := range []struct{ with, to, blocker, path string }{
		{
			"kubernetes=1.32.3 istio=1.25.2", "kubernetes=1.34", "istio 1.25.2 does not support kubernetes 1.34; istio 1.28 is the first that does",
			"istio=1.26 kubernetes=1.33.4 istio=1.27 istio=1.28 kubernetes=1.34.3",
		},
		{"kubernetes=1.33.4 istio=1.27.1", "kubernetes=1.34.3 istio=1.29.2", "", "istio=1.28 kubernetes=1.34.3 istio=1.29.2"},
		{"kubernetes=1.33.4", "kubernetes=1.34.0", "it brings upgrade-rolls-statefulsets", "kubernetes=1.34.3"},
		{"kubernetes=1.33.4", "kubernetes=1.34.7", "", "kubernetes=1.34.7"},
		{"kubernetes=1.32.3", "kubernetes=1.33.4", "", "kubernetes=1.33.4"},
		{"kubernetes=1.34.3", "kubernetes=1.36", "", "kubernetes=1.35 kubernetes=1.36"},
		{"kubernetes=1.33.4 kubeblocks=0.9.3", "kubeblocks=1.1", "", "kubeblocks=1.0 kubeblocks=1.1"},
		{"kubernetes=1.30.3 istio=1.28.0", "istio=1.30", "istio 1.30 does not support kubernetes 1.30.3", "istio 1.29 does not support kubernetes 1.30"},
		{"kubernetes=1.37.0 istio=1.32.0", "kubernetes=1.60", "no later istio is known to", "no release of istio is known to support both kubernetes 1.37 and 1.38"},
		{"kubernetes=1.34.3", "kubernetes=1.33.4", "it brings job-resume-start-time", "kubernetes would go back to an earlier series, which is no upgrade"},
	} {
		answer := decideOn(t, c.with, c.to)
		blockers := strings.Join(answer.Decision.Blockers, "\n")
		if !strings.Contains(blockers, c.blocker) || answer.Fails() != (c.blocker != "") || pathOf(answer) != c.path {
			t.Errorf("from %s to %s, the blockers are %q, and the path is %s", c.with, c.to, blockers, pathOf(answer))
		}
	}
}

func TestTheReleasesToAvoidAreNamed(t *testing.T) {
	dir := writeScenario(t, "- {when: {kubernetes: '>=1.35.1 <1.35.4 || >=1.35.9'}, outcome: reproduced}\n- {outcome: absent}\n")
	hops := decideOn(t, "kubernetes=1.33.4 terraform=1.9.1", "kubernetes=1.35", dir).Decision.Path
	g := gomega.NewWithT(t)
	g.Expect(hops[0].Avoid).To(gomega.ConsistOf(gomega.HaveField("Releases", "1.34.0")))
	g.Expect(hops[1].Avoid).To(gomega.ConsistOf(Avoid{"1.35.1 to 1.35.3, 1.35.9 and later", "mine", "Mine"}))
	g.Expect(hops[1].To).To(gomega.Equal("1.35.4"))
}

func TestEveryHopIsOneMinorReleaseAndLeavesIstioSupported(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 40 {
		from := 25 + random.IntN(10)
		now := scenario.Versions{"kubernetes": firstOf(1, uint64(from)), "istio": firstOf(1, uint64(19+random.IntN(13)))}
		if program.BuiltIn().Unsupported(now) != "" {
			continue
		}
		goal := firstOf(1, uint64(min(37, from+1+random.IntN(5)))).Series()
		answer := decideOn(t, fmt.Sprint("kubernetes=", now["kubernetes"], " istio=", now["istio"]), "kubernetes="+goal.String())
		for _, hop := range answer.Decision.Path {
			before := now[hop.Axis]
			now[hop.Axis] = version.MustParse(hop.To)
			if why := program.BuiltIn().Unsupported(now); why != "" || now[hop.Axis].Minor() != before.Minor()+1 {
				t.Errorf("in %s, from %s: %s", pathOf(answer), before, why)
			}
		}
		if !goal.Covers(now["kubernetes"]) {
			t.Errorf("%s does not reach %s", pathOf(answer), goal)
		}
	}
}

func TestAProfileIsTheWholeStack(t *testing.T) {
	g, file := gomega.NewWithT(t), filepath.Join(t.TempDir(), "stack.yaml")
	text := "{apiVersion: kuberepro/v1alpha1, kind: Profile, name: mine, versions: {kubernetes: [1.34.0], provider-kubernetes: [2.38.0]}}"
	g.Expect(os.WriteFile(file, []byte(text), 0o644)).To(gomega.Succeed())
	bugs := ask(t, Question{Profile: file, With: []string{"kubeblocks=0.9.2"}})
	g.Expect(bugs["jobset-same-name"].Reason).To(gomega.Equal("you do not run jobset"))
	// kubectl and Terraform go without saying.
	for _, name := range []string{"headless-warning", "terraform-restart-policy", "redis-service-update"} {
		g.Expect(bugs[name].State).To(gomega.Equal(Affected), name)
	}
}
