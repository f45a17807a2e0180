// Package operator puts real operators on a cluster, from their own charts or manifests, as their definitions say.
package operator

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/certmanager"
	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// Simulated is a cluster whose nodes run nothing, so that operators run beside it.
type Simulated interface {
	// Route gives it a way to the addresses of Services and pods.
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
	Client     *kube.Client
	Kubeconfig string
	Script     *scenario.Script
	// Programs holds the release of each that is to run now.
	Programs map[string]artifacts.Entry
	// Containers is set where the nodes run pods. Otherwise Simulated is, and operators run in sandboxes, or as processes in Servers.
	Containers clusters.ContainerCluster
	Simulated  Simulated
	Servers    *process.Group
	CRDs       *CRDCache
	// Restorer may be nil. APIServer is equal where API servers would treat a CRD alike.
	Restorer  CRDRestorer
	APIServer string
	// Dir is a private folder.
	Dir string
	// StartLimit is how long an operator may take to become ready.
	StartLimit time.Duration
	// StandIn is told what differs from a user's installation.
	// It must be safe for concurrent use.
	StandIn func(name string)
	// OnCrash is told, from any goroutine, when an operator's pod has crashed in a way that the scenario does not allow.
	OnCrash func(error)

	// jobs maps each axis to its latest installation.
	jobs map[string]*job
	// kubelet and certManager are nil until an operator needs them.
	kubelet     *kubelet.Kubelet
	certManager *certmanager.Manager
	routes      routes
	proxies     map[string]*fault.Proxy
	// kinds holds the CRDs that have been created, and unlearnt is set while the garbage collector may not know them all.
	kinds    map[string]bool
	unlearnt bool
	// released maps each Helm release to the objects that an upgrade removes if the chart no longer has them.
	released map[string][]kube.Ref
}

// job is the installation of one release of one operator.
type job struct {
	*Installation
	workload
	others     []*workload
	definition *program.Definition
	entry      artifacts.Entry
	settings   scenario.Install
	// patched marks the scenario's patches that have found their object.
	patched map[int]bool
	upgrade bool
	// ready asks the operator, and crashed is set once it has ended in the way that the scenario allows.
	ready   func(context.Context) error
	crashed atomic.Bool
	// started is set once it has been ready.
	started atomic.Bool
	// converted names its CRDs that have a conversion webhook.
	converted []string
	// cleanUp ends what its process needed.
	cleanUp func()
}

// inOrder lists a script's operators. A webhook must be in place before another operator can make a pod.
func inOrder(script *scenario.Script) []string {
	rank := func(axis string) int {
		definition := script.Programs[axis]
		return slices.Index([]bool{definition.Webhook != "", definition.BuiltIn, true}, true)
	}
	axes := script.Programs.Among(script.Axes, program.Operator)
	slices.SortStableFunc(axes, func(a, b string) int { return rank(a) - rank(b) })
	return axes
}

// Install installs the script's operators, and waits until they are ready.
func (in *Installation) Install(ctx context.Context, report func(string)) error {
	in.jobs = map[string]*job{}
	in.kinds = map[string]bool{}
	in.proxies = map[string]*fault.Proxy{}
	if in.Simulated != nil {
		in.Simulated.Route(in.dial)
	}
	for _, axis := range inOrder(in.Script) {
		report("installing " + axis)
		if err := in.newJob(axis).install(ctx); err != nil {
			return fmt.Errorf("installing %s: %w", axis, err)
		}
	}
	return in.learnKinds(ctx)
}

func (in *Installation) learnKinds(ctx context.Context) error {
	if !in.unlearnt || in.Simulated == nil {
		return nil
	}
	in.unlearnt = false
	return in.Simulated.LearnKinds(ctx)
}

// Stop ends everything that runs beside the cluster.
func (in *Installation) Stop() error {
	if in.kubelet != nil {
		in.kubelet.Stop()
	}
	if in.certManager != nil {
		in.certManager.Stop()
	}
	for _, j := range in.jobs {
		j.cleanUp()
	}
	err := in.Servers.Stop()
	for _, proxy := range in.proxies {
		err = errors.Join(err, proxy.Close())
	}
	return err
}

// Upgrade moves a running operator to the release that Programs now holds.
func (in *Installation) Upgrade(ctx context.Context, axis string) error {
	if in.jobs[axis].crashed.Load() {
		in.StandIn(axis + " had crashed before its upgrade")
	} else if err := in.Check(ctx); err != nil {
		return err
	}
	if err := in.Servers.StopOne(in.jobs[axis].name); err != nil {
		return err
	}
	in.jobs[axis].cleanUp()
	awaitLeader := in.jobs[axis].noteLeases(ctx)
	if err := in.newJob(axis).install(ctx); err != nil {
		return err
	}
	awaitLeader()
	return in.learnKinds(ctx)
}

func (in *Installation) newJob(axis string) *job {
	definition := in.Script.Programs[axis]
	in.jobs[axis] = &job{
		Installation: in, definition: definition, entry: in.Programs[axis], settings: in.Script.Install[axis],
		workload: workload{
			name: definition.Release, namespace: definition.Namespace, deployment: definition.Deployment, container: definition.Container,
			executable: cmp.Or(definition.Executables...),
		},
		patched: map[int]bool{}, upgrade: in.jobs[axis] != nil, cleanUp: func() {},
	}
	for _, further := range definition.Deployments {
		in.jobs[axis].addWorkload(further)
	}
	return in.jobs[axis]
}

func (j *job) install(ctx context.Context) error {
	for _, name := range j.definition.StandIns {
		j.StandIn(name)
	}
	start := j.startBeside
	if j.Containers != nil {
		start = j.startPod
	}
	for _, action := range []func(context.Context) error{j.provideDeclared, j.createSeparateCRDs, start, j.awaitWebhook, j.awaitCalls, j.installAddOns} {
		if err := action(ctx); err != nil {
			return err
		}
	}
	j.started.Store(true)
	for i, patch := range j.settings.Patches {
		if !j.patched[i] {
			return fmt.Errorf("the scenario patches %s %s, which %s does not install", patch.Kind, patch.Name, j.entry.Name)
		}
	}
	return nil
}
