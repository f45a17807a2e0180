package cell

import (
	"testing"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// unreachableCluster gives no way in.
type unreachableCluster struct{ panickingCluster }

func (unreachableCluster) Access() clusters.Access { return clusters.Access{} }

func TestACellStartsOnTheEarlierReleasesAndWantsItsOwn(t *testing.T) {
	r := newRun(Spec{
		Script:   &scenario.Script{},
		Programs: map[string]artifacts.Entry{"kubernetes": {Version: "1.33.0"}, "shop": {Version: "2.0.0"}, "shop-addons": {Version: "2.0.0"}},
		Earlier:  map[string]artifacts.Entry{"shop": {Version: "1.0.0"}, "shop-addons": {Version: "1.0.0"}},
	})
	r.cluster = unreachableCluster{}
	programs := r.newStack()
	for name, want := range map[string]string{"kubernetes": "1.33.0 to 1.33.0", "shop": "1.0.0 to 2.0.0", "shop-addons": "1.0.0 to 2.0.0"} {
		if got := programs.Programs[name].Version + " to " + programs.Wanted[name].Version; got != want {
			t.Errorf("%s goes from %s; want %s", name, got, want)
		}
	}
}
