package plan

import (
	"cmp"
	"errors"
	"os"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/clusters/existing"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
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
	if cmp.Or(selection.Backend, Auto) == Auto && environment.Simulated() {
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

// Simulated reports whether cells run on simulated nodes.
func (e Environment) Simulated() bool { return !e.Backend.Info().RunsContainers && !e.Existing() }

// StoreFor returns the store for the place where a program runs, which on macOS is not this machine.
func (e Environment) StoreFor(definition *program.Definition) *artifacts.Store {
	store := e.Store.For(definition)
	if engine, is := e.Backend.(clusters.EngineBackend); is && !definition.RunsOnHost() {
		return store.ForLinux(engine.Architecture())
	}
	return store
}

// Auto is the name of the default, with which a cell starts on the first backend that this machine supports.
// If it needs a real node, it moves to kind.
const Auto = "auto"

// Backends lists every backend.
func (s Selection) Backends() []clusters.Backend {
	return []clusters.Backend{embedded.New(), kind.New(), existing.New(s.Kubeconfig, s.Context)}
}

// chooseBackend returns the named backend, or for Auto the first that works on this machine.
func (s Selection) chooseBackend() (clusters.Backend, error) {
	names := []string{Auto}
	for _, backend := range s.Backends() {
		info, isExisting := backend.Info(), IsExisting(backend)
		isDefault := cmp.Or(s.Backend, Auto) == Auto && info.Unsupported == "" && isExisting == (s.Kubeconfig != "")
		switch {
		case s.Backend != info.Name && !isDefault:
			names = append(names, info.Name)
		case !isExisting && s.Kubeconfig+s.Context+s.StandInImage != "":
			return nil, errors.New("--kubeconfig, --context and --stand-in-image are for the existing backend; give --kubeconfig and no other --backend")
		case isExisting && s.Nodes+len(s.FeatureGates) > 0:
			return nil, errors.New("the existing backend takes the cluster as it is; drop --nodes and --feature-gate")
		default:
			return backend, nil
		}
	}
	return nil, suggest.Unknown("backend", s.Backend, names)
}

// IsExisting reports whether a backend uses the user's own cluster.
func IsExisting(backend clusters.Backend) bool {
	_, is := backend.(clusters.InstalledBackend)
	return is
}
