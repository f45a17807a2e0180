package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type faultFormat struct {
	Operator    yamlfile.Text `yaml:"operator"`
	Do          yamlfile.Text `yaml:"do"`
	Verb        yamlfile.Text `yaml:"verb"`
	Kind        yamlfile.Text `yaml:"kind"`
	Name        yamlfile.Text `yaml:"name"`
	Subresource yamlfile.Text `yaml:"subresource"`
	Skip        yamlfile.Text `yaml:"skip"`
	Within      yamlfile.Text `yaml:"within"`
}

// faultVerb disturbs one of the writes with which an operator answers the next step.
func faultVerb() scenario.Verb { return scenario.NewVerb("fault", buildFault) }

func buildFault(b scenario.StepBuilder, format faultFormat) (scenario.Step, error) {
	name, badName := b.Text(format.Name)
	within, badTime := b.Within(format.Within)
	skip, badSkip := strconv.Atoi(cmp.Or(format.Skip.Value, "0"))
	f := faulting{format.Operator.Value, fault.Kind(format.Do.Value), format.Verb.Value, format.Kind.Value, name, format.Subresource.Value, skip, within}
	writes := []string{"create", "update", "patch", "delete"}
	var err error
	switch operators := b.Axes(program.Operator); {
	case !slices.Contains(operators, f.Axis):
		err = b.Place.Errorf("%w; it must be under needs", suggest.Unknown("operator", f.Axis, operators))
	case !slices.Contains(fault.Kinds(), string(f.Do)):
		err = b.Place.Errorf("do: %w", suggest.Unknown("fault", string(f.Do), fault.Kinds()))
	case f.Verb != "" && !slices.Contains(writes, f.Verb):
		err = b.Place.Errorf("%w", suggest.Unknown("verb", f.Verb, writes))
	case f.Kind == "":
		err = b.Place.Errorf("give the kind of object whose write the fault strikes, like kind: StatefulSet")
	case badSkip != nil || skip < 0:
		err = b.At(format.Skip).Errorf("skip is %q; give the number of such writes that pass first", format.Skip.Value)
	case f.Do == fault.Conflict && (f.Verb == "create" || f.Verb == ""):
		err = b.Place.Errorf("a conflict needs an object that is there already; give the verb update, patch or delete")
	}
	b.UseProxy()
	return disruption("fault: "+f.String(), scenario.Simulated, f), cmp.Or(badName, badTime, err)
}

type faulting struct {
	Axis                          string
	Do                            fault.Kind
	Verb, Kind, Name, Subresource string
	Skip                          int
	Within                        time.Duration
}

func (f faulting) Sends() any { return f }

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

// await gives no verdict on a fault that has not happened.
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
		return operatorTrouble(step, c.Stack.Restart(ctx, f.Axis))
	case fault.Lag:
		time.Sleep(fault.LagTime)
	}
	return nil
}
