package plan

import (
	"os"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// Environment is where cells get their clusters and their programs.
type Environment struct {
	Backend clusters.Backend
	Store   *artifacts.Store
	// Kind is set if cells that need a real node may move there.
	Kind clusters.Backend
	// Confined is set for someone else's input that the user has not consented to.
	Confined bool
}

// OpenEnvironment chooses the selection's backend. It touches no cluster and no file of the cache.
func OpenEnvironment(selection Selection) (Environment, error) {
	backend, err := selection.chooseBackend()
	if err != nil {
		return Environment{}, err
	}
	store, err := artifacts.Open(os.Getenv)
	environment := Environment{Backend: backend, Store: store}
	if selection.isAuto() && !backend.Info().RunsContainers && !IsExisting(backend) {
		environment.Kind = kind.New()
	}
	return environment, err
}

// BackendFlag is the value of --backend that gives the same environment.
func (e Environment) BackendFlag() string {
	if e.Kind != nil {
		return Auto
	}
	return e.Backend.Info().Name
}

// Existing reports whether cells run on the user's own cluster.
func (e Environment) Existing() bool { return IsExisting(e.Backend) }

// StoreFor returns the store for the place where a program runs, which on macOS is not this machine.
func (e Environment) StoreFor(definition *program.Definition) *artifacts.Store {
	store := e.Store.For(definition)
	if engine, is := e.Backend.(clusters.EngineBackend); is && !definition.RunsOnHost() {
		return store.ForLinux(engine.Architecture())
	}
	return store
}
