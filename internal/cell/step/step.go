// Package step has a file for each verb of a scenario: how its YAML is read, and what it does to a cell.
package step

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/evidence/explain"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Verbs lists every verb that a step can have, in the order of their names.
func Verbs() []scenario.Verb {
	return []scenario.Verb{
		addNodeVerb(),
		applyVerb(),
		deleteVerb(),
		drainVerb(),
		evictVerb(),
		failNodeVerb(),
		failReadinessVerb(),
		faultVerb(),
		helmVerb(),
		injectVerb(),
		kubectlVerb(),
		patchVerb(),
		removeNodeVerb(),
		requireVerb(),
		restartVerb(),
		settleVerb(),
		terraformVerb(),
		upgradeVerb(),
	}
}

// action is what each verb puts into the steps that it builds.
type action interface {
	scenario.Action
	take(ctx context.Context, c *Cell, step scenario.Step) error
}

// Cell is what steps act on, for one script.
type Cell struct {
	Script   *scenario.Script
	Client   *kube.Client
	Observer *observe.Observer
	Stack    *stack.Stack
	// Node is set where nodes are simulated.
	Node override.Yielder
	// Plain receives the command with which a user would take each step.
	Plain *plain.Commands
	// Pace is how long the control took to become healthy. It is not known while that still runs, and zero if there is none.
	Pace func() (pace time.Duration, known bool)
	// Plans receives the Terraform plans that followed an apply.
	Plans []explain.Plan

	applied   applied
	madeUIDs  []types.UID
	longWaits []longWait
	// awaitFault is set while a fault is armed.
	awaitFault func(context.Context) error
}

// Take takes one step of the script.
func (c *Cell) Take(ctx context.Context, step scenario.Step) error {
	acts := step.Require == nil && (step.Command == nil || !step.Command.OnlyReads)
	if acts {
		c.Observer.LastAction = time.Now()
	}
	c.announce(step.Summary, step.Milestone)
	if acts && !step.OnlyDeletes {
		c.Observer.NoteEdit(time.Now())
	}
	if step.Verb != "upgrade" && step.Verb != "restart" { // Their writes are an installer's.
		ctx = kube.WithWarnings(ctx, func(text string) { c.Observer.NoteWarning(step.Summary, text) })
	}
	take := func() error {
		if err := step.Action.(action).take(ctx, c, step); err != nil || step.Verb == "fault" {
			return err
		}
		return c.finishFault(ctx)
	}
	if !acts {
		return take()
	}
	return c.guardingOperators(ctx, step, take)
}

func (c *Cell) announce(phase string, milestone timeline.Milestone) {
	c.Stack.Report(phase)
	c.Observer.Step(time.Now(), phase, milestone)
}

func (c *Cell) stepsAfter(step scenario.Step) []scenario.Step {
	return c.Script.Steps[slices.IndexFunc(c.Script.Steps, func(s scenario.Step) bool { return s.Index == step.Index })+1:]
}

// change finds the object that a step names, and lets write act on it.
func (c *Cell) change(ctx context.Context, step scenario.Step, target scenario.Target, write func(kube.Ref) error) error {
	ref, err := c.Client.Ref(target.Kind, target.Name)
	if err == nil {
		err = c.checkOwn(ctx, ref)
	}
	if err == nil {
		c.Observer.Watch(ref)
		err = write(ref)
	}
	return failed(step, err)
}
