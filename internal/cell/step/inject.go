package step

import (
	"context"
	"errors"

	"github.com/kuberepro/kuberepro/internal/cell/injector"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type injectFormat struct {
	Sidecar yamlfile.Text `yaml:"sidecar" doc:"'classic', or 'native' from Kubernetes 1.29. Pods in the cell's namespace get 'injected-sidecar' and an init container."`
}

func buildInject(b *scenario.Builder, format injectFormat) scenario.Step {
	kind := b.OneOf("sidecar", format.Sidecar, []string{injector.Classic, injector.Native})
	take := func(ctx context.Context, c *Cell, step scenario.Step) error {
		c.Plain.Comment("Have a webhook, such as that of a service mesh, add a " + kind + " sidecar to each new pod.")
		err := c.Stack.Inject(ctx, c.Client.Namespace, kind)
		if errors.Is(err, stack.ErrNoNativeSidecars) {
			return outcome.Skipped(err)
		}
		return failed(step, err)
	}
	return disruption("inject a "+kind+" sidecar", scenario.Simulated, action{kind, take})
}
