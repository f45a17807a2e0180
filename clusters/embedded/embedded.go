// Package embedded runs a real Kubernetes control plane as child processes on loopback,
// with a simulated node. It needs no container engine and no root.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// New returns the embedded backend.
func New() clusters.Backend { return backend{} }

const (
	// oldEtcd is the newest that conda-forge has, for a machine with no other source.
	oldEtcd = "3.4.16"
	// streamingEtcd has RangeStream, through which Kubernetes lists from the release streamingSince on.
	streamingEtcd, streamingSince = "3.7.5", "1.37"
)

type backend struct {
	// cache is nil if every cluster starts from nothing.
	cache      *memo.Cache
	kubernetes string
}

func (backend) Info() clusters.Info {
	info := clusters.Info{
		Name:     "embedded",
		Programs: map[string][]string{"etcd": {"3.6.17", oldEtcd}},
	}
	if runtime.GOOS != "linux" {
		info.Unsupported = "the embedded backend needs Linux, the only system for which Kubernetes publishes its servers"
	}
	return info
}

// ProgramsFor puts the etcd that a release of Kubernetes was made for before those of Info.
func (b backend) ProgramsFor(kubernetes string) map[string][]string {
	programs := b.Info().Programs
	if isAtLeast(kubernetes, streamingSince) {
		programs["etcd"] = slices.Insert(programs["etcd"], 0, streamingEtcd)
	}
	return programs
}

func (b backend) Start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	if report := spec.OnFailure; isBefore(spec.Versions["kubernetes"], "1.20") {
		spec.OnFailure = func(err error) {
			report(fmt.Errorf("%w\nThe embedded backend supports Kubernetes 1.20 and later; choose one of those, or use --backend kind", err))
		}
	}
	c := &cluster{
		backend: b, spec: spec, servers: process.NewGroup(spec.LogDir, spec.OnFailure), standIns: []string{"simulated nodes"},
		stopNode: func() {}, stopLaunch: func() {},
	}
	if etcd := spec.Versions["etcd"]; b.ProgramsFor(spec.Versions["kubernetes"])["etcd"][0] == streamingEtcd && isBefore(etcd, "3.7") {
		c.standIns = append(c.standIns, "lists without RangeStream, for etcd "+etcd)
	}
	for _, action := range []func(context.Context) error{
		c.writeCredentials,
		c.startEtcd,
		c.restorePrepared,
		c.startEgress,
		c.startAPIServer,
		c.launchControllers,
		c.startNode,
		c.awaitUsable,
		c.keepPrepared,
	} {
		if err := action(ctx); err != nil {
			return nil, errors.Join(err, c.Stop(ctx))
		}
	}
	return c, nil
}

type cluster struct {
	backend
	// prepared is set if etcd was filled before the API server started.
	prepared bool
	// launched is closed once the controller manager has been started, and stopLaunch gives that up.
	launched   chan struct{}
	stopLaunch func()

	spec      clusters.Spec
	servers   *process.Group
	addresses addresses
	admin     kubernetes.Interface
	stopNode  func()
	standIns  []string
	overrides overrides
	pods      podController
	crashes   crashes
	egress    http.Server
	route     atomic.Pointer[dialer]
	// addressCount is how many nodes and pods have been given an address.
	addressCount atomic.Uint32
}

func (c *cluster) Access() clusters.Access {
	return clusters.Access{
		Kubeconfig: c.kubeconfig(administrator),
		AuditLog:   filepath.Join(c.spec.LogDir, "audit.log"),
		StandIns:   c.standIns,
	}
}

func (c *cluster) Check(ctx context.Context) error {
	if err := errors.Join(c.awaitLaunch(ctx), c.Recover(ctx), c.servers.Frozen()); err != nil {
		return err
	}
	if err := c.apiServerReady(ctx); err != nil {
		return fmt.Errorf("the API server is not ready: %w", err)
	}
	return c.nodeSchedulable(ctx)
}

func (c *cluster) Stop(context.Context) error {
	c.stopLaunch()
	c.stopNode()
	c.crashes.stop()
	return errors.Join(c.servers.Stop(), c.egress.Close())
}

func (c *cluster) apiServerReady(ctx context.Context) error {
	return c.admin.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// apiServerServes is apiServerReady, without two hooks that sleep for a second, if etcd already has what they create.
func (c *cluster) apiServerServes(ctx context.Context) error {
	request := c.admin.Discovery().RESTClient().Get().AbsPath("/readyz")
	if c.prepared {
		request.Param("exclude", "poststarthook/rbac/bootstrap-roles").Param("exclude", "poststarthook/scheduling/bootstrap-system-priority-classes")
	}
	return request.Do(ctx).Error()
}

func (c *cluster) awaitUsable(ctx context.Context) error {
	if !c.prepared {
		if err := c.AwaitControllers(ctx); err != nil {
			return err
		}
	}
	return await.Success(ctx, await.StartLimit, "the cluster to accept pods", func(ctx context.Context) error {
		// Admission refuses every pod until there is this account.
		if _, err := c.admin.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
			return err
		}
		return cmp.Or(c.untaintReadyNodes(ctx), c.nodeSchedulable(ctx))
	})
}

func (c *cluster) path(name string) string { return filepath.Join(c.spec.Dir, name) }

// isBefore and isAtLeast compare a release with a series such as 1.24. Both are false for a build whose version cannot be read.
func isBefore(text, series string) bool {
	release, err := version.Parse(text)
	return err == nil && version.Compare(release, version.MustParse(series+".0-0")) < 0
}

func isAtLeast(text, series string) bool {
	_, err := version.Parse(text)
	return err == nil && !isBefore(text, series)
}
