package cell

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

func (r *run) makeFolders(context.Context) error {
	if err := os.MkdirAll(r.logs, 0o755); err != nil {
		return err
	}
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	r.onCleanUp(func(context.Context) error { return dir.Remove() })
	r.dir = dir.Path
	return nil
}

func (r *run) existing() bool {
	_, is := r.Backend.(clusters.InstalledBackend)
	return is
}

func (r *run) standIn(names ...string) {
	r.standInsMu.Lock()
	defer r.standInsMu.Unlock()
	for _, name := range names {
		if !slices.Contains(r.standIns, name) {
			r.standIns = append(r.standIns, name)
		}
	}
}

func (r *run) namedStandIns() []string {
	r.standInsMu.Lock()
	defer r.standInsMu.Unlock()
	return slices.Clone(r.standIns)
}

// Preparing is a backend that can start a cluster from what an earlier one with the same Kubernetes has left in a cache.
type Preparing interface {
	Preparing(cache *memo.Cache, kubernetes string) clusters.Backend
}

func (r *run) startCluster(ctx context.Context) (err error) {
	r.Report("starting the cluster")
	binaries := map[string]string{}
	versions := map[string]string{}
	for _, entry := range r.firstPrograms() {
		versions[entry.Name] = entry.Version
		// A user's program may have an executable of any name.
		if r.Script.Programs[entry.Name].BuiltIn {
			maps.Copy(binaries, entry.Binaries())
		}
	}
	backend := r.Backend
	if preparing, is := backend.(Preparing); is {
		backend = preparing.Preparing(r.CRDs.Cache(), r.firstPrograms()[program.Kubernetes].Digest)
	}
	spec := clusters.Spec{
		NodeImage: r.NodeImage, Versions: versions, Binaries: binaries, Dir: r.dir, LogDir: r.logs, Simulation: r.Script.Simulation, OnFailure: r.fail,
		Nodes: r.Script.Cluster.Nodes, FeatureGates: r.Script.Cluster.FeatureGates, Namespace: r.Script.Scope.Namespace,
		Loopback: r.runsProcess(), Confined: r.Confined, Images: r.pullImage, Placeholders: r.placeholders(),
	}
	var brought contents
	if r.cluster, brought = r.startFromCopy(ctx, spec); r.cluster == nil {
		r.cluster, err = backend.Start(ctx, spec)
	}
	if err != nil {
		return fmt.Errorf("starting the cluster: %w", err)
	}
	r.onCleanUp(r.cluster.Stop)
	r.standIn(slices.Concat(r.cluster.Access().StandIns, r.Script.StandIns)...)
	if _, podsRun := r.cluster.(clusters.ContainerCluster); !podsRun && !r.existing() {
		r.standIn(r.Script.StageNames()...)
	}
	if err := r.connect(); err != nil {
		return err
	}
	r.standIn(brought.StandIns...)
	r.stack.TakeOver(brought.Operators)
	return nil
}

func (r *run) connect() (err error) {
	r.client, err = kube.Connect(r.cluster.Access().Kubeconfig, r.Script.Scope.Namespace)
	if err != nil {
		return err
	}
	r.stack = r.newStack()
	return r.stack.ConfirmKubernetes()
}

// runsProcess reports whether an operator may run as a process of this machine, outside any sandbox.
func (r *run) runsProcess() bool {
	return !r.Confined && slices.ContainsFunc(r.Script.Programs.Among(r.Script.Axes, program.Operator), func(axis string) bool {
		return operator.NeedsPods(r.Script.Programs[axis]) == ""
	})
}

// firstPrograms holds the release of each on which the cell starts.
func (r *run) firstPrograms() map[string]artifacts.Entry {
	first := map[string]artifacts.Entry{}
	maps.Copy(first, r.Programs)
	maps.Copy(first, r.Earlier)
	return first
}

func (r *run) newStack() *stack.Stack {
	installation := &operator.Installation{
		Script: r.Script, Programs: r.firstPrograms(), Servers: process.NewGroup(r.logs, r.fail), StartLimit: await.StartLimit, OnCrash: r.onCrash,
		Images: r.Images,
		Target: install.Target{
			Client: r.client, Kubeconfig: r.cluster.Access().Kubeconfig, Dir: r.dir, StandIn: func(name string) { r.standIn(name) },
			CRDs: r.CRDs, APIServer: fmt.Sprint(r.firstPrograms()[program.Kubernetes].Digest, r.Script.Cluster.FeatureGates),
		},
	}
	installation.Restorer, _ = r.cluster.(install.CRDRestorer)
	installation.Simulated, _ = r.cluster.(operator.Simulated)
	installation.Containers, _ = r.cluster.(clusters.ContainerCluster)
	controlPlane, _ := r.cluster.(stack.ControlPlane)
	return &stack.Stack{
		Operators: installation, ControlPlane: controlPlane,
		Installation: installation, Wanted: r.Programs, Via: r.Via, Existing: r.existing(), LogDir: r.logs,
		Announce: r.announce, Report: func(phase string) { r.Report(phase) }, Reported: r.result.Reported,
	}
}

func (r *run) onCrash(err error) {
	if r.hosting.Load() {
		r.Guest.OnCrash(err)
		return
	}
	r.fail(err)
}

func (r *run) startObserving(ctx context.Context) error {
	recorder, err := observe.Record(ctx, r.client, r.cluster.Access().AuditLog, r.fail)
	if err != nil {
		return err
	}
	r.observer = observe.New(recorder, r.stack, r.secrets.noteRead)
	r.onCleanUp(func(ctx context.Context) error { return r.steps.RemoveMade(ctx) })
	r.onCleanUp(func(context.Context) error { return recorder.Stop() })
	return r.prepareScript(ctx)
}

func (r *run) prepareScript(ctx context.Context) error {
	r.steps = &step.Cell{Script: r.Script, Client: r.client, Observer: r.observer, Stack: r.stack, Plain: &r.plain, Pace: r.Control.pace}
	r.steps.Node, _ = r.cluster.(override.Yielder)
	r.evaluation = evaluation{script: r.Script, observer: r.observer}
	if err := r.observer.Use(ctx, r.Script); err != nil {
		return err
	}
	return r.loadPlaceholders(ctx)
}

// placeholders leaves out the image for want of which a pod stays Pending.
func (r *run) placeholders() []string {
	return slices.DeleteFunc(r.Script.PlaceholderImages(), func(image string) bool { return image == placeholder.Pending })
}

func (r *run) loadPlaceholders(ctx context.Context) error {
	if r.stack.Containers == nil {
		return nil
	}
	for _, image := range r.placeholders() {
		r.standIn("a stand-in container for " + image)
	}
	return r.stack.Containers.LoadStandIns(ctx, r.placeholders()...)
}

func (r *run) startPrograms(ctx context.Context) error {
	r.onCleanUp(r.stack.Stop)
	return r.stack.Start(ctx)
}

func (r *run) announce(phase string) {
	r.Report(phase)
	r.observer.Step(time.Now(), phase, "")
}

// takeSteps runs the scenario's steps. Before the last one that acts, it notes which symptoms are false.
func (r *run) takeSteps(ctx context.Context) error {
	if err := r.observer.BeginSteps(); err != nil {
		return err
	}
	if r.stack.ControlPlane != nil {
		r.stack.ControlPlane.ExpectCrashes(r.Script.MayCrash())
	}
	steps := r.Script.Steps
	before := len(steps)
	if before > 0 && steps[before-1].Require == nil {
		before--
	}
	err := r.take(ctx, steps[:before])
	if err == nil && r.Control != nil && len(steps) > 0 {
		err = r.evaluation.noteFalseSymptoms(ctx)
	}
	if err == nil {
		err = r.take(ctx, steps[before:])
	}
	return r.continueAfterCrash(ctx, err)
}

// crashGrace lets the API server's end be noticed when a step's failure got here first.
const crashGrace = 3 * time.Second

// continueAfterCrash drops a step's failure if the control plane has crashed as the scenario expects, so that the judge decides.
func (r *run) continueAfterCrash(ctx context.Context, failure error) error {
	if r.stack.ControlPlane == nil || len(r.Script.MayCrash()) == 0 {
		return failure
	}
	if failure != nil {
		unseen := await.Success(ctx, crashGrace, "a crash", func(context.Context) error {
			if r.stack.CrashedPart() == "" {
				return failure
			}
			return nil
		})
		if unseen != nil {
			return failure
		}
		r.announce("the steps end here, since " + r.stack.CrashedPart() + " has crashed")
	}
	return r.stack.ControlPlane.Recover(ctx)
}

func (r *run) take(ctx context.Context, steps []scenario.Step) error {
	for _, next := range steps {
		if err := r.steps.Take(ctx, next); err != nil {
			return err
		}
	}
	return nil
}
