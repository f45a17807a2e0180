package command

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Source is the files from which a command's are taken.
type Source struct {
	// Names lists them all, as clean paths.
	Names []string
	// Read gives one as the tool is to see it. For YAML, fill is set.
	Read func(name string, fill bool) ([]byte, error)
}

// Gather returns the files that the command reads, which are all that its working folder may hold.
// It refuses those that would lead the tool anywhere else.
func (l Line) Gather(source Source) (map[string][]byte, error) {
	g := gatherer{Source: source, files: map[string][]byte{}, visited: map[string]bool{}}
	for _, named := range l.Paths {
		if err := g.add(named); err != nil {
			return nil, err
		}
	}
	return g.files, nil
}

type gatherer struct {
	Source
	files map[string][]byte
	// visited holds the folders of kustomizations.
	visited map[string]bool
}

// IsYAML reports whether kubectl would take a file of a folder for manifests.
func IsYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

// Holds reports whether a file is the path, or lies under it.
func (p Path) Holds(name string) bool {
	return p.Name == "." || name == p.Name || strings.HasPrefix(name, p.Name+"/")
}

func (g gatherer) add(named Path) error {
	switch named.Use {
	case Kustomization:
		return g.addKustomization(named.Name)
	case Chart:
		return g.addChart(named)
	}
	found := false
	for _, name := range g.Names {
		inFolder := named.Holds(name) && (named.Use == Data || named.Use == Manifests && IsYAML(name))
		if name != named.Name && !inFolder {
			continue
		}
		found = true
		if _, err := g.take(name, named.Use != Data); err != nil {
			return err
		}
	}
	if !found {
		return suggest.Unknown("file", named.Name, g.Names)
	}
	return nil
}

// take adds a file. It reads each only once, so that the tool gets what was checked.
func (g gatherer) take(name string, fill bool) ([]byte, error) {
	if content, taken := g.files[name]; taken {
		return content, nil
	}
	content, err := g.Read(name, fill)
	g.files[name] = content
	return content, err
}

func (g gatherer) addChart(chart Path) error {
	if !slices.Contains(g.Names, path.Join(chart.Name, "Chart.yaml")) {
		return fmt.Errorf("%s is no folder of the scenario with a Chart.yaml, and no chart is downloaded; unpack the chart into the scenario's folder", chart.Name)
	}
	for _, name := range g.Names {
		if !chart.Holds(name) {
			continue
		}
		if path.Ext(name) == ".tgz" {
			return fmt.Errorf("%s is an archive, whose files cannot be checked; unpack it where it is", name)
		}
		isTemplate := strings.Contains("/"+strings.TrimPrefix(name, chart.Name+"/"), "/templates/")
		content, err := g.take(name, IsYAML(name) && !isTemplate)
		if err != nil {
			return err
		}
		if path.Base(name) == "values.schema.json" {
			if err := checkSchema(content); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}
