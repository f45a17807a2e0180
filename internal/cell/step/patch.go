package step

import (
	"context"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// patchVerb changes one object, in one write.
func patchVerb() scenario.Verb {
	return scenario.NewVerb("patch", func(b scenario.StepBuilder, format scenario.PatchFormat) (scenario.Step, error) {
		change, err := b.Patch(format)
		return scenario.Step{Summary: "patch " + change.Kind + " " + change.Name, Patch: &change, Action: patch{change}}, err
	})
}

type patch struct{ change scenario.Patch }

func (p patch) Sends() any { return p.change }

func (p patch) take(ctx context.Context, c *Cell, step scenario.Step) error {
	return c.change(ctx, step, p.change.Target, func(ref kube.Ref) error { return c.patch(ctx, step, ref) })
}

func (c *Cell) patch(ctx context.Context, step scenario.Step, ref kube.Ref) error {
	var merge string
	err := c.Client.Patch(ctx, ref, step.Patch.Operations, func(edit kube.Edit) {
		merge = edit.MergePatch()
		c.overridePatch(ref, step.Patch, edit)
	}, strings.Fields(step.Patch.Subresource)...)
	flags := []string{"--type=merge", "--patch=" + merge}
	if step.Patch.Subresource != "" {
		flags = append(flags, "--subresource="+step.Patch.Subresource)
	}
	if merge == "" {
		c.Plain.Comment("The step " + step.Summary + " failed before it wrote anything.")
	} else {
		c.Plain.Kubectl("patch", ref, flags...)
	}
	return err
}
