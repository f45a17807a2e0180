package program

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/programs"
)

// Catalog maps names to definitions.
type Catalog map[string]*Definition

// BuiltIn returns the definitions that come with kuberepro. The caller must not change the map.
func BuiltIn() Catalog { return builtIn() }

var builtIn = sync.OnceValue(func() Catalog {
	catalog := Catalog{}
	names, _ := fs.Glob(programs.Files(), "*.yaml") // The pattern is valid.
	for _, name := range names {
		content, _ := fs.ReadFile(programs.Files(), name) // It has just been listed.
		definition, err := parse(reader{file: name, builtIn: true}, content)
		if err != nil {
			panic(err) // A test reads them all.
		}
		catalog = catalog.With(definition)
	}
	return catalog
})

// With returns a catalog that also holds a definition, and its add-ons.
func (c Catalog) With(definition *Definition) Catalog {
	more := Catalog{}
	maps.Copy(more, c)
	more[definition.Name] = definition
	if definition.AddOns != nil {
		more[definition.AddOns.Name] = definition.AddOns
	}
	return more
}

// Names lists every program.
func (c Catalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Axes lists the programs whose version a user chooses.
func (c Catalog) Axes() []string {
	return slices.DeleteFunc(c.Names(), func(name string) bool { return !c[name].IsAxis() })
}

// Plays reports whether a program is known, and has this role.
func (c Catalog) Plays(name string, role Role) bool { return c[name] != nil && c[name].Role == role }

// Place returns the axis that a scenario needs in order to run a program: the one that it replaces, or its own.
func (c Catalog) Place(name string) string {
	if definition := c[name]; definition != nil && definition.Replaces != "" {
		return definition.Replaces
	}
	return name
}

// Alternatives lists the programs that fill the same place as one, with the place's own first.
func (c Catalog) Alternatives(name string) []string {
	place := c.Place(name)
	others := slices.DeleteFunc(c.Names(), func(other string) bool { return c[other].Replaces != place })
	return append([]string{place}, others...)
}

// support is a row of a project's table of the Kubernetes versions that it vouches for.
type support struct{ releases, kubernetes version.Set }

// Unsupported says which program does not support the chosen Kubernetes, or returns "". A release with no row is never refused.
func (c Catalog) Unsupported(versions map[string]version.Version) string {
	kubernetes, chosen := versions[Kubernetes]
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if !chosen || c[name] == nil {
			continue
		}
		for _, row := range c[name].supports {
			if row.releases.Contains(versions[name]) && !row.kubernetes.Contains(kubernetes) {
				return fmt.Sprintf("%s %s supports kubernetes %s, and this is %s", name, versions[name], row.kubernetes, kubernetes)
			}
		}
	}
	return ""
}

// Among lists those of some programs that have a role.
func (c Catalog) Among(names []string, role Role) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.Plays(name, role) })
}

// InjectedNames names the objects that the programs put into every namespace.
func (c Catalog) InjectedNames() []string {
	names := []string{"kube-root-ca.crt"}
	for _, name := range c.Names() {
		names = append(names, c[name].EveryNamespace...)
	}
	return names
}
