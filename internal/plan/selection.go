package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Selection chooses cells. The zero value is every built-in scenario on the default profile.
type Selection struct {
	// Scenarios are names of built-in scenarios, or folders.
	Scenarios []string
	// All takes every built-in scenario that applies to the programs which With, Build, Profile or the cluster give.
	All bool
	// Variants keeps only these variants.
	Variants []string
	// Profile is a built-in profile or a file.
	Profile string
	// With replaces axes of the profile, each as "AXIS=V1,V2".
	With    []string
	Backend string
	// Repeat is the number of attempts at each cell. Zero means one.
	Repeat int
	// Shard is "I/N": the I-th of N parts, counting from 1.
	Shard string
	// Durations is a folder of earlier results, by whose times the shards are balanced. Every shard must get the same.
	Durations string
	// Pairwise covers every pair of versions, and not every combination.
	Pairwise bool
	// Unsupported also runs programs on a Kubernetes that they do not support.
	Unsupported bool
	// Conform takes the scenarios as requirements, which are all expected to be met. Groups narrows it.
	Conform bool
	Groups  []string
	// Nodes and FeatureGates apply to every cluster, where the scenario does not say otherwise.
	Nodes        int
	FeatureGates map[string]bool
	// Kubeconfig chooses the existing backend, and Context a context other than its current one.
	Kubeconfig, Context string
	// StandInImage takes the place of the images under example.invalid on the existing backend.
	StandInImage string
	// Build adds versions that are built from checkouts, each as "AXIS=PATH".
	Build []string
}

func (s Selection) cluster() scenario.Cluster {
	return scenario.Cluster{Nodes: s.Nodes, FeatureGates: s.FeatureGates}
}

func (s Selection) includes(variant string) bool {
	return len(s.Variants) == 0 || slices.Contains(s.Variants, variant)
}

// check refuses flags that are out of range, and a variant that none of the scenarios has.
func (s Selection) check(loaded []*scenario.Scenario) error {
	if s.Repeat < 0 {
		return fmt.Errorf("--repeat is %d; give 1 or more", s.Repeat)
	}
	if s.All && len(s.Scenarios) > 0 {
		return errors.New("--all takes every built-in scenario that applies; drop it, or the names of scenarios")
	}
	var known []string
	for _, one := range loaded {
		known = append(known, one.Variants()...)
	}
	for _, name := range s.Variants {
		if !slices.Contains(known, name) {
			return fmt.Errorf("--variant: %w", suggest.Unknown("variant", name, known))
		}
	}
	_, _, err := ParseShard(s.Shard)
	return cmp.Or(err, s.cluster().Check())
}
