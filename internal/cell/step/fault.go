package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type faultFormat struct {
	Operator    yamlfile.Text `yaml:"operator" doc:"The operator's axis."`
	Do          yamlfile.Text `yaml:"do" doc:"'crash', 'lostReply', 'conflict' or 'lag'."`
	Verb        yamlfile.Text `yaml:"verb" doc:"'create', 'update', 'patch' or 'delete'. The default is any."`
	Kind        yamlfile.Text `yaml:"kind" doc:"The kind of object that is written. Writes to Events and Leases are never disturbed."`
	Name        yamlfile.Text `yaml:"name" doc:"The object. The default is any."`
	Subresource yamlfile.Text `yaml:"subresource" doc:"The subresource, such as 'status'."`
	Skip        yamlfile.Text `yaml:"skip" doc:"The number of such writes that pass first."`
	Within      yamlfile.Text `yaml:"within" doc:"How soon the fault must strike, 1m by default."`
}

func buildFault(b *scenario.Builder, format faultFormat) scenario.Step {
	skip, err := strconv.Atoi(cmp.Or(format.Skip.Value, "0"))
	f := faulting{
		Name: b.Text(format.Name), Within: b.Within(format.Within), Axis: readOperator(b, format.Operator), Do: fault.Kind(b.OneOf("fault", format.Do, fault.Kinds())),
		Kind: format.Kind.Value, Subresource: format.Subresource.Value, Skip: skip,
	}
	if format.Verb.Value != "" {
		f.Verb = b.OneOf("verb", format.Verb, []string{"create", "update", "patch", "delete"})
	}
	switch {
	case f.Kind == "":
		b.Failf("give the kind of object whose write the fault strikes, like kind: StatefulSet")
	case err != nil || skip < 0:
		b.Failf("skip is %q; give the number of such writes that pass first", format.Skip.Value)
	case f.Do == fault.Conflict && (f.Verb == "create" || f.Verb == ""):
		b.Failf("a conflict needs an object that is there already; give the verb update, patch or delete")
	}
	b.UseProxy()
	return disruption("fault: "+f.String(), scenario.Simulated, action{f, f.take})
}

type faulting struct {
	Axis                          string
	Do                            fault.Kind
	Verb, Kind, Name, Subresource string
	Skip                          int
	Within                        time.Duration
}

func (f faulting) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(f.Do, " at ", cmp.Or(f.Verb, "a write"), " of ", f.Kind, " ", f.Name, " ", f.Subresource)), " ")
}

// take arms the fault. It is waited for after the next step, or at once if that does not act.
func (f faulting) take(ctx context.Context, c *Cell, step scenario.Step) error {
	ref, err := c.Client.Ref(f.Kind, f.Name)
	switch {
	case err != nil:
		return failed(step, err)
	case timeline.IsNoise(ref.Key().Resource):
		return failed(step, fmt.Errorf("writes to %s are never disturbed", ref.Key().Resource))
	case c.awaitFault != nil:
		return failed(step, errors.New("the fault before it has not struck; put a step between them"))
	}
	armed := &fault.Fault{Kind: f.Do, Skip: f.Skip, At: fault.Write{
		Verb: f.Verb, Resource: ref.Resource.GroupResource(), Subresource: f.Subresource, Namespace: ref.Namespace, Name: ref.Name,
	}}
	c.Stack.Proxy(f.Axis).Arm(armed)
	c.Plain.Comment("kuberepro's proxy causes this in " + f.Axis + ", which no plain command does: " + f.String() + ".")
	c.awaitFault = func(ctx context.Context) error { return f.await(ctx, c, step, armed) }
	if later := c.stepsAfter(step); len(later) == 0 || later[0].Require != nil {
		return c.finishFault(ctx)
	}
	return nil
}

func (c *Cell) finishFault(ctx context.Context) error {
	await := c.awaitFault
	if await == nil {
		return nil
	}
	c.awaitFault = nil
	return await(ctx)
}

// await waits for the fault to strike. If it does not, the cell has no verdict.
func (f faulting) await(ctx context.Context, c *Cell, step scenario.Step, armed *fault.Fault) error {
	select {
	case <-armed.Struck():
	case <-ctx.Done():
	case <-time.After(f.Within):
	}
	if !c.Stack.Proxy(f.Axis).Disarm(armed) {
		return outcome.Undecided(step.Place.Errorf("the fault did not strike within %s, since %s made no such write: %s", f.Within, f.Axis, f))
	}
	c.announce("the fault has struck", "")
	switch f.Do {
	case fault.Crash:
		return restartFailed(step, c.Stack.Restart(ctx, f.Axis))
	case fault.Lag:
		time.Sleep(fault.LagTime)
	}
	return nil
}
