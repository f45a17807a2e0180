package command

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// The fields that a kustomization may have. The others run plugins or Helm.
var (
	plainFields = strings.Fields(`apiVersion kind metadata namePrefix nameSuffix namespace commonLabels labels commonAnnotations
		images imageTags replicas vars sortOptions generatorOptions buildMetadata`)
	// listFields are lists of paths, and nestedFields have paths further down.
	listFields   = strings.Fields("resources bases components crds configurations patchesStrategicMerge")
	nestedFields = strings.Fields("patches patchesJson6902 replacements openapi configMapGenerator secretGenerator")
)

func (g gatherer) addKustomization(dir string) error {
	if g.visited[dir] {
		return nil
	}
	g.visited[dir] = true
	found := false
	for _, base := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		name := path.Join(dir, base)
		if !slices.Contains(g.Names, name) {
			continue
		}
		found = true
		if err := g.followKustomization(name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if !found {
		return fmt.Errorf("%s is no file of the scenario, and no folder of it with a kustomization.yaml", dir)
	}
	return nil
}

func (g gatherer) followKustomization(name string) error {
	content, err := g.take(name, true)
	if err != nil {
		return err
	}
	// This bounds what its aliases expand to.
	documents, err := yamlfile.Documents(name, content)
	if err != nil {
		return err
	}
	if len(documents) > 1 {
		return fmt.Errorf("it has %d documents; keep one", len(documents))
	}
	var fields map[string]any
	if err := yaml.UnmarshalStrict(content, &fields); err != nil {
		return err
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(slices.Concat(plainFields, listFields, nestedFields), field) {
			return fmt.Errorf("the field %s is not allowed, because only those that run no plugin and no Helm are; remove it", field)
		}
		for key, text := range jsontree.All[string](field, fields[field]) {
			if err := g.followField(path.Dir(name), field, key, text); err != nil {
				return fmt.Errorf("%s: %w", field, err)
			}
		}
	}
	return nil
}

// followField is given each text under a field. Kustomize reads keys in any case.
func (g gatherer) followField(dir, field, key, text string) error {
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
	}
	use := Values
	switch {
	case field == "patchesStrategicMerge" && strings.Contains(text, "\n") && isObject(text):
		return nil
	case slices.Contains(listFields, field):
	case !slices.Contains(nestedFields, field):
		return nil
	case is("files", "envs", "env") && strings.HasSuffix(field, "Generator"):
		use = Data
		if _, name, hasKey := strings.Cut(text, "="); hasKey && is("files") {
			text = name
		}
	case !is("path"):
		return nil
	}
	name, err := within(dir, text)
	if err != nil {
		return err
	}
	if slices.Contains(listFields, field) && !slices.Contains(g.Names, name) {
		use = Kustomization
	}
	return g.add(Path{name, use})
}

// isObject is true of a patch that is written in place. Kustomize takes any other text for a path.
func isObject(text string) bool {
	var object struct{ Kind string }
	return yaml.Unmarshal([]byte(text), &object) == nil && object.Kind != "" && !strings.Contains(strings.SplitN(text, "\n", 2)[0], "://")
}
