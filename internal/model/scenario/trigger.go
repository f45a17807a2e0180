package scenario

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// TriggerProblems says why a variant may not have pulled its trigger, as far as that shows without its conditions. The control is nil if there is none.
func (s *Scenario) TriggerProblems(variant string, script, control *Script) []error {
	problems := script.variableProblems()
	overrides := slices.Concat(s.variant(variant).format.Values, s.variant(variant).format.Shared)
	if s.HasControl() {
		overrides = slices.Concat(s.format.Control.Values, overrides)
	}
	// What shrink has written names the variant in its steps, and may still list the values that it filled in.
	if control == nil || !s.namesVariant(script) && !s.namesVariant(control) {
		problems = append(problems, s.unused(overrides)...)
	}
	if control != nil && len(problems) == 0 && script.Actions() == control.Actions() {
		line := s.steps[0].line
		if len(overrides) > 0 {
			line = overrides[0].Key.Line
		}
		problems = append(problems, s.atLine(line).Errorf("the variant %s sends just what its control does, so no trigger is pulled; use a value that differs between them in a manifest, a patch or a step's if", variant))
	}
	return slices.Concat(problems, s.repeatedFile(script), unusedSettings(script, control), referenceProblems(script, control))
}

// namesVariant reports whether a script takes an action that is meant for some variants only.
func (s *Scenario) namesVariant(script *Script) bool {
	return slices.ContainsFunc(script.Steps, func(step Step) bool {
		return step.Require == nil && slices.Contains(s.steps[step.Index].When.Keys(), "variant")
	})
}

// UsesValue reports whether any expression refers to a value.
func (s *Scenario) UsesValue(name string) bool { return s.used[name] }

// UnusedValues says which values nothing refers to.
func (s *Scenario) UnusedValues() []error { return s.unused(s.format.Values) }

func (s *Scenario) unused(values data) (problems []error) {
	for _, entry := range values {
		if name := entry.Key.Value; !s.used[name] {
			problems = append(problems, s.at(entry.Key).Errorf("the value %s is never used; write ${{ values.%s }} where it belongs, or remove it", name, name))
		}
	}
	return problems
}

// Actions is equal for scripts that do the same to a cluster, whatever they then look for.
func (s *Script) Actions() string {
	var actions []any
	for _, step := range s.Steps[:s.LastAction()+1] {
		actions = append(actions, step.Verb, step.Action.Sends())
	}
	encoded, _ := json.Marshal([]any{actions, s.TerraformFiles, s.Install, s.Earlier, s.Via}) // A script is made from JSON values.
	return string(encoded)
}

// LastAction is the position of the last step that is no precondition, or -1.
func (s *Script) LastAction() int {
	last := len(s.Steps) - 1
	for last >= 0 && s.Steps[last].Require != nil {
		last--
	}
	return last
}

// variableProblems finds the Terraform variables that are set in vain.
func (s *Script) variableProblems() (problems []error) {
	set := map[string]yamlfile.Place{}
	for _, step := range s.Steps {
		if step.Terraform != nil {
			maps.Copy(set, step.Terraform.VarPlaces)
		}
	}
	configuration := readVariables(s.TerraformFiles)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if problem := configuration.check(name, s.varies(name)); problem != nil {
			problems = append(problems, set[name].Errorf("%w", problem))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(configuration.loaded)) {
		for _, name := range configuration.loaded[file] {
			if problem := configuration.check(name, false); problem != nil {
				problems = append(problems, yamlfile.Place{File: file}.Errorf("%w", problem))
			}
		}
	}
	return problems
}

// varies reports whether a variable carries a value of the scenario. A configuration is free to ignore one that only holds the cell's namespace.
func (s *Script) varies(name string) bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool {
		return step.Terraform != nil && step.Terraform.Vars[name] != nil && step.Terraform.Vars[name] != s.Scope.Namespace
	})
}

// MissingControl says that the scenario has no control, or returns nil.
func (s *Scenario) MissingControl() error {
	if s.HasControl() {
		return nil
	}
	return s.atLine(s.steps[0].line).Errorf("there is no control, so a broken set-up could pass for the bug; put the trigger under values, and add control: {values: ...} without it")
}

// repeatedFile finds a step that applies what has just been applied, while a file of manifests is never used.
func (s *Scenario) repeatedFile(script *Script) []error {
	spare := slices.IndexFunc(s.folder.names, func(name string) bool {
		return s.folder.read[name] == nil && path.Dir(name) == "." && (path.Ext(name) == ".yaml" || path.Ext(name) == ".yml")
	})
	if spare < 0 {
		return nil
	}
	var last []Manifest
	for _, step := range script.Steps {
		if step.Apply != nil && reflect.DeepEqual(step.Apply, last) {
			return []error{step.Place.Errorf("this step applies the same objects as the one before, and no step uses %s; name that file here, or move it out of the folder", s.folder.names[spare])}
		}
		if step.Require == nil {
			last = step.Apply
		}
	}
	return nil
}
