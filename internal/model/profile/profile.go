// Package profile reads named choices of versions.
package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/clusters/profiles"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// The built-in profiles. Packages also supplies the axes that another profile leaves out.
const (
	Packages = "packages"
	Reported = "reported"
)

const maxFileBytes = 8 << 20

// Profile maps axes to versions.
type Profile struct {
	Name       string
	Versions   map[string][]Choice
	Exclusions []Exclusion
}

type fileFormat struct {
	yamlfile.Header `yaml:",inline"`

	Name     yamlfile.Text                                      `yaml:"name"`
	Versions yamlfile.Entries[[]choiceFormat]                   `yaml:"versions"`
	Exclude  []yamlfile.Lined[yamlfile.Entries[yamlfile.Texts]] `yaml:"exclude"`
}

type choiceFormat struct {
	Version    yamlfile.Text `yaml:"version"`
	Optional   bool          `yaml:"optional"`
	EveryPatch bool          `yaml:"everyPatch"`
}

// UnmarshalYAML lets a bare version stand for {version: ...}.
func (c *choiceFormat) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&c.Version)
	}
	type fields choiceFormat
	return node.Decode((*fields)(c))
}

// Names lists the built-in profiles.
func Names() []string {
	names, _ := fs.Glob(profiles.Files(), "*.yaml") // The pattern is valid.
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, ".yaml")
	}
	return names
}

// Load reads a built-in profile by its name, or a file by its path.
func Load(name string, checkAxis func(string) error) (Profile, error) {
	if content, err := fs.ReadFile(profiles.Files(), name+".yaml"); err == nil {
		return parse(name+".yaml", content, checkAxis)
	}
	if info, err := os.Stat(name); err == nil && info.Size() > maxFileBytes {
		return Profile{}, fmt.Errorf("%s is over the limit of %d MiB for a profile; use ranges of versions", name, maxFileBytes>>20)
	}
	content, err := os.ReadFile(name)
	if err != nil && !strings.ContainsAny(name, "/.") {
		return Profile{}, suggest.Unknown("profile", name, Names())
	} else if err != nil {
		return Profile{}, fmt.Errorf("reading a profile: %w", err)
	}
	return parse(name, content, checkAxis)
}

func parse(file string, content []byte, checkAxis func(string) error) (Profile, error) {
	format, err := yamlfile.Decode[fileFormat](file, content, "Profile")
	if err != nil {
		return Profile{}, err
	}
	if format.Name.Value == "" || len(format.Versions) == 0 {
		return Profile{}, yamlfile.Place{File: file}.Errorf("a profile needs a name, and at least one axis under versions")
	}
	profile := Profile{Name: format.Name.Value, Versions: map[string][]Choice{}}
	for _, entry := range format.Versions {
		axis, place := entry.Key.Value, yamlfile.Place{File: file, Line: entry.Key.Line}
		if err := checkAxis(axis); err != nil {
			return Profile{}, place.Errorf("%w", err)
		}
		if len(entry.Value) == 0 {
			return Profile{}, place.Errorf("%s lists no version; add one or remove the line", axis)
		}
		for _, choice := range entry.Value {
			parsed, err := ParseChoice(choice.Version.Value)
			if err != nil {
				place.Line = max(place.Line, choice.Version.Line)
				return Profile{}, place.Errorf("%w", err)
			}
			parsed.Optional = choice.Optional
			if parsed.Range != nil {
				parsed.Range.EveryPatch = choice.EveryPatch
			}
			profile.Versions[axis] = append(profile.Versions[axis], parsed)
		}
	}
	for _, line := range format.Exclude {
		exclusion, err := parseExclusion(line.Value, checkAxis)
		if err != nil {
			return Profile{}, yamlfile.Place{File: file, Line: line.Line}.Errorf("%w", err)
		}
		profile.Exclusions = append(profile.Exclusions, exclusion)
	}
	return profile, nil
}

func parseExclusion(format yamlfile.Entries[yamlfile.Texts], checkAxis func(string) error) (Exclusion, error) {
	exclusion, keys := Exclusion{axes: version.Constraint{}}, append(program.BuiltIn().Axes(), "scenario")
	for _, entry := range format {
		key := entry.Key.Value
		if !slices.Contains(keys, key) && checkAxis(key) != nil {
			return exclusion, suggest.Unknown("key", key, keys)
		} else if len(entry.Value) == 0 {
			return exclusion, fmt.Errorf("%s is empty; fill it or remove it", key)
		}
		for _, item := range entry.Value {
			if key == "scenario" {
				exclusion.Scenarios = append(exclusion.Scenarios, item.Value)
				continue
			}
			set, err := version.ParseSet(item.Value)
			if err != nil {
				return exclusion, err
			}
			exclusion.axes[key] = append(exclusion.axes[key], set)
		}
	}
	if len(format) == 0 {
		return exclusion, errors.New("an empty exclusion would leave out every cell; name an axis or a scenario")
	}
	return exclusion, nil
}

// InStack reports whether someone who names all of their programs also runs another one, or an alternative to it.
// Everyone has Kubernetes and kubectl, and whoever names a provider has Terraform.
func InStack(catalog program.Catalog, named []string, axis string) bool {
	return axis == program.Kubernetes || axis == program.Kubectl || slices.ContainsFunc(named, func(own string) bool {
		return catalog.Place(own) == catalog.Place(axis) || catalog.Plays(own, program.Provider) && catalog.Plays(axis, program.CLI)
	})
}
