// Package existing lends the user's own cluster to cells, each in a namespace that is made and removed for it.
package existing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

const (
	requestLimit = 30 * time.Second
	removalLimit = 3 * time.Minute
)

// New returns the backend for a context of a kubeconfig file, or with "" for its current one.
func New(kubeconfig, context string) clusters.Backend {
	b := &backend{}
	b.LookFor(program.BuiltIn())
	b.config, b.err = loadContext(kubeconfig, context)
	if b.err == nil {
		b.client, b.err = connect(b.config)
	}
	return b
}

// backend is the user's cluster. It reads the kubeconfig once, so that a later "kubectl config use-context" cannot turn a run to another cluster.
type backend struct {
	config *clientcmdapi.Config
	client kubernetes.Interface
	err    error
	// detectable holds the operators that the cluster may run.
	detectable []*program.Definition
}

func (*backend) Info() clusters.Info { return clusters.Info{Name: "existing", RunsContainers: true} }

func loadContext(file, name string) (*clientcmdapi.Config, error) {
	if file == "" {
		return nil, errors.New("the existing backend needs --kubeconfig; your own is never used unless you name it")
	}
	config, err := clientcmd.LoadFromFile(file)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", file, err)
	}
	if name != "" {
		config.CurrentContext = name
	}
	if config.Contexts[config.CurrentContext] == nil {
		names := slices.Collect(maps.Keys(config.Contexts))
		return nil, fmt.Errorf("%s: %w; choose one with --context", file, suggest.Unknown("context", config.CurrentContext, names))
	}
	for _, step := range []func(*clientcmdapi.Config) error{clientcmd.ResolveLocalPaths, clientcmdapi.MinifyConfig, clientcmdapi.FlattenConfig} {
		if err := step(config); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return config, nil
}

func connect(file *clientcmdapi.Config) (kubernetes.Interface, error) {
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout, config.WarningHandler = requestLimit, rest.NoWarnings{}
	return kubernetes.NewForConfig(config)
}

func (b *backend) Start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	if b.err != nil {
		return nil, b.err
	}
	c := &cluster{backend: b, spec: spec}
	for _, action := range []func(context.Context) error{c.noteOperators, c.writeKubeconfig, c.createNamespace} {
		if err := action(ctx); err != nil {
			return nil, errors.Join(err, c.Stop(context.WithoutCancel(ctx)))
		}
	}
	return c, nil
}

type cluster struct {
	*backend
	spec clusters.Spec
	// operators maps each axis of the cell to the state of its pods at the start.
	operators map[string]string
	// namespaceUID tells the namespace even if a step has taken its label off.
	namespaceUID types.UID
}

func (c *cluster) Access() clusters.Access {
	return clusters.Access{Kubeconfig: filepath.Join(c.spec.Dir, "kubeconfig")}
}

func (c *cluster) writeKubeconfig(context.Context) error {
	config := c.config.DeepCopy()
	config.Contexts[config.CurrentContext].Namespace = c.spec.Namespace
	return clientcmd.WriteToFile(*config, c.Access().Kubeconfig)
}

func (c *cluster) createNamespace(ctx context.Context) error {
	name := c.spec.Namespace
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusters.OwnerLabel: name}}}
	// A request that is abandoned could still take effect after the clean-up.
	created, err := c.client.CoreV1().Namespaces().Create(context.WithoutCancel(ctx), namespace, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	c.namespaceUID = created.UID
	return await.Success(ctx, await.StartLimit, "the namespace to accept pods", func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *cluster) Stop(ctx context.Context) error {
	if err := c.removeNamespace(ctx); err != nil {
		return err
	}
	return c.awaitVolumes(ctx)
}

// awaitVolumes waits until the volumes that the cell claimed are gone. It deletes none, since a retained one may have been there before.
func (c *cluster) awaitVolumes(ctx context.Context) error {
	var retained []error
	err := await.Success(ctx, removalLimit, "the cell's volumes to go", func(ctx context.Context) error {
		volumes, err := c.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			return nil
		}
		retained = nil
		for _, volume := range volumes.Items {
			left := fmt.Errorf("the PersistentVolume %s, which the cell claimed, is still there", volume.Name)
			switch claim := volume.Spec.ClaimRef; {
			case claim == nil || claim.Namespace != c.spec.Namespace:
			case volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain:
				retained = append(retained, left)
			default:
				err = left
			}
		}
		return err
	})
	return errors.Join(append(retained, err)...)
}

func (c *cluster) removeNamespace(ctx context.Context) error {
	namespaces, name := c.client.CoreV1().Namespaces(), c.spec.Namespace
	return await.Success(ctx, removalLimit, "the namespace "+name+" to go", func(ctx context.Context) error {
		namespace, err := namespaces.Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err) || err == nil && namespace.UID != c.namespaceUID && namespace.Labels[clusters.OwnerLabel] != name:
			return nil
		case err == nil && namespace.DeletionTimestamp == nil:
			err = namespaces.Delete(ctx, name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(namespace.UID))})
		}
		return errors.Join(err, fmt.Errorf("it is still there; see `kubectl describe namespace %s`", name))
	})
}
