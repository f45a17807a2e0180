package operator

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// ByHand writes down how a user would install the official releases of a script's operators.
func ByHand(commands *plain.Commands, script *scenario.Script, programs map[string]artifacts.Entry) {
	for _, axis := range inOrder(script) {
		j := &job{definition: script.Programs[axis], entry: programs[axis], settings: script.Install[axis]}
		if j.definition.Charts == nil || j.definition.Files != nil {
			commands.Comment(fmt.Sprintf("Install %s %s, from %s", axis, j.entry.Version, j.entry.Origin))
		} else {
			j.helmByHand(commands)
		}
		for _, name := range j.settings.AddOns {
			commands.Comment("Wait until the add-on " + name + " is enabled.")
		}
		for _, patch := range j.settings.Patches {
			operations, _ := json.Marshal(patch.Operations) // They were made from JSON.
			commands.Comment(fmt.Sprintf("Edit %s %s (%s): %s", patch.Kind, patch.Name, patch.StandIn, operations))
		}
		for _, variable := range j.settings.Env {
			commands.Comment(fmt.Sprintf("Give %s the variable %s=%s", axis, variable.Name, variable.Value))
		}
	}
}

func (j *job) helmByHand(commands *plain.Commands) {
	definition := j.definition
	release := j.entry.Version
	if j.entry.Source != "upstream" {
		commands.Comment(fmt.Sprintf("This run took %s %s from the source %q. If it is no official release, use your own build.", definition.Name, release, j.entry.Source))
	}
	if crds := definition.CRDs; crds.Path != "" {
		commands.Run("kubectl", "create", "--filename="+crds.Official[0]+"/"+strings.ReplaceAll(crds.Path, "{version}", release))
	}
	repository := definition.Repositories.Official[0]
	values := j.values(part{})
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
