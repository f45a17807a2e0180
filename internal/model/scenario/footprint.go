package scenario

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// This file says what a script touches and needs, since not every backend can give it everything.

var placeholderImage = regexp.MustCompile(`example\.invalid/[a-z0-9/-]+:[\w.-]+`)

// PlaceholderImages lists the images under example.invalid, which stand for any workload.
func (s *Script) PlaceholderImages() []string {
	return distinct(placeholderImage.FindAllString(s.text(), -1))
}

func (s *Script) text() string {
	return s.Fingerprint() + string(bytes.Join(slices.Collect(maps.Values(s.TerraformFiles)), nil))
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// ReplacePlaceholders puts a real image in the manifests, and returns the placeholders that it stands for.
// It leaves alone one whose name may matter: in a condition, a patch or Terraform, or beside another tag of it.
func (s *Script) ReplacePlaceholders(image string) (replaced []string) {
	rest, all := *s, s.PlaceholderImages()
	rest.Scope.Values, rest.Steps = nil, slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return step.Apply != nil })
	for _, name := range all {
		repository, _, _ := strings.Cut(name, ":")
		sibling := func(other string) bool { return other != name && strings.HasPrefix(other, repository+":") }
		if name == placeholder.Pending || strings.Contains(rest.text(), repository) || slices.ContainsFunc(all, sibling) {
			continue
		}
		replaced = append(replaced, name)
		quoted, _ := json.Marshal(image)
		for _, step := range s.Steps {
			for _, manifest := range step.Apply {
				// Neither can fail: the object was made from JSON, and one string takes another's place.
				encoded, _ := manifest.Object.MarshalJSON()
				_ = manifest.Object.UnmarshalJSON(bytes.ReplaceAll(encoded, []byte(`"`+name+`"`), quoted))
			}
		}
	}
	return replaced
}

// HistoryKinds lists the kinds whose history a condition asks for by name.
func (s *Script) HistoryKinds() []string {
	var kinds []string
	for _, call := range s.Calls {
		if kind, written := call.Literals[0]; written && call.Function.Needs&condition.History != 0 {
			kinds = append(kinds, kind)
		}
	}
	return distinct(kinds)
}

// ReadsLogs reports whether a condition asks for a program's log, or for its crash.
func (s *Script) ReadsLogs() bool {
	return slices.ContainsFunc(s.Calls, func(call condition.Call) bool { return call.Function.Needs&condition.ProgramLog != 0 })
}

// Creates names the objects of the manifests, and the resources of the Terraform files.
func (s *Script) Creates() []string {
	var names []string
	for _, step := range s.Steps {
		for _, manifest := range step.Sent() {
			names = append(names, manifest.Object.GetKind()+" "+manifest.Object.GetName())
		}
	}
	for _, address := range s.TerraformAddresses() {
		names = append(names, "Terraform's "+address)
	}
	return distinct(names)
}

// NeedsOwnCluster says why the script cannot run on a cluster that is set up already, or returns "".
func (s *Script) NeedsOwnCluster() string {
	for _, axis := range slices.Sorted(maps.Keys(s.Install)) {
		if install := s.Install[axis]; len(install.Values)+len(install.Patches)+len(install.AddOns)+len(install.Env) > 0 {
			return "it changes how " + axis + " is installed"
		}
	}
	for axis := range s.Earlier {
		if s.Programs.Plays(axis, program.Operator) {
			return "it upgrades " + axis
		}
	}
	for _, axis := range s.Axes {
		switch definition := s.Programs[axis]; {
		case definition.Role == program.Operator && definition.Detect == "":
			return "the definition of " + axis + " has no detect, by which to find it"
		case definition.Role == program.Provider && axis != s.Programs[program.Terraform].Implies:
			return "a plan of " + axis + " does not say in which namespaces it writes"
		}
	}
	if s.ReadsLogs() {
		return "it reads a program's log"
	}
	if slices.ContainsFunc(s.PlaceholderImages(), placeholder.Ends) {
		return "it needs a stand-in container that ends"
	}
	if s.Cluster.Nodes > 1 || len(s.Cluster.FeatureGates) > 0 {
		return "it sets the cluster's nodes or feature gates"
	}
	return ""
}
