package step

import (
	"context"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type upgradeFormat struct {
	Axis yamlfile.Text `yaml:"axis" doc:"Kubernetes, an operator or a provider."`
	From yamlfile.Text `yaml:"from" doc:"The exact release that runs until this step."`
}

func buildUpgrade(b *scenario.Builder, format upgradeFormat) scenario.Step {
	choices := slices.Concat(b.AxesOf(program.Cluster), b.AxesOf(program.Operator), b.AxesOf(program.Provider))
	axis, from := b.OneOf("axis", format.Axis, choices, "an upgrade is of Kubernetes, a provider or an operator"), b.Text(format.From)
	if release, err := version.Parse(from); err != nil || !release.Exact() {
		b.Failf("from is %q; name the exact release on which the cell starts, like 2.24.0", from)
	} else {
		b.StartOn(axis, release)
	}
	step := scenario.Step{Summary: "upgrade " + axis, Lasting: true, Action: action{axis, upgrade{axis}.take}}
	if axis == program.Kubernetes {
		// Nobody has asked for a rollout, so one that follows is a recreation.
		step.Reach, step.OnlyDeletes = scenario.Simulated, true
	}
	return step
}

type upgrade struct{ axis string }

func (u upgrade) take(ctx context.Context, c *Cell, step scenario.Step) error {
	if c.Script.Programs.Plays(u.axis, program.Provider) && !slices.ContainsFunc(c.stepsAfter(step), func(later scenario.Step) bool { return later.Terraform != nil }) {
		return outcome.Undecided(step.Place.Errorf("no terraform step follows, so the new release of %s would never run; add a plan or an apply", u.axis))
	}
	from := c.Stack.Programs[u.axis].Version
	to := c.Stack.Next(u.axis).Version
	if from == to {
		c.Stack.StandIn("an upgrade of " + u.axis + " from " + from + " to the same version")
	}
	if u.axis == program.Kubernetes && skipsASeries(from, to) {
		return outcome.Skipped(fmt.Errorf("the API server moves by one minor release at a time, and this would be from %s to %s", from, to))
	}
	c.Plain.Comment("Upgrade " + u.axis + " to " + to + ".")
	if source := c.Script.Programs[u.axis].ProviderSource; source != "" {
		c.Plain.Run("sed", "-i.bak", fmt.Sprintf(`s|%q, version = %q|%[1]q, version = %[3]q|`, source, from, to), "terraform/version_override.tf")
		c.Plain.Run("terraform", "-chdir=terraform", "init", "-upgrade")
	}
	if err := c.Stack.Upgrade(ctx, u.axis); err != nil {
		return fmt.Errorf("upgrading %s: %w", u.axis, err)
	}
	return nil
}

func skipsASeries(from, to string) bool {
	first, badFirst := version.Parse(from)
	last, badLast := version.Parse(to)
	return badFirst == nil && badLast == nil && max(first.Minor(), last.Minor())-min(first.Minor(), last.Minor()) > 1
}
