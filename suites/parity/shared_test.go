package parity_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

// cellsAtOnce is how many cells use one cluster together. They mostly wait.
const cellsAtOnce = 8

// serve makes the cells of a plan run on one cluster, each in a namespace of its own.
func (b *sharedBackend) serve(p *plan.Plan) {
	for _, c := range p.Cells {
		var err, controlErr error
		if !c.IsControl() {
			c.Script, err = c.Source.Script(c.Variant, c.Releases(), c.Scenario)
		}
		if c.ControlCell != nil {
			c.ControlCell.Script, controlErr = c.Source.ControlScript(c.Variant, c.Releases(), c.Scenario+"-control")
		}
		if err := errors.Join(err, controlErr); err != nil {
			b.t.Fatal(err)
		}
	}
	b.Backend, b.copies = p.Backend, p.Store.Copies()
	if images, is := p.Backend.(clusters.ImageBackend); is {
		p.Backend = sharedImageBackend{b, images}
	} else {
		p.Backend = b
	}
}

// sharedBackend starts one cluster, which lives as long as the test.
type sharedBackend struct {
	clusters.Backend
	t      *testing.T
	copies *copies.Records

	once    sync.Once
	cluster clusters.Cluster
	err     error
}

type sharedImageBackend struct {
	*sharedBackend
	images clusters.ImageBackend
}

func (b sharedImageBackend) NodeImage(ctx context.Context, request clusters.ImageRequest) (clusters.NodeImage, error) {
	return b.images.NodeImage(ctx, request)
}

func (b *sharedBackend) Start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	b.once.Do(func() { b.err = b.startOnce(spec) })
	if b.err != nil {
		return nil, b.err
	}
	client, err := kube.Connect(b.cluster.Access().Kubeconfig, spec.Namespace)
	if err != nil {
		return nil, err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: spec.Namespace}}
	if _, err := client.Typed.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	return b.cluster, await.Success(ctx, await.StartLimit, "the namespace to accept pods", func(ctx context.Context) error {
		_, err := client.Typed.CoreV1().ServiceAccounts(spec.Namespace).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (b *sharedBackend) startOnce(spec clusters.Spec) error {
	ctx := context.WithoutCancel(b.t.Context())
	spec.Dir, spec.LogDir, spec.OnFailure = b.t.TempDir(), filepath.Join(b.t.ArtifactDir(), "cluster"), func(err error) { b.t.Error(err) }
	if err := os.MkdirAll(spec.LogDir, 0o755); err != nil {
		return err
	}
	cluster, err := b.start(ctx, spec)
	if err != nil {
		return err
	}
	b.t.Cleanup(func() {
		if err := cluster.Stop(ctx); err != nil {
			b.t.Error(err)
		}
	})
	if containers, is := cluster.(clusters.ContainerCluster); is {
		b.cluster = &sharedContainers{ContainerCluster: containers}
	} else {
		b.cluster = sharedSimulation{cluster, cluster.(override.Yielder)}
	}
	return nil
}

// start takes a copy where a cell would.
func (b *sharedBackend) start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	copying, can := b.Backend.(copies.Backend)
	if !can || b.copies.Off {
		return b.Backend.Start(ctx, spec)
	}
	cluster, _, err := b.copies.Start(ctx, copying, spec, copies.Wanted{
		Key: memo.KeyOf("parity", []byte(spec.NodeImage.Digest)), Programs: "parity", Report: func(phase string) { b.t.Log(phase) },
		Fill: func(context.Context, clusters.Cluster) ([]byte, error) { return nil, nil }, Current: func([]byte) bool { return true },
	})
	return cluster, err
}

type sharedSimulation struct {
	clusters.Cluster
	override.Yielder
}

func (sharedSimulation) Stop(context.Context) error { return nil }

type sharedContainers struct {
	clusters.ContainerCluster

	mu     sync.Mutex
	loaded []string
}

func (*sharedContainers) Stop(context.Context) error { return nil }

// LoadStandIns loads each image once.
func (c *sharedContainers) LoadStandIns(ctx context.Context, images ...string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	images = slices.DeleteFunc(slices.Clone(images), func(image string) bool { return slices.Contains(c.loaded, image) })
	if err := c.ContainerCluster.LoadStandIns(ctx, images...); err != nil {
		return err
	}
	c.loaded = append(c.loaded, images...)
	return nil
}
