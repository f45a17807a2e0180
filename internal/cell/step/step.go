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
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Verbs lists every verb that a step can have, in the order of their names.
func Verbs() []scenario.Verb {
	return []scenario.Verb{
		scenario.NewVerb("addNode", buildAddNode, "Adds a node, and waits until it takes pods. Embedded backend only."),
		scenario.NewVerb("apply", buildApply, "A file of objects to send, as 'kubectl apply --server-side' does."),
		scenario.NewVerb("delete", buildDelete, "Deletes one object, and waits until it is gone."),
		scenario.NewVerb("drain", buildDrain, "Cordons a node and evicts its pods, but not those of operators. Not on an existing cluster."),
		scenario.NewVerb("evict", buildEvict, "Asks once to evict a pod."),
		scenario.NewVerb("failNode", buildFailNode, "Makes a node NotReady for the rest of the cell. Embedded backend only."),
		scenario.NewVerb("failReadiness", buildFailReadiness, "Makes a ready pod, but not an operator's, unready for the rest of its life. Embedded backend only."),
		scenario.NewVerb("fault", buildFault, "Disturbs one write with which an operator answers the next step. Embedded backend only."),
		scenario.NewVerb("helm", buildCommand(program.Helm), "Runs the real Helm. Not on an existing cluster."),
		scenario.NewVerb("inject", buildInject, "Has a webhook add a sidecar to each new pod, as a service mesh would. Embedded backend only."),
		scenario.NewVerb("kubectl", buildCommand(program.Kubectl), "Runs the real kubectl. Not on an existing cluster."),
		scenario.NewVerb("patch", buildPatch, "Changes one object, in one write."),
		scenario.NewVerb("removeNode", buildRemoveNode, "Deletes a node without draining it. Its pods go after about a minute. Embedded backend only."),
		scenario.NewVerb("require", buildRequire, "Waits for a precondition."),
		scenario.NewVerb("restart", buildRestart, "Kills an operator, and waits until it is ready again. Not on an existing cluster."),
		scenario.NewVerb("settle", buildSettle, "Waits until the controllers have seen the last change, and the cluster is at rest."),
		scenario.NewVerb("terraform", buildTerraform, "Runs Terraform on the scenario's files."),
		scenario.NewVerb("upgrade", buildUpgrade, "Has the cell start on an earlier release, and moves it to its own here."),
	}
}

// action is the scenario.Action of every verb.
type action struct {
	sends any
	take  func(ctx context.Context, c *Cell, step scenario.Step) error
}

func (a action) Sends() any { return a.sends }

// disruption is a step that asks for no rollout, so that whatever is replaced after it counts as recreated.
func disruption(summary string, reach scenario.Reach, does action) scenario.Step {
	return scenario.Step{Summary: summary, Lasting: true, OnlyDeletes: true, Reach: reach, Action: does}
}

// failed makes an error the reason why the cell has no verdict. It passes nil on.
func failed(step scenario.Step, err error) error {
	if err == nil {
		return nil
	}
	return outcome.Undecided(step.Place.Errorf("%s failed: %w", step.Summary, err))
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
	if later := c.Script.ReachesContainer(); later != nil && c.Node != nil {
		return outcome.Undecided(later.Place.Errorf("no container runs on the simulated node, so no step was taken"))
	}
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
