package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/reports"
)

func plan(t *testing.T, selection Selection) []reports.Cell {
	t.Helper()
	p, err := NewPlan(t.Context(), selection)
	if err != nil {
		t.Fatal(err)
	}
	return p.Cells()
}

func TestVariantsShareAControlOnlyWhenTheyInstallTheSame(t *testing.T) {
	shared := map[string][]string{}
	for _, cell := range plan(t, Selection{Scenarios: []string{"redis-loadbalancer-stall", "istio-pod-recreation"}, Profile: "packages"}) {
		if !cell.IsControl() {
			shared[cell.Control] = append(shared[cell.Control], cell.Variant)
		}
	}
	var groups []string
	for _, variants := range shared {
		groups = append(groups, strings.Join(variants, "+"))
	}
	if slices.Sort(groups); strings.Join(groups, " ") != "classic fix-reverted loadbalancer+nodeport native" {
		t.Errorf("the controls serve %v", groups)
	}
}

func TestAScenarioIsMultipliedOnlyByItsAxes(t *testing.T) {
	cells := plan(t, Selection{
		Scenarios: []string{"terraform-restart-policy"}, Profile: "packages",
		With: []string{"kubeblocks=0.9.2,0.9.3", "opentofu=1.9.1", "provider-kubernetes=3.0.0,v3.0.0"},
	})
	if len(cells) != 2 || len(cells[1].Versions) != 3 || cells[1].Versions["opentofu"] != "1.9.1" || cells[1].Expected != reports.Absent {
		t.Errorf("got %+v", cells)
	}
}

func TestShardsHoldEachCellOnceAndWithItsControl(t *testing.T) {
	selection := Selection{Profile: "packages", Repeat: 2}
	whole := plan(t, selection)
	shardOf := map[string]string{}
	for _, selection.Shard = range []string{"1/3", "2/3", "3/3"} {
		for _, cell := range plan(t, selection) {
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
