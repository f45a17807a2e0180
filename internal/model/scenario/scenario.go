// Package scenario reads a scenario's folder, checks all of it, and turns it into a script for each cell.
package scenario

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	// FileName is the file that makes a folder a scenario.
	FileName = "scenario.yaml"
	// DefaultVariant is the one variant of a scenario that names none.
	DefaultVariant = "default"
	// CommandVariant is that of the cells in which a command runs.
	CommandVariant = "command"
	// Namespace holds a cell's objects on a cluster of its own.
	Namespace = "default"
)

// Scenario is one bug as data.
type Scenario struct {
	Name, Title, Requirement string
	// Group is the group of requirements that the scenario belongs to, if any.
	Group    string
	Upstream []string
	// Digest covers every file that the scenario uses.
	Digest string
	// Programs holds the built-in definitions, and the scenario's own.
	Programs program.Catalog
	// SharedFolders are those outside its own from which it has read definitions.
	SharedFolders []string
	// Expansions has each variant once for each folder that it may use.
	Expansions []Expansion

	folder  *folder
	format  fileFormat
	needs   map[string]version.Set
	shared  func(dir string) fs.FS
	workOut map[string]func() ([]byte, error)
	verbs   []Verb
	steps   []writtenStep
	// defined names the programs that the scenario defines.
	defined  []string
	copies   []copiedFiles
	variants []variant
	folders  []folderChoice
	known    []knownLine
	// built holds the scripts for the default namespace, by what went into them.
	built map[string]*Script
	// used holds the values that some expression refers to, on some version.
	used map[string]bool
	// mixed holds the values whose type differs between variants.
	mixed map[string]bool
}

// Expansion is a variant with the steps of all versions, and its control if it has one.
type Expansion struct {
	Variant         string
	Script, Control *Script
}

type variant struct {
	name   string
	needs  map[string]version.Set
	format variantFormat
}

type folderChoice struct {
	when when
	use  string
}

type knownLine struct {
	when     when
	outcome  reports.Outcome
	line     int
	measured []measurement
}

// Files returns every file that the scenario uses. The caller must not change them.
func (s *Scenario) Files() map[string][]byte { return s.folder.read }

// Axes lists the axes that the scenario needs.
func (s *Scenario) Axes() []string { return slices.Sorted(maps.Keys(s.needs)) }

// Uses reports whether the scenario needs an axis.
func (s *Scenario) Uses(axis string) bool {
	_, needed := s.needs[axis]
	return needed
}

// Variants lists the variants in the file's order, without the control.
func (s *Scenario) Variants() []string {
	names := make([]string, len(s.variants))
	for i, v := range s.variants {
		names[i] = v.name
	}
	return names
}

// Workaround says what a user would do to avoid the bug as a variant does, or returns "".
func (s *Scenario) Workaround(variant string) string {
	return s.variant(variant).format.Workaround.Value
}

// HasControl reports whether the scenario has a control.
func (s *Scenario) HasControl() bool { return s.format.Control != nil }

func (s *Scenario) variant(name string) variant {
	return s.variants[max(0, slices.IndexFunc(s.variants, func(v variant) bool { return v.name == name }))]
}

// Expected returns the outcome of the first line of known behaviour that matches, or "".
func (s *Scenario) Expected(variant string, versions Versions) reports.Outcome {
	return s.Known(variant, versions).Outcome
}

// Script returns what a variant does on these versions, in this namespace.
func (s *Scenario) Script(variant string, versions Versions, namespace string) (*Script, error) {
	return s.build(s.variant(variant), variant, versions, namespace)
}

// ControlScript returns the control of a variant: its installation and its files, with the control's values.
func (s *Scenario) ControlScript(variant string, versions Versions, namespace string) (*Script, error) {
	return s.build(s.variant(variant), reports.ControlVariant, versions, namespace)
}

// Subfolder is where a variant's files are looked for first on these versions, or "".
func (s *Scenario) Subfolder(variant string, versions Versions) string {
	for _, choice := range s.folders {
		if choice.when.matches(variant, versions) {
			return choice.use
		}
	}
	return ""
}

func (s *Scenario) build(of variant, role string, versions Versions, namespace string) (*Script, error) {
	b := Builder{loader: loader{Scenario: s}, of: of, role: role, namespace: namespace, runs: func(w when) bool { return w.matches(role, versions) }}
	b.subfolder = s.Subfolder(of.name, versions)
	if namespace != Namespace {
		return b.script()
	}
	// Compiling takes milliseconds, and most versions give the same script.
	key := of.name + " " + role + " " + b.subfolder
	for _, step := range s.steps {
		key += " " + strconv.FormatBool(b.runs(step.when))
	}
	if s.built[key] == nil {
		script, err := b.script()
		if err != nil {
			return nil, err
		}
		s.built[key] = script
	}
	return new(*s.built[key]), nil
}

func (s *Scenario) at(t text) yamlfile.Place { return s.atLine(t.Line) }

func (s *Scenario) atLine(line int) yamlfile.Place { return yamlfile.Place{File: s.file(), Line: line} }

func (s *Scenario) file() string { return s.folder.display(FileName) }

// Folder is how messages name the scenario's folder: its path, or the name of a built-in scenario.
func (s *Scenario) Folder() string { return s.folder.label }
