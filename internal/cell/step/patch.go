package step

import (
	"context"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func buildPatch(b *scenario.Builder, format scenario.PatchFormat) scenario.Step {
	patch := b.Patch(format)
	take := func(ctx context.Context, c *Cell, step scenario.Step) error {
		return c.change(ctx, step, patch.Target, func(ref kube.Ref) error { return c.patch(ctx, step, ref) })
	}
	return scenario.Step{Summary: "patch " + patch.Kind + " " + patch.Name, Patch: &patch, Action: action{patch, take}}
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
