package install

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/plain"
)

// ByHand writes down how a user would install the official release.
func (r *Release) ByHand(commands *plain.Commands) {
	axis := r.Definition.Name
	if r.Definition.Charts == nil || r.Definition.Files != nil {
		commands.Comment(fmt.Sprintf("Install %s %s, from %s", axis, r.Entry.Version, r.Entry.Origin))
	} else {
		r.helmByHand(commands)
	}
	for _, name := range r.Settings.AddOns {
		commands.Comment("Wait until the add-on " + name + " is enabled.")
	}
	for _, patch := range r.Settings.Patches {
		operations, _ := json.Marshal(patch.Operations) // They were made from JSON.
		commands.Comment(fmt.Sprintf("Edit %s %s (%s): %s", patch.Kind, patch.Name, patch.StandIn, operations))
	}
	for _, variable := range r.Settings.Env {
		commands.Comment(fmt.Sprintf("Give %s the variable %s=%s", axis, variable.Name, variable.Value))
	}
}

func (r *Release) helmByHand(commands *plain.Commands) {
	definition := r.Definition
	release := r.Entry.Version
	if r.Entry.Source != "upstream" {
		commands.Comment(fmt.Sprintf("This run took %s %s from the source %q. If it is no official release, use your own build.", definition.Name, release, r.Entry.Source))
	}
	if crds := definition.CRDs; crds.Path != "" {
		commands.Run("kubectl", "create", "--filename="+crds.Official[0]+"/"+strings.ReplaceAll(crds.Path, "{version}", release))
	}
	repository := definition.Repositories.Official[0]
	values := r.values(Part{})
	for _, chart := range definition.Charts {
		where := []string{chart, "--repo=" + repository}
		if strings.HasPrefix(repository, "oci://") {
			where = []string{repository + "/" + chart}
		}
		words := slices.Concat([]string{"helm", "install", definition.ReleaseOf(chart)}, where,
			[]string{"--version=" + release, "--namespace=" + definition.Namespace, "--create-namespace", "--wait"})
		for _, key := range slices.Sorted(maps.Keys(values)) {
			encoded, _ := json.Marshal(values[key]) // It was made from JSON.
			words = append(words, "--set-json="+key+"="+string(encoded))
		}
		commands.Run(words...)
	}
}
