package step

import (
	"context"
	"errors"
	"slices"

	"github.com/kuberepro/kuberepro/internal/cell/injector"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type injectFormat struct {
	Sidecar yamlfile.Text `yaml:"sidecar"`
}

// injectVerb gives a sidecar to every pod that is created in the cell's namespace from then on.
func injectVerb() scenario.Verb {
	return scenario.NewVerb("inject", func(b scenario.StepBuilder, format injectFormat) (scenario.Step, error) {
		kind := format.Sidecar.Value
		if kinds := []string{injector.Classic, injector.Native}; !slices.Contains(kinds, kind) {
			return scenario.Step{}, b.Place.Errorf("%w", suggest.Unknown("sidecar", kind, kinds))
		}
		return disruption("inject a "+kind+" sidecar", scenario.Simulated, injection(kind)), nil
	})
}

type injection string

func (i injection) Sends() any { return string(i) }

func (i injection) take(ctx context.Context, c *Cell, step scenario.Step) error {
	c.Plain.Comment("Have a webhook, such as that of a service mesh, add a " + string(i) + " sidecar to each new pod.")
	err := c.Stack.Inject(ctx, c.Client.Namespace, string(i))
	if errors.Is(err, stack.ErrNoNativeSidecars) {
		return outcome.Skipped(err)
	}
	return failed(step, err)
}
