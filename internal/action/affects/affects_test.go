package affects

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

const platform = "kubernetes=1.33.4 provider-kubernetes=2.38.0 kubeblocks=0.9.3 istio=1.26.0"

func ask(t testing.TB, question Question) map[string]Bug {
	t.Helper()
	answer, err := Ask(t.Context(), question)
	if err != nil {
		t.Fatal(err)
	}
	bugs := map[string]Bug{}
	for _, bug := range answer.Bugs {
		bugs[bug.Scenario] = bug
	}
	return bugs
}

func TestAPlatformIsToldItsBugs(t *testing.T) {
	g, bugs := gomega.NewWithT(t), ask(t, Question{With: strings.Fields(platform)})
	for name, want := range map[string]string{
		"istio-pod-recreation": "affected measured", "terraform-restart-policy": "affected measured", "terraform-two-apply": "affected inferred",
		"daemonset-no-wait": "affected measured", "sidecar-day-two": "affected inferred",
		"redis-loadbalancer-stall": "unaffected measured", "serviceaccount-timeout": "unaffected inferred", "jobset-same-name": "undecided ",
	} {
		g.Expect(string(bugs[name].State)+" "+bugs[name].Basis).To(gomega.Equal(want), name)
	}
	g.Expect(bugs["jobset-same-name"].Missing).To(gomega.ConsistOf("jobset"))
	g.Expect(bugs["sidecar-statefulset"].RequirementOnly).To(gomega.BeTrue())
	g.Expect(bugs["daemonset-no-wait"].FixedIn).To(gomega.ConsistOf(Fix{"provider-kubernetes", "3.0.0", false, measured}))
	loop := bugs["istio-pod-recreation"]
	g.Expect(loop.FixedIn).To(gomega.BeEmpty())
	g.Expect(loop.Confirm).To(gomega.HavePrefix("kuberepro run istio-pod-recreation --variant classic --with istio=1.26.0 --with kubeblocks=0.9.3 --with kubernetes=1.33.4"))
	var ways []string
	for _, way := range loop.Workarounds {
		ways = append(ways, way.Variant+" "+way.effect())
	}
	g.Expect(ways).To(gomega.HaveExactElements("opt-out-label works", "opt-out-annotation not known on these versions",
		"opt-out-selector not known on these versions", "strict-in-place does not help"))
}

func TestWhatIsNotKnownIsUndecided(t *testing.T) {
	for _, c := range []struct{ name, with, want string }{
		{"job-suspended-zero", "kubernetes=1.32.3", "affected"},
		{"job-suspended-zero", "kubernetes=v1.32.3-gke.100", "affected"},
		{"job-suspended-zero", "kubernetes=1.32.3+k3s1", "affected"},
		{"job-suspended-zero", "kubernetes=1.32.3-rc.1", "undecided"},
		{"job-suspended-zero", "kubernetes=1.32.5", "undecided: nothing is known of kubernetes 1.32.5"},
		{"job-suspended-zero", "kubernetes=1.33", "undecided: it depends on the exact release of kubernetes"},
		{"job-suspended-zero", "kubernetes=1.34", "unaffected"},
		{"job-suspended-zero", "kubernetes=1.34,v1.32.3", "affected"},
		{"job-suspended-zero", "kubernetes=1.34,1.32.5", "undecided"},
		{"job-suspended-zero", "kubernetes=>=1.34", "unaffected"},
		{"job-suspended-zero", "kubernetes=1.30.1", "undecided: the scenario needs kubernetes >=1.31"},
		{"terraform-restart-policy", "provider-kubernetes=3.0", "unaffected"},
		{"terraform-restart-policy", "provider-kubernetes=2.38 opentofu=1.9.1", "affected"},
		{"terraform-restart-policy", "kubernetes=1.33", "undecided: it depends on the version of provider-kubernetes, which was not given"},
		{"terraform-two-apply", "provider-kubernetes=3.0.1", "unaffected"},
		{"serviceaccount-timeout", "provider-kubernetes=2.12.1", "undecided: it depends on the version of kubernetes,"},
		{"serviceaccount-timeout", "provider-kubernetes=2.13.0", "unaffected"},
		{"serviceaccount-timeout", "kubernetes=1.23.6", "unaffected"},
		{"istio-pod-recreation", "istio=1.26.0", "undecided: it depends on the version of kubeblocks"},
		{"istio-pod-recreation", "kubeblocks=1.1.0-beta.5 kubernetes=1.28", "affected"},
		{"istio-pod-recreation", "kubeblocks=0.0.0-20260827124520-eed52ebb66ad", "undecided: nothing is known"},
		{"redis-service-update", "kubeblocks=0.9.2", "affected"},
	} {
		bug := ask(t, Question{Scenarios: []string{c.name}, With: strings.Fields(c.with)})[c.name]
		if got := string(bug.State) + ": " + bug.Reason; !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %s is %s; want %s", c.name, c.with, got, c.want)
		}
	}
}

func TestAnUpgradeFixesAndBrings(t *testing.T) {
	bugs := ask(t, Question{With: []string{"kubernetes=1.31.4", "provider-kubernetes=2.38.0", "kubeblocks=0.9.3"}, To: []string{"kubernetes=1.32.3", "provider-kubernetes=3.0.1"}})
	for name, want := range map[string]Change{
		"job-suspended-zero": Brings, "daemonset-no-wait": Fixes, "istio-pod-recreation": Keeps, "redis-service-update": None, "jobset-same-name": Unknown,
	} {
		if bugs[name].Change != want {
			t.Errorf("%s: got %s; want %s", name, bugs[name].Change, want)
		}
	}
	gomega.NewWithT(t).Expect(bugs["job-suspended-zero"].To.FixedIn).To(gomega.ConsistOf(Fix{"kubernetes", "1.33.4", true, measured}))
}

func writeScenario(t *testing.T, known string) string {
	dir := filepath.Join(t.TempDir(), "my bug")
	text := "apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: mine\ntitle: Mine\nneeds: {terraform: '*'}\n" +
		"steps: [{judge: {healthy: 'true', symptoms: {bad: 'false'}}}]\nknown:\n" + known
	g := gomega.NewWithT(t)
	g.Expect(os.Mkdir(dir, 0o755)).To(gomega.Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, scenario.FileName), []byte(text), 0o644)).To(gomega.Succeed())
	return dir
}

func TestAFolderAddsToTheBuiltInScenariosAndTerraformSaysNothingOfOpenTofu(t *testing.T) {
	g, dir := gomega.NewWithT(t), writeScenario(t, "- {when: {terraform: '1.5.7 || >=1.9'}, outcome: reproduced}\n")
	bugs := ask(t, Question{Scenarios: []string{dir}, With: []string{"terraform=1.5.7"}})
	g.Expect(bugs).To(gomega.HaveKey("daemonset-no-wait"))
	g.Expect(bugs["mine"].Grounds).To(gomega.Equal(Grounds{measured, []string{"terraform 1.5.7"}}))
	g.Expect(bugs["mine"].Confirm).To(gomega.Equal("kuberepro run '" + dir + "' --with terraform=1.5.7"))
	bugs = ask(t, Question{Scenarios: []string{dir}, With: []string{"terraform=1.9.1"}, To: []string{"opentofu=1.9.1"}})
	g.Expect(bugs["mine"].Basis).To(gomega.Equal(inferred))
	g.Expect(bugs["mine"].To.Reason).To(gomega.Equal("nothing is known of opentofu 1.9.1"))
}

func TestNeitherAWorkaroundNorAVariantThatCannotRunShowsAFix(t *testing.T) {
	for _, other := range []string{"{workaround: Do it.}", "{}"} {
		dir := writeScenario(t, "- {when: {variant: a}, outcome: reproduced}\n- {outcome: absent}\nvariants: {a: {needs: {terraform: <1.6}}, b: "+other+"}\n")
		if bug := ask(t, Question{Scenarios: []string{dir}, With: []string{"terraform=1.9.1"}})["mine"]; bug.State != Undecided {
			t.Errorf("beside %s it is %s", other, bug.State)
		}
	}
}

func TestAFixComesAfterEveryVersionThatHasTheBug(t *testing.T) {
	dir := writeScenario(t, "- {when: {terraform: '1.5.1 || 1.7.1'}, outcome: reproduced}\n- {outcome: absent}\n")
	bug := ask(t, Question{Scenarios: []string{dir}, With: []string{"terraform=1.5.1,1.7.1"}})["mine"]
	gomega.NewWithT(t).Expect(bug.FixedIn).To(gomega.ConsistOf(gomega.HaveField("Version", "1.7.2")))
}

func TestMeasuredTakesOnlyReleasesThatItsLineCovers(t *testing.T) {
	for run, want := range map[string]string{
		"{terraform: 1.5}":    `"1.5" is not one release`,
		"{terraform: 1.4.0}":  "does not cover terraform 1.4.0",
		"{variant: default}":  "names no release",
		"{kubernetes: 1.2.3}": "the line depends on terraform",
	} {
		dir := writeScenario(t, "- {when: {terraform: '>=1.5'}, outcome: absent, measured: ["+run+"]}\n")
		_, err := Ask(t.Context(), Question{Scenarios: []string{dir}, With: []string{"terraform=1.5.7"}})
		gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.And(gomega.ContainSubstring("scenario.yaml:8: "), gomega.ContainSubstring(want))))
	}
}

func TestASeriesHasAStateOnlyIfEachOfItsReleasesHasIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bound := func() string {
		return fmt.Sprintf("%s1.%d%s", []string{"<", "<=", ">", ">=", "", "!="}[random.IntN(6)], 4+random.IntN(3), []string{"", ".0", ".2", ".3"}[random.IntN(4)])
	}
	for range 60 {
		known := fmt.Sprintf("- {when: {terraform: '%s'}, outcome: reproduced}\n- {when: {terraform: '%s || %s'}, outcome: absent}\n", bound(), bound(), bound())
		loaded, err := scenario.Load(scenario.Source{Files: os.DirFS(writeScenario(t, known)), KnownOnly: true}, step.Verbs())
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		outcomes := map[reports.Outcome]int{}
		for patch := range 6 {
			outcomes[loaded.Expected(scenario.DefaultVariant, scenario.Versions{"terraform": version.MustParse(fmt.Sprint("1.5.", patch))})]++
		}
		series, _ := parseGiven("1.5")
		got, _ := tableOf(loaded).assess(choice{"terraform": series})
		if (got.State == Affected) != (outcomes[reports.Reproduced] == 6) || (got.State == Unaffected) != (outcomes[reports.Absent] == 6) {
			t.Errorf("1.5 is %s, and its releases are %v, by\n%s", got.State, outcomes, known)
		}
	}
}

func TestAClusterIsOnlyRead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		body := `{"items": []}`
		switch selector := r.URL.Query().Get("labelSelector"); {
		case r.URL.Path == "/version":
			body = `{"gitVersion": "v1.32.3-eks-4096722"}`
		case strings.Contains(selector, "kubeblocks"):
			body = `{"items": [{"spec": {"template": {"spec": {"containers": [{"name": "manager", "image": "example.invalid/kubeblocks:0.9.2"}]}}}}]}`
		case strings.Contains(selector, "jobset"):
			w.WriteHeader(http.StatusForbidden)
		}
		_ = json.NewEncoder(w).Encode(json.RawMessage(body))
	}))
	defer server.Close()
	g, kubeconfig := gomega.NewWithT(t), filepath.Join(t.TempDir(), "config")
	g.Expect(os.WriteFile(kubeconfig, []byte("{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], "+
		"clusters: [{name: a, cluster: {server: '"+server.URL+"'}}]}"), 0o600)).To(gomega.Succeed())
	bugs := ask(t, Question{Kubeconfig: kubeconfig, To: []string{"istio=1.26.0"}})
	g.Expect(bugs["job-suspended-zero"].State).To(gomega.Equal(Affected))
	g.Expect(bugs["redis-loadbalancer-stall"].State).To(gomega.Equal(Affected))
	g.Expect(bugs["jobset-same-name"].State).To(gomega.Equal(Undecided))

	// A managed Istio has no Deployment in the cluster.
	g.Expect(bugs["istio-pod-recreation"].Finding).To(gomega.And(
		gomega.HaveField("State", Undecided), gomega.HaveField("Missing", []string{"istio"}), gomega.HaveField("Reason", gomega.ContainSubstring("--with istio=none"))))
	g.Expect(bugs["istio-pod-recreation"].To.State).To(gomega.Equal(Affected))
	bugs = ask(t, Question{Kubeconfig: kubeconfig, With: []string{"istio=none"}, To: []string{"istio=1.26.0"}})
	g.Expect(bugs["istio-pod-recreation"].Change).To(gomega.Equal(Brings))
	bugs = ask(t, Question{Kubeconfig: kubeconfig, With: []string{"istio=1.26.0"}, To: []string{"istio=none"}})
	g.Expect(bugs["istio-pod-recreation"].Change).To(gomega.Equal(Fixes))
}

func TestAVendorsBuildOfAnyProgramCountsAsItsRelease(t *testing.T) {
	dir := writeScenario(t, "- {when: {terraform: '>=1.6.0'}, outcome: reproduced}\n- {outcome: absent}\n")
	for release, want := range map[string]State{"1.6.0-asm.3": Affected, "1.6.0+ent": Affected, "1.6.0-premium": Affected, "1.6.0-beta1": Unaffected, "1.6.0-rc.1": Unaffected} {
		if got := ask(t, Question{Scenarios: []string{dir}, With: []string{"terraform=" + release}})["mine"].State; got != want {
			t.Errorf("%s is %s; want %s", release, got, want)
		}
	}
}

// BenchmarkAsk has every built-in scenario, and should stay far below a second.
func BenchmarkAsk(b *testing.B) {
	for b.Loop() {
		ask(b, Question{With: strings.Fields(platform), To: []string{"kubernetes=1.34"}})
	}
}
