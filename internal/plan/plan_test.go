package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/reports"
)

func listing(t *testing.T, selection Selection) []reports.Cell {
	t.Helper()
	return newPlan(t, selection).Listing()
}

func TestVariantsShareAControlOnlyWhenTheyInstallTheSame(t *testing.T) {
	shared := map[string][]string{}
	for _, cell := range listing(t, Selection{Scenarios: []string{"redis-loadbalancer-stall", "istio-pod-recreation"}, Profile: "packages"}) {
		if !cell.IsControl() {
			shared[cell.Control] = append(shared[cell.Control], cell.Variant)
		}
	}
	var groups []string
	for _, variants := range shared {
		groups = append(groups, strings.Join(variants, "+"))
	}
	slices.Sort(groups)
	if strings.Join(groups, " ") != "classic+opt-out-label+strict-in-place fix-reverted loadbalancer+nodeport native" {
		t.Errorf("the controls serve %v", groups)
	}
}

func TestAScenarioIsMultipliedOnlyByItsAxes(t *testing.T) {
	cells := listing(t, Selection{
		Scenarios: []string{"terraform-restart-policy"}, Profile: "packages",
		With: []string{"kubeblocks=0.9.2,0.9.3", "opentofu=1.9.1", "provider-kubernetes=3.0.0,v3.0.0"},
	})
	if len(cells) != 2 || len(cells[1].Versions) != 3 || cells[1].Versions["opentofu"] != "1.9.1" || cells[1].Expected != reports.Absent {
		t.Errorf("got %+v", cells)
	}
}

func TestShardsHoldEachCellOnceAndWithItsControl(t *testing.T) {
	selection := Selection{Profile: "packages", Repeat: 2}
	whole := listing(t, selection)
	shardOf := map[string]string{}
	for _, selection.Shard = range []string{"1/3", "2/3", "3/3"} {
		for _, cell := range listing(t, selection) {
			if shardOf[cell.ID] != "" || !cell.IsControl() && shardOf[cell.Control] != selection.Shard {
				t.Errorf("%s is misplaced in %s", cell.ID, selection.Shard)
			}
			shardOf[cell.ID] = selection.Shard
		}
	}
	if len(shardOf) != len(whole) {
		t.Errorf("the shards hold %d of %d cells", len(shardOf), len(whole))
	}
}

func TestRecordedTimesBalanceTheShards(t *testing.T) {
	selection := Selection{Scenarios: []string{"terraform-restart-policy"}, Profile: "packages", Repeat: 3, Durations: t.TempDir()}
	earlier := reports.Results{SchemaVersion: reports.SchemaVersion, Cells: listing(t, Selection{Scenarios: selection.Scenarios, Profile: "packages", Repeat: 3})}
	for i := range earlier.Cells {
		earlier.Cells[i].Seconds = 10
	}
	earlier.Cells[5].Seconds = 100
	if err := earlier.Write(selection.Durations); err != nil {
		t.Fatal(err)
	}
	selection.Shard = "1/2"
	if cells := listing(t, selection); len(cells) != 2 || cells[1].ID != earlier.Cells[5].ID {
		t.Errorf("the slow cell and its control should be alone; got %d cells", len(cells))
	}
}

func TestConformanceLeavesOutPatchesAndMisuseAndExpectsHealth(t *testing.T) {
	cells := listing(t, Selection{Profile: "packages", Conform: true})
	for _, cell := range cells {
		if slices.Contains([]string{"fix-reverted", "force-patch", "reported", "opt-out-label", "strict-in-place"}, cell.Variant) || !cell.IsControl() && cell.Expected != reports.Absent {
			t.Errorf("%s is expected to be %s", cell.ID, cell.Expected)
		}
	}
	if !slices.ContainsFunc(cells, func(c reports.Cell) bool { return c.Scenario == "service-exposure" }) {
		t.Error("the healthy neighbours are missing")
	}
}

func scenarioIn(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	text = "apiVersion: kuberepro/v1alpha1\nkind: Scenario\ntitle: A\nname: " + name + "\n" + text + "- judge: {healthy: 'true', symptoms: {never: 'false'}}\n"
	err := errors.Join(os.WriteFile(filepath.Join(dir, "scenario.yaml"), []byte(text), 0o644), os.WriteFile(filepath.Join(dir, "main.tf"), nil, 0o644))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAnUpgradeStartsWithTheEarlierReleasesAddOns(t *testing.T) {
	dir := scenarioIn(t, "a", `needs: {kubeblocks: "*"}
install: {kubeblocks: {addOns: redis}}
steps:
- upgrade: {axis: kubeblocks, from: 0.9.2}
`)
	var needs []string
	for _, need := range newPlan(t, Selection{Scenarios: []string{dir}, Profile: "packages", With: []string{"kubeblocks=0.9.3"}}).Cells[0].Needs {
		if strings.HasPrefix(need.Program.Name, "kubeblocks") {
			needs = append(needs, fmt.Sprint(need, " ", need.Earlier))
		}
	}
	want := []string{"kubeblocks 0.9.3 false", "kubeblocks-addons 0.9.3 false", "kubeblocks 0.9.2 true", "kubeblocks-addons 0.9.2 true"}
	if !slices.Equal(needs, want) {
		t.Errorf("got %q", needs)
	}
}

func TestWithinARunANameMeansOneProgram(t *testing.T) {
	declaring := func(name, module string) string {
		return scenarioIn(t, name, "axes: {op: {default: 1.0.0, deployment: d, module: {path: "+module+", files: config}}}\nsteps:\n")
	}
	first := declaring("a", "example.com/one")
	if cells := listing(t, Selection{Scenarios: []string{first, declaring("b", "example.com/one")}, Profile: "packages"}); cells[1].Versions["op"] != "1.0.0" {
		t.Errorf("got %+v", cells)
	}
	_, err := New(t.Context(), Selection{Scenarios: []string{first, declaring("b", "example.com/two")}, Profile: "packages"})
	if err == nil || !strings.Contains(err.Error(), "b and a declare the axis op differently") {
		t.Errorf("got %v", err)
	}
}

func TestAReplacementRunsOnlyWhenNamedAndDropsNoScenario(t *testing.T) {
	own := scenarioIn(t, "a", "axes: {fork: {role: terraform, replaces: terraform, default: 1.0.0, executables: fork}}\nsteps:\n")
	selection := Selection{Scenarios: []string{own}, Profile: "packages", With: []string{"provider-kubernetes=3.0.1"}}
	if got := listing(t, selection); len(got) != 1 || got[0].Versions["terraform"] == "" {
		t.Errorf("got %+v", got)
	}
	selection.With = append(selection.With, "fork=2.0.0")
	if got := listing(t, selection); len(got) != 1 || got[0].Versions["fork"] != "2.0.0" {
		t.Errorf("got %+v", got)
	}
	selection.Scenarios = append(selection.Scenarios, "terraform-restart-policy")
	if _, err := New(t.Context(), selection); err == nil || !strings.Contains(err.Error(), "terraform-restart-policy does not define") {
		t.Errorf("got %v", err)
	}
}

func TestACellObtainsEachReleaseThatItUpgradesThrough(t *testing.T) {
	dir := scenarioIn(t, "a", "steps:\n- upgrade: {axis: kubernetes, from: 1.32.3}\n- upgrade: {axis: kubernetes, from: 1.33.4}\n")
	cells := newPlan(t, Selection{Scenarios: []string{dir}, Profile: "packages", With: []string{"kubernetes=1.34.3,1.35.0"}}).Cells
	g := gomega.NewWithT(t)
	g.Expect(cells[0].Needs).To(gomega.ContainElements(
		gomega.And(gomega.HaveField("Label", "1.32.3"), gomega.HaveField("Earlier", true)),
		gomega.And(gomega.HaveField("Label", "1.33.4"), gomega.HaveField("Via", true)),
	))
	g.Expect(cells[1].Skip).To(gomega.ContainSubstring("from 1.33.4 to 1.35.0"))
}
