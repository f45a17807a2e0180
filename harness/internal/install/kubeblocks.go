package install

import (
	"context"

	"github.com/kuberepro/kuberepro/internal/loopback"
)

const kubeBlocksNamespace = "kb-system"

// installKubeBlocks serves 0.9 and 1.x alike: the API version follows from the release's CRDs.
func installKubeBlocks(ctx context.Context, j *job) error {
	crds, err := j.separateCRDs()
	if err != nil {
		return err
	}
	objects, err := j.render(release{chart: "kubeblocks", name: "kubeblocks", namespace: kubeBlocksNamespace, values: map[string]any{
		// The add-on controller would fetch charts from the internet, and backups are a second program.
		"addonController": map[string]any{"enabled": false},
		"dataProtection":  map[string]any{"enabled": false},
	}})
	if err != nil {
		return err
	}
	if err := j.createSupport(ctx, kubeBlocksNamespace, append(crds, objects...)); err != nil {
		return err
	}
	free, err := loopback.Addresses(1)
	if err != nil {
		return err
	}
	return j.startServer(ctx, objects, server{
		name: "kubeblocks", namespace: kubeBlocksNamespace, deployment: "kubeblocks", container: "manager",
		args:         []string{"--health-probe-bind-address=" + free[0].String(), "--metrics-bind-address=0", "--leader-elect=false"},
		configVolume: "manager-config",
		readyURL:     "http://" + free[0].String() + "/readyz",
	})
}
