package harness

import (
	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/suggest"
)

// backends lists every backend, the default first.
func backends() []clusters.Backend { return []clusters.Backend{embedded.New(), kind.New()} }

func chooseBackend(name string) (clusters.Backend, error) {
	var names []string
	for _, backend := range backends() {
		if name == "" || name == backend.Info().Name {
			return backend, nil
		}
		names = append(names, backend.Info().Name)
	}
	return nil, suggest.Unknown("backend", name, names)
}
