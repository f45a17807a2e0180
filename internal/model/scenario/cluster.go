package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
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
	if len(defaults.FeatureGates)+len(c.FeatureGates) > 0 {
		merged.FeatureGates = maps.Collect(maps.All(defaults.FeatureGates))
		maps.Copy(merged.FeatureGates, c.FeatureGates)
	}
	return merged
}

func (b *Builder) buildCluster() {
	for _, lined := range []clusterAtLine{b.format.Cluster, b.of.format.Cluster} {
		layer := Cluster{Nodes: lined.Value.Nodes, FeatureGates: map[string]bool{}}
		for _, gate := range lined.Value.FeatureGates {
			layer.FeatureGates[gate.Key.Value] = gate.Value
		}
		b.failAt(b.atLine(lined.Line), layer.Check())
		b.made.Cluster.Nodes = cmp.Or(layer.Nodes, b.made.Cluster.Nodes)
		b.made.Cluster = layer.Under(b.made.Cluster)
	}
}

func (b *Builder) buildSimulation() {
	own, common, simulation := b.of.format.Simulate, b.format.Simulate, &b.made.Simulation
	simulation.PodStartDelay = b.duration(cmp.Or(own.PodStartDelay, common.PodStartDelay), defaultPodStartDelay)
	stated, err := slices.Concat(common.Assume, own.Assume).Read(b.file())
	b.fail(err)
	b.made.Assumptions = stated
	for _, axis := range slices.Sorted(maps.Keys(b.made.Install)) {
		for i, addOn := range b.made.Install[axis].AddOns {
			if i == 0 {
				b.made.Assumptions = append(b.made.Assumptions, b.Programs[axis].AddOns.Assumptions...)
			}
			simulation.Stages = append(simulation.Stages, b.Programs[axis].AddOns.Stages[addOn]...)
		}
	}
	b.made.addOnStages = len(simulation.Stages)
	for _, name := range slices.Concat(common.Stages, own.Stages) {
		for _, stage := range b.Manifests(name) {
			if stage.Object.GetKind() != "Stage" {
				b.failf(stage.Place, "kind is %q; a file under stages holds only kwok Stage objects", stage.Object.GetKind())
			}
			encoded, _ := json.Marshal(stage.Object) // It was made from JSON.
			simulation.Stages = append(simulation.Stages, encoded)
		}
	}
}

// OwnStages returns the stages that the scenario itself brings, without those of its add-ons.
func (s *Script) OwnStages() [][]byte { return s.Simulation.Stages[s.addOnStages:] }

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
