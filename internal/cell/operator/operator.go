// Package operator runs real operators, and watches over them. There are three ways to run one: as pods on real
// nodes (kind.go), and beside a simulated cluster as a process (process.go) or as pods in sandboxes (sandbox.go).
package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// Simulated is a cluster whose nodes run nothing, so that operators run beside it.
type Simulated interface {
	// Route tells the API server how to connect to the addresses of Services and pods.
	Route(dial func(context.Context, netip.AddrPort) (net.Conn, error))
	// Confined reports whether it holds someone else's input, for which operators run only in sandboxes.
	Confined() bool
	// LearnKinds returns once its garbage collector watches every kind.
	LearnKinds(ctx context.Context) error
	// ServingCertificate is that of the API server, with its key.
	ServingCertificate() (tls.Certificate, error)
}

// Installation is the operators of one cluster.
type Installation struct {
	install.Target
	Script *scenario.Script
	// Programs holds the release of each program that is to run now.
	Programs map[string]artifacts.Entry
	// Containers is set where the nodes run pods. Otherwise Simulated is, and operators run in sandboxes, or as processes in Servers.
	Containers clusters.ContainerCluster
	Simulated  Simulated
	Servers    *process.Group
	// Images obtains an image for the nodes. It is nil where they pull none through the harness.
	Images func(ctx context.Context, image string) (artifacts.Entry, error)
	// StartLimit is how long an operator may take to become ready.
	StartLimit time.Duration
	// OnCrash is told, from any goroutine, when an operator's pod has crashed in a way that the scenario does not allow.
	OnCrash func(error)

	// operators maps each axis to the release that runs now.
	operators map[string]*operator
	// kubelet is nil until an operator runs in a sandbox.
	kubelet *kubelet.Kubelet
	routes  routes
	proxies map[string]*fault.Proxy
	// staleCollector is set while the garbage collector has yet to learn kinds that it needs.
	staleCollector bool
}

// operator is one running release of one operator.
type operator struct {
	*install.Release
	in *Installation
	// ready returns nil while it answers.
	ready func(context.Context) error
	// started is set once it has been ready, and crashed once it has ended in the way that the scenario allows.
	started, crashed atomic.Bool
	// pods are those that it had when last looked at. A process has none.
	pods []corev1.Pod
	// savedLog is what its pods on real nodes had written before the last step, and earlierLog what deleted pods wrote.
	savedLog, earlierLog []byte
	// standInFor maps each image of its pods that cannot be had to that of a stand-in.
	standInFor map[string]string
	// cleanUp ends what its process needed.
	cleanUp func()
}

// inOrder lists a script's operators, those with an injecting webhook first, since it must be in place before another operator makes a pod.
func inOrder(script *scenario.Script) []string {
	rank := func(axis string) int {
		definition := script.Programs[axis]
		return slices.Index([]bool{definition.Webhook != "", definition.BuiltIn, true}, true)
	}
	axes := script.Programs.Among(script.Axes, program.Operator)
	slices.SortStableFunc(axes, func(a, b string) int { return rank(a) - rank(b) })
	return axes
}

// ByHand writes down how a user would install the official releases of a script's operators.
func ByHand(commands *plain.Commands, script *scenario.Script, programs map[string]artifacts.Entry) {
	for _, axis := range inOrder(script) {
		install.NewRelease(nil, script.Programs[axis], programs[axis], script.Install[axis]).ByHand(commands)
	}
}

// SideBySide reports whether a script's operators may start together. Of built-in ones it is known that
// none needs another to be running while its objects are created.
func SideBySide(script *scenario.Script) bool {
	axes := inOrder(script)
	return len(axes) < 2 || !slices.ContainsFunc(axes, func(axis string) bool { return !script.Programs[axis].BuiltIn })
}

// Install installs the script's operators, unless a copy of a cluster has brought them, and waits until they serve.
func (in *Installation) Install(ctx context.Context, report func(string)) error {
	in.proxies = map[string]*fault.Proxy{}
	if in.Simulated != nil {
		in.Simulated.Route(in.dial)
	}
	axes, together := inOrder(in.Script), 1
	if SideBySide(in.Script) {
		together = max(1, len(axes))
	}
	for group := range slices.Chunk(axes, together) {
		for _, axis := range group {
			report("installing " + axis)
			if in.operators[axis] != nil {
				continue
			}
			if err := in.newOperator(axis).create(ctx); err != nil {
				return fmt.Errorf("installing %s: %w", axis, err)
			}
		}
		for _, axis := range group {
			if err := in.operators[axis].finish(ctx); err != nil {
				return fmt.Errorf("installing %s: %w", axis, err)
			}
		}
	}
	return in.refreshCollector(ctx)
}

// Upgrade moves a running operator to the release that Programs now holds.
func (in *Installation) Upgrade(ctx context.Context, axis string) error {
	old := in.operators[axis]
	if old.crashed.Load() {
		in.StandIn(axis + " had crashed before its upgrade")
	} else if err := in.checkAnswers(ctx); err != nil {
		return err
	}
	if err := in.Servers.StopOne(old.name()); err != nil {
		return err
	}
	old.cleanUp()
	awaitLeader := old.noteLeases(ctx)
	next := in.newOperator(axis)
	if err := next.create(ctx); err != nil {
		return err
	}
	if err := next.finish(ctx); err != nil {
		return err
	}
	awaitLeader()
	return in.refreshCollector(ctx)
}

// Stop ends everything that runs beside the cluster.
func (in *Installation) Stop() error {
	if in.kubelet != nil {
		in.kubelet.Stop()
	}
	if in.CertManager != nil {
		in.CertManager.Stop()
	}
	for _, o := range in.operators {
		o.cleanUp()
	}
	err := in.Servers.Stop()
	for _, proxy := range in.proxies {
		err = errors.Join(err, proxy.Close())
	}
	return err
}

func (in *Installation) refreshCollector(ctx context.Context) error {
	if !in.staleCollector || in.Simulated == nil {
		return nil
	}
	in.staleCollector = false
	return in.Simulated.LearnKinds(ctx)
}

func (in *Installation) newOperator(axis string) *operator {
	o := &operator{in: in, Release: install.NewRelease(&in.Target, in.Script.Programs[axis], in.Programs[axis], in.Script.Install[axis]), cleanUp: func() {}}
	o.standInFor, o.ready = map[string]string{}, o.allPodsReady
	if in.operators == nil {
		in.operators = map[string]*operator{}
	}
	if old := in.operators[axis]; old != nil {
		o.IsUpgrade = true
		o.earlierLog = old.earlierLog
	}
	in.operators[axis] = o
	return o
}

func (o *operator) name() string { return o.Main().Name }

// tag is its version as an image's tag or a label's value.
func (o *operator) tag() string { return program.Tag(o.Entry.Version) }

func (o *operator) addOns() (entry artifacts.Entry) {
	if o.Definition.AddOns != nil {
		entry = o.in.Programs[o.Definition.AddOns.Name]
	}
	return entry
}

// create creates the release's objects and starts it. It does not wait for the operator.
func (o *operator) create(ctx context.Context) error {
	if err := o.CheckAddOns(o.addOns()); err != nil {
		return err
	}
	for _, name := range o.Definition.StandIns {
		o.StandIn(name)
	}
	run := o.runBesideCluster
	if o.in.Containers != nil {
		run = o.runOnNodes
	}
	known := len(o.Kinds)
	for _, action := range []func(context.Context) error{o.Prepare, run} {
		if err := action(ctx); err != nil {
			return err
		}
	}
	o.noteNewKinds(known)
	return o.CheckPatched()
}

// finish waits until the release serves, and installs its add-ons.
func (o *operator) finish(ctx context.Context) error {
	for _, action := range []func(context.Context) error{o.awaitReady, o.awaitInjector, o.awaitWebhooks} {
		if err := action(ctx); err != nil {
			return err
		}
	}
	known := len(o.Kinds)
	for _, name := range o.Settings.AddOns {
		if err := o.AddOn(ctx, name, o.addOns(), o.in.Containers != nil); err != nil {
			return fmt.Errorf("the add-on %s: %w", name, err)
		}
	}
	o.noteNewKinds(known)
	o.started.Store(true)
	return nil
}

func (o *operator) awaitReady(ctx context.Context) error {
	if err := o.await(ctx, o.name()+" to become ready", o.answers); err != nil {
		return err
	}
	return o.in.Servers.Exposed()
}

// noteNewKinds has the garbage collector restarted if there are more kinds than it knows.
// Most scenarios of the built-in processes do not rest on it, and are spared that.
func (o *operator) noteNewKinds(known int) {
	if len(o.Kinds) > known && (!o.Definition.BuiltIn || o.in.kubelet != nil || o.in.Script.NeedsCollector()) {
		o.in.staleCollector = true
	}
}
