// Package e2eprovider offers clusters to sigs.k8s.io/e2e-framework: a bare embedded one, or the one that a scenario leaves.
package e2eprovider

import (
	"context"
	"errors"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// cluster is a running cluster of either kind.
type cluster struct {
	kubeconfig string
	// logs is the folder that ExportLogs copies.
	logs        string
	check, stop func(context.Context) error
}

type provider struct {
	// start starts a cluster with its files in dir. An empty version of Kubernetes means the default.
	start   func(ctx context.Context, version, dir string) (cluster, error)
	version string
	folder  scratch.Folder
	// cluster is zero while there is none.
	cluster cluster
	config  *rest.Config
}

func (p *provider) WithName(string) support.E2EClusterProvider   { return p }
func (p *provider) WithPath(string) support.E2EClusterProvider   { return p }
func (p *provider) SetDefaults() support.E2EClusterProvider      { return p }
func (p *provider) KubernetesRestConfig() *rest.Config           { return p.config }
func (p *provider) GetKubeconfig() string                        { return p.cluster.kubeconfig }
func (p *provider) GenerateKubeconfig(...string) (string, error) { return p.cluster.kubeconfig, nil }

func (p *provider) WithVersion(version string) support.E2EClusterProvider {
	p.version = version
	return p
}

func (p *provider) WithOpts(options ...support.ClusterOpts) support.E2EClusterProvider {
	for _, option := range options {
		option(p)
	}
	return p
}

func (p *provider) GetKubectlContext() string {
	file, err := clientcmd.LoadFromFile(p.cluster.kubeconfig)
	if err != nil {
		return ""
	}
	return file.CurrentContext
}

func (p *provider) Create(ctx context.Context, args ...string) (kubeconfig string, err error) {
	if len(args) > 0 {
		return "", errors.New("kuberepro's clusters take no arguments")
	} else if p.cluster.kubeconfig != "" {
		return p.cluster.kubeconfig, nil
	}
	if p.folder, err = scratch.New(); err != nil {
		return "", err
	}
	if p.cluster, err = p.start(ctx, p.version, p.folder.Path); err != nil {
		return "", errors.Join(err, p.folder.Remove())
	}
	p.config, err = clientcmd.BuildConfigFromFlags("", p.cluster.kubeconfig)
	return p.cluster.kubeconfig, err
}

func (p *provider) CreateWithConfig(context.Context, string) (string, error) {
	return "", errors.New("kuberepro's clusters take no configuration file")
}

func (p *provider) WaitForControlPlane(ctx context.Context, _ klient.Client) error {
	if p.cluster.check == nil {
		return nil
	}
	return p.cluster.check(ctx)
}

func (p *provider) ExportLogs(_ context.Context, dir string) error {
	if p.cluster.kubeconfig == "" {
		return errors.New("there is no cluster")
	}
	return os.CopyFS(dir, os.DirFS(p.cluster.logs))
}

func (p *provider) Destroy(ctx context.Context) error {
	if p.cluster.kubeconfig == "" {
		return nil
	}
	defer func() { p.cluster = cluster{} }()
	return errors.Join(p.cluster.stop(ctx), p.folder.Remove())
}
