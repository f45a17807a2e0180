package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

const (
	// With instant readiness an operator races the node, and loops that are real on a cluster stop by themselves.
	defaultPodStartDelay = 2 * time.Second
	maxNodes             = 100
)

var validGate = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

// Cluster is what a script asks of any backend that makes clusters.
type Cluster struct {
	// Nodes is zero for the backend's default of one.
	Nodes        int
	FeatureGates map[string]bool
}

// Check refuses what no backend could start.
func (c Cluster) Check() error {
	if c.Nodes < 0 || c.Nodes > maxNodes {
		return fmt.Errorf("nodes is %d; give 1 to %d", c.Nodes, maxNodes)
	}
	for gate := range c.FeatureGates {
		if !validGate.MatchString(gate) {
			return fmt.Errorf("%q is not the name of a feature gate; write it like SidecarContainers", gate)
		}
	}
	return nil
}

// Under fills in from defaults what the cluster does not say. A scenario's own gates may be its trigger, so they win.
func (c Cluster) Under(defaults Cluster) Cluster {
	merged := Cluster{Nodes: max(c.Nodes, defaults.Nodes)}
	for _, gates := range []map[string]bool{defaults.FeatureGates, c.FeatureGates} {
		for gate, on := range gates {
			if merged.FeatureGates == nil {
				merged.FeatureGates = map[string]bool{}
			}
			merged.FeatureGates[gate] = on
		}
	}
	return merged
}

func (b *builder) buildCluster() error {
	for _, lined := range []clusterAtLine{b.format.Cluster, b.of.format.Cluster} {
		layer := Cluster{Nodes: lined.Value.Nodes, FeatureGates: map[string]bool{}}
		for _, gate := range lined.Value.FeatureGates {
			layer.FeatureGates[gate.Key.Value] = gate.Value
		}
		if err := layer.Check(); err != nil {
			return b.atLine(lined.Line).Errorf("%w", err)
		}
		b.made.Cluster.Nodes = cmp.Or(layer.Nodes, b.made.Cluster.Nodes)
		b.made.Cluster = layer.Under(b.made.Cluster)
	}
	return nil
}

func (b *builder) buildSimulation() (err error) {
	own, common := b.of.format.Simulate, b.format.Simulate
	b.made.Simulation.PodStartDelay, err = b.duration(cmp.Or(own.PodStartDelay, common.PodStartDelay), defaultPodStartDelay)
	if err != nil {
		return err
	}
	if b.made.Assumptions, err = slices.Concat(common.Assume, own.Assume).Read(b.atLine(0).File); err != nil {
		return err
	}
	for _, axis := range slices.Sorted(maps.Keys(b.made.Install)) {
		if len(b.made.Install[axis].AddOns) > 0 {
			b.made.Assumptions = append(b.made.Assumptions, b.Programs[axis].AddOns.Assumptions...)
		}
	}
	b.made.Simulation.Stages = addOnStages(b.Programs, b.made.Install)
	for _, name := range slices.Concat(common.Stages, own.Stages) {
		stages, err := b.manifests(name)
		if err != nil {
			return err
		}
		for _, stage := range stages {
			if stage.Object.GetKind() != "Stage" {
				return stage.Place.Errorf("kind is %q; a file under stages holds only kwok Stage objects", stage.Object.GetKind())
			}
			encoded, err := json.Marshal(stage.Object)
			if err != nil {
				return stage.Place.Errorf("%w", err)
			}
			b.made.Simulation.Stages = append(b.made.Simulation.Stages, encoded)
		}
	}
	return nil
}

// addOnStages returns the stages that the definitions give for the add-ons which are installed.
func addOnStages(programs program.Catalog, installs map[string]Install) (stages [][]byte) {
	for _, axis := range slices.Sorted(maps.Keys(installs)) {
		for _, addOn := range installs[axis].AddOns {
			stages = append(stages, programs[axis].AddOns.Stages[addOn]...)
		}
	}
	return stages
}

// OwnStages returns the stages that the scenario itself brings, without those of its add-ons.
func (s *Script) OwnStages() [][]byte {
	return s.Simulation.Stages[len(addOnStages(s.Programs, s.Install)):]
}

// StageNames names the stages of the scenario and of its add-ons as stand-ins.
func (s *Script) StageNames() []string {
	var names []string
	for _, encoded := range s.Simulation.Stages {
		var stage struct{ Metadata struct{ Name string } }
		if json.Unmarshal(encoded, &stage) == nil {
			names = append(names, "the simulated stage "+stage.Metadata.Name)
		}
	}
	return names
}
