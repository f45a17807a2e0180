package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// defaultStandInImage does nothing, and most nodes hold it already.
const defaultStandInImage = "registry.k8s.io/pause:3.10"

// takeInstalled sets the version of Kubernetes and of each operator to what the user's own cluster runs.
func (p *planner) takeInstalled(ctx context.Context, chosen, named axes) (err error) {
	backend, is := p.Backend.(clusters.InstalledBackend)
	if !is {
		return nil
	}
	if finder, is := backend.(interface{ LookFor(program.Catalog) }); is {
		finder.LookFor(p.catalog)
	}
	if p.inventory, err = backend.Inventory(ctx); err != nil {
		return err
	}
	var found []string
	for _, axis := range slices.Sorted(maps.Keys(p.inventory.Programs)) {
		if named[axis] != nil {
			return fmt.Errorf("--with %s: the existing backend installs nothing, and takes the version that the cluster runs; drop it", axis)
		}
		installed := p.inventory.Programs[axis]
		release, err := version.Parse(installed.Version)
		if err != nil {
			chosen[axis] = []choice{{program: axis, missing: installed.Evidence}}
			continue
		}
		chosen[axis] = []choice{{program: axis, Choice: profile.Choice{Version: release}}}
		found = append(found, axis+" "+installed.Version)
	}
	p.note(fmt.Sprintf("Found in %s: %s.", p.inventory.Name, strings.Join(found, ", ")))
	return nil
}
