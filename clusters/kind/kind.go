// Package kind runs clusters with real kubelets in containers, through the kind library, on Docker or Podman.
package kind

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// New returns the kind backend.
func New() clusters.Backend {
	b := &backend{engine: sync.OnceValues(findEngine)}
	b.standIn = sync.OnceValues(func() ([]byte, error) { return compileStandIn(b.Architecture()) })
	return b
}

type backend struct {
	engine  func() (engine, error)
	standIn func() ([]byte, error)
}

func (*backend) Info() clusters.Info { return clusters.Info{Name: "kind", RunsContainers: true} }

func (b *backend) Start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	c, err := b.newCluster(spec)
	if err != nil {
		return nil, err
	}
	return c.start(ctx, append(c.creation(), c.startControllers)...)
}

// creation is what makes a new cluster usable.
func (c *cluster) creation() []func(context.Context) error {
	return []func(context.Context) error{
		c.prepareMounts, c.create, c.connect, c.joinWorkers, c.installRelay, c.serveImages, c.startNodeServices, c.awaitUsable, c.replaceStorageClass,
	}
}

func (b *backend) newCluster(spec clusters.Spec) (*cluster, error) {
	engine, err := b.engine()
	if err != nil {
		return nil, err
	}
	return &cluster{
		spec: spec, engine: engine, standIn: b.standIn, name: newName(),
		provider: kindcluster.NewProvider(engine.option), stopCopying: func() error { return nil },
	}, nil
}

// start takes the actions in order, and leaves nothing behind if one fails.
func (c *cluster) start(ctx context.Context, actions ...func(context.Context) error) (clusters.Cluster, error) {
	for _, action := range actions {
		err := context.Cause(ctx)
		if err == nil {
			err = action(ctx)
		}
		if err != nil {
			return nil, errors.Join(err, c.Stop(context.WithoutCancel(ctx)))
		}
	}
	return c, nil
}

func newName() string { return "kuberepro-" + strings.ToLower(rand.Text()[:8]) }

type cluster struct {
	spec     clusters.Spec
	engine   engine
	standIn  func() ([]byte, error)
	name     string
	provider *kindcluster.Provider
	// nodes has the control plane first, which so keeps the range of addresses that is in a node image made here.
	nodes     []nodes.Node
	admin     kubernetes.Interface
	registry  *registry
	informers informers.SharedInformerFactory
	// addresses counts those given to load balancers.
	addresses int
	// onStop ends what the harness serves to the cluster.
	onStop      []func()
	mounts      mountFolder
	stopCopying func() error
	// usableSince is zero while the cluster starts.
	usableSince time.Time
	// original is set for a cluster that is made only to be copied.
	original bool
}

func (c *cluster) Access() clusters.Access {
	access := clusters.Access{
		Kubeconfig: filepath.Join(c.spec.Dir, "admin.kubeconfig"),
		AuditLog:   c.mounts.auditLog(),
		StandIns:   []string{"simulated load balancer addresses"},
	}
	if !c.spec.NodeImage.Official {
		access.StandIns = append(access.StandIns, "a node image made on this machine")
	}
	return access
}

func (c *cluster) prepareMounts(context.Context) error {
	if err := c.noteName(); err != nil {
		return err
	}
	mounts, err := makeMountFolder(c.name, c.spec.Dir)
	if err != nil {
		return err
	}
	c.mounts = mounts
	stop, err := keepCopying(mounts.auditLog(), filepath.Join(c.spec.LogDir, "audit.log"))
	if err != nil {
		return err
	}
	c.stopCopying = stop
	return nil
}

func (c *cluster) create(ctx context.Context) error {
	if c.spec.Nodes > 1 {
		creating, done := context.WithCancel(ctx)
		defer done()
		go c.introduceNodes(creating)
	}
	created := make(chan error, 1)
	go func() { created <- c.provision() }()
	select {
	case err := <-created:
		return withOutput(err)
	case <-ctx.Done():
	}
	// Create takes no context. It fails once its node is gone, which may not exist yet.
	for {
		_ = c.remove(context.WithoutCancel(ctx)) // Stop deletes again, and reports.
		select {
		case err := <-created:
			return cmp.Or(context.Cause(ctx), err)
		case <-time.After(time.Second):
		}
	}
}

// provision tries again when Podman's network could not be made. Clusters that start together on a new machine,
// in this run or another, all try to make it, and kind fails those that come second.
func (c *cluster) provision() error {
	options := []kindcluster.CreateOption{
		kindcluster.CreateWithV1Alpha4Config(c.config()),
		kindcluster.CreateWithKubeconfigPath(c.Access().Kubeconfig), // Otherwise it writes to the user's own.
		kindcluster.CreateWithRetain(true),
	}
	err := c.provider.Create(c.name, options...)
	if err != nil && strings.Contains(err.Error(), "failed to ensure podman network") {
		return c.provider.Create(c.name, options...)
	}
	return err
}

// withOutput adds what a failed command printed, which kind leaves out of its message.
func withOutput(err error) error {
	if failed := kindexec.RunErrorForError(err); failed != nil {
		return fmt.Errorf("%w\n%s", err, process.LastLines(string(failed.Output)))
	}
	return err
}

func (c *cluster) connect(context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", c.Access().Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	if c.admin, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	c.nodes, err = c.provider.ListNodes(c.name)
	slices.SortFunc(c.nodes, func(a, b nodes.Node) int { return cmp.Compare(a.String(), b.String()) })
	return withOutput(err)
}

// startNodeServices starts what a node image made here runs outside pods, now that the API server answers.
// kube-proxy has been waiting for that with ever longer pauses.
func (c *cluster) startNodeServices(ctx context.Context) (err error) {
	if c.spec.NodeImage.Official {
		return nil
	}
	for _, node := range c.nodes {
		err = errors.Join(err, withOutput(node.CommandContext(ctx, "systemctl", "restart", "kube-proxy", "coredns").Run()))
	}
	return err
}

// awaitUsable replaces kind's own wait, which reports success when it times out.
func (c *cluster) awaitUsable(ctx context.Context) error {
	err := await.Success(ctx, await.StartLimit, "the cluster to accept pods", c.Check)
	c.usableSince = time.Now()
	return err
}

func (c *cluster) Stop(ctx context.Context) error {
	for _, stop := range c.onStop {
		stop()
	}
	if c.admin != nil {
		c.savePodLogs(ctx)
	}
	return errors.Join(c.remove(ctx), c.stopCopying(), c.mounts.remove())
}

func (c *cluster) remove(ctx context.Context) error {
	// Podman would wait ten seconds for a shutdown that nobody needs. A node may not exist.
	all, _ := c.provider.ListNodes(c.name)
	for _, node := range all {
		_, _ = c.engine.run(ctx, "kill", node.String())
	}
	err := withOutput(c.provider.Delete(c.name, c.Access().Kubeconfig))
	_, _ = c.engine.run(ctx, "volume", "rm", "--force", c.dataVolume()) // Only a cluster from a copy has it.
	return err
}
