package plan

import (
	"errors"
	"slices"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/clusters/existing"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Auto is the name of the default, with which a cell starts on the first backend that this machine supports.
// If it needs a real node, it moves to kind.
const Auto = "auto"

// Backends lists every backend.
func (s Selection) Backends() []clusters.Backend {
	return []clusters.Backend{embedded.New(), kind.New(), existing.New(s.Kubeconfig, s.Context)}
}

func (s Selection) isAuto() bool { return s.Backend == "" || s.Backend == Auto }

func (s Selection) chooseBackend() (clusters.Backend, error) {
	all := s.Backends()
	at := slices.IndexFunc(all, func(backend clusters.Backend) bool {
		info := backend.Info()
		return s.Backend == info.Name || s.isAuto() && info.Unsupported == "" && IsExisting(backend) == (s.Kubeconfig != "")
	})
	if at < 0 {
		names := []string{Auto}
		for _, backend := range all {
			names = append(names, backend.Info().Name)
		}
		return nil, suggest.Unknown("backend", s.Backend, names)
	}
	isExisting := IsExisting(all[at])
	switch {
	case !isExisting && s.Kubeconfig+s.Context+s.StandInImage != "":
		return nil, errors.New("--kubeconfig, --context and --stand-in-image are for the existing backend; give --kubeconfig and no other --backend")
	case isExisting && s.Nodes+len(s.FeatureGates) > 0:
		return nil, errors.New("the existing backend takes the cluster as it is; drop --nodes and --feature-gate")
	}
	return all[at], nil
}

// IsExisting reports whether a backend lends the user's own cluster.
func IsExisting(backend clusters.Backend) bool {
	_, is := backend.(clusters.InstalledBackend)
	return is
}
