package e2eprovider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// New returns a provider of the embedded cluster, in which no container runs. WithVersion takes a release or a series of Kubernetes;
// without it the version is that of the profile packages. Programs come from the same sources and cache as in any run.
// Destroy also fails if a part of the cluster died during the tests.
func New() support.E2EClusterProvider { return &provider{start: startEmbedded} }

func startEmbedded(ctx context.Context, kubernetes, dir string) (cluster, error) {
	spec, err := obtain(ctx, kubernetes)
	if err != nil {
		return cluster{}, err
	}
	var died atomic.Pointer[error]
	spec.Dir, spec.LogDir = dir, filepath.Join(dir, "logs")
	spec.OnFailure = func(err error) { died.CompareAndSwap(nil, &err) }
	if err := os.Mkdir(spec.LogDir, 0o700); err != nil {
		return cluster{}, err
	}
	running, err := embedded.New().Start(context.WithoutCancel(ctx), spec)
	if err != nil {
		return cluster{}, err
	}
	stop := func(ctx context.Context) error { return errors.Join(running.Stop(ctx), ptr.Deref(died.Load(), nil)) }
	return cluster{kubeconfig: running.Access().Kubeconfig, logs: spec.LogDir, check: running.Check, stop: stop}, nil
}

// obtain gets the programs of the embedded cluster.
func obtain(ctx context.Context, kubernetes string) (clusters.Spec, error) {
	spec, info := clusters.Spec{Versions: map[string]string{}, Binaries: map[string]string{}}, embedded.New().Info()
	if info.Unsupported != "" {
		return spec, errors.New(info.Unsupported)
	}
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return spec, err
	}
	packages, err := profile.Load(profile.Packages, func(string) error { return nil })
	if err != nil {
		return spec, err
	}
	kubernetes = cmp.Or(kubernetes, packages.Versions[program.Kubernetes][0].Label())
	programs := embedded.New().(interface {
		ProgramsFor(kubernetes string) map[string][]string
	}).ProgramsFor(kubernetes)
	programs[program.Kubernetes] = []string{kubernetes}
	for name, acceptable := range programs {
		entry, err := first(ctx, store, name, acceptable)
		if err != nil {
			return spec, err
		}
		spec.Versions[name] = entry.Version
		maps.Copy(spec.Binaries, entry.Binaries())
	}
	return spec, nil
}
