package step

import (
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/drain"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type drainFormat struct {
	nodeFormat `yaml:",inline"`
	Within     yamlfile.Text `yaml:"within" doc:"How long it may take, 1m by default."`
}

func buildDrain(b *scenario.Builder, format drainFormat) scenario.Step {
	d := draining{readNode(b, format.nodeFormat), b.Within(format.Within)}
	if d.within == 0 {
		b.Failf("within is 0s, in which no pod can go; give it like 30s")
	}
	return disruption("drain "+d.pick.String(), scenario.WholeCluster, action{d.pick, d.take})
}

type draining struct {
	pick   nodePick
	within time.Duration
}

// take uses kubectl's own code.
func (d draining) take(ctx context.Context, c *Cell, step scenario.Step) error {
	node, _, err := c.findNode(ctx, d.pick)
	if err != nil {
		return failed(step, err)
	}
	c.Plain.Run("kubectl", "drain", node.Name, "--force", "--ignore-daemonsets", "--delete-emptydir-data", "--timeout="+d.within.String())
	helper := c.drainer(ctx)
	helper.Timeout = d.within
	helper.AdditionalFilters = []drain.PodFilter{func(pod corev1.Pod) drain.PodDeleteStatus {
		if axis := c.Stack.Operators.Owner(pod); axis != "" {
			c.Stack.StandIn("the drain left the pod of " + axis + " where it was")
			return drain.MakePodDeleteStatusSkip()
		}
		return drain.MakePodDeleteStatusOkay()
	}}
	if err := drain.RunCordonOrUncordon(helper, node, true); err != nil {
		return failed(step, err)
	}
	return failed(step, drain.RunNodeDrain(helper, node.Name))
}

func (c *Cell) drainer(ctx context.Context) *drain.Helper {
	return &drain.Helper{
		Ctx: ctx, Client: c.Client.Typed, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		EvictErrorRetryDelay: time.Second, Out: io.Discard, ErrOut: io.Discard,
	}
}
