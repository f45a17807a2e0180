package step

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
)

const upgradable = `terraform: "*", istio: "*"`

func TestUpgradeMakesTheCellStartOnTheEarlierRelease(t *testing.T) {
	script := mustBuild(t, upgradable, `- upgrade: {axis: istio, from: v1.25.2}
- upgrade: {axis: provider-kubernetes, from: "${{ values.old }}"}`)
	if !maps.Equal(script.Earlier, map[string]string{"istio": "1.25.2", "provider-kubernetes": "2.24.0"}) {
		t.Errorf("it starts on %v", script.Earlier)
	}
	step := script.Steps[0]
	if got := sends(t, step); got != `"istio"` || step.Summary != "upgrade istio" || !step.Lasting {
		t.Errorf("%+v sends %s", step, got)
	}
}

func TestUpgradeNeedsAnOperatorOrAProviderAndAnExactRelease(t *testing.T) {
	wantRefused(t, upgradable, map[string]string{
		"upgrade: {axis: terraform, from: 1.5.7}":  "an upgrade is of Kubernetes, a provider or an operator",
		"upgrade: {axis: kubeblocks, from: 0.9.3}": "an upgrade is of Kubernetes, a provider or an operator",
		"upgrade: {axis: istio, from: 1.25}":       `from is "1.25"`,
		"upgrade: {axis: istio}":                   `from is ""`,
	})
}

func TestACellPassesThroughTheReleaseOfEachLaterUpgrade(t *testing.T) {
	const first = "- upgrade: {axis: istio, from: 1.24.0}\n"
	script := mustBuild(t, upgradable, first+"- upgrade: {axis: istio, from: 1.25.0}")
	if script.Earlier["istio"] != "1.24.0" || !slices.Equal(script.Via["istio"], []string{"1.25.0"}) {
		t.Errorf("it starts on %v, and passes through %v", script.Earlier, script.Via)
	}
	if other := mustBuild(t, upgradable, first+"- upgrade: {axis: istio, from: 1.25.1}"); other.Actions() == script.Actions() {
		t.Error("the release in between does not tell two scripts apart")
	}
}

func TestAProviderThatIsUpgradedLastGivesNoVerdict(t *testing.T) {
	script := mustBuild(t, upgradable, "- terraform: {run: apply}\n- upgrade: {axis: provider-kubernetes, from: 2.24.0}")
	err := upgrade{"provider-kubernetes"}.take(t.Context(), &Cell{Script: script}, script.Steps[1])
	if !outcome.IsUndecided(err) || !strings.Contains(err.Error(), "scenario.yaml:9: no terraform step follows") {
		t.Errorf("got %v", err)
	}
}
