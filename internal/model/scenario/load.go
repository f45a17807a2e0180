package scenario

import (
	"io/fs"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
	"github.com/kuberepro/kuberepro/reports"
)

// Names become parts of folder names and test labels.
var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,58}[a-z0-9])?$`)

// Source is where a scenario's files are.
type Source struct {
	Files fs.FS
	// Label is how messages name the folder.
	Label string
	// Shared opens a folder by its path from this one, for definitions of programs. It is nil if the scenario must stand alone.
	Shared func(dir string) fs.FS
	// WorkOut gives the definition of each operator that is built from a checkout. It is asked only if the scenario has none.
	WorkOut map[string]func() ([]byte, error)
	// KnownOnly leaves the steps unchecked, which take most of the time. Such a scenario is for reading its known behaviour, and cannot be run.
	KnownOnly bool
}

// Load reads and checks a scenario whose steps can use these verbs. It is done with the source when it returns.
func Load(source Source, verbs []Verb) (*Scenario, error) {
	folder, err := openFolder(source.Files, source.Label)
	if err != nil {
		return nil, err
	}
	file, content, err := folder.find(yamlfile.Place{File: source.Label}, "", FileName)
	if err != nil {
		return nil, err
	}
	format, err := yamlfile.Decode[fileFormat](file, content, "Scenario")
	if err != nil {
		return nil, err
	}
	s := &Scenario{
		Name: format.Name.Value, Title: format.Title.Value, Requirement: format.Requirement.Value,
		Group: format.Group.Value, folder: folder, shared: source.Shared, workOut: source.WorkOut, verbs: verbs, format: format,
		built: map[string]*Script{}, used: map[string]bool{},
	}
	for _, link := range format.Upstream {
		s.Upstream = append(s.Upstream, link.Value)
	}
	parts := []func() error{s.loadSteps, s.loadIdentity, s.loadPrograms, s.loadNeeds, s.loadVariants, s.checkBackends, s.loadFolders, s.loadKnown}
	if !source.KnownOnly {
		parts = append(parts, s.expand)
	}
	for _, part := range parts {
		if err := part(); err != nil {
			return nil, err
		}
	}
	s.Digest = folder.digest()
	return s, nil
}

func (s *Scenario) loadIdentity() error {
	if s.Title == "" {
		return s.at(s.format.Title).Errorf("title is missing; say in one line what goes wrong")
	}
	if s.Group != "" && (s.Requirement == "" || !validName.MatchString(s.Group)) {
		return s.at(s.format.Group).Errorf("a group needs a requirement beside it, and a name of lower-case letters, digits and hyphens")
	}
	return s.checkName("name", s.format.Name)
}

func (s *Scenario) checkName(what string, name text) error {
	if !validName.MatchString(name.Value) {
		return s.at(name).Errorf("%s is %q; use 1 to 60 lower-case letters, digits and inner hyphens", what, name.Value)
	}
	return nil
}

func (s *Scenario) parseNeeds(format yamlfile.Entries[text], axes []string) (map[string]version.Set, error) {
	needs := map[string]version.Set{}
	for _, entry := range format {
		if !slices.Contains(axes, entry.Key.Value) {
			return nil, s.at(entry.Key).Errorf("%w", suggest.Unknown("axis", entry.Key.Value, axes))
		}
		set, err := version.ParseSet(entry.Value.Value)
		if err != nil {
			return nil, s.at(entry.Value).Errorf("%w", err)
		}
		needs[entry.Key.Value] = set
	}
	return needs, nil
}

func (s *Scenario) loadVariants() error {
	for _, entry := range s.format.Variants {
		if entry.Key.Value == reports.ControlVariant {
			return s.at(entry.Key).Errorf("the control is not a variant; move it to a top-level \"control:\"")
		}
		if err := s.checkName("a variant's name", entry.Key); err != nil {
			return err
		}
		needs, err := s.parseNeeds(entry.Value.Needs, s.Axes())
		if err != nil {
			return err
		}
		s.variants = append(s.variants, variant{name: entry.Key.Value, needs: needs, format: entry.Value})
	}
	if len(s.variants) == 0 {
		s.variants = []variant{{name: DefaultVariant}}
	}
	s.variantAt = map[string]int{}
	for i, v := range s.variants {
		s.variantAt[v.name] = i
	}
	return nil
}

func (s *Scenario) loadFolders() error {
	for _, format := range s.format.Folders {
		matcher, err := s.parseWhen(format.When, false)
		if err != nil {
			return err
		}
		if format.Use.Value == "" || len(s.folder.under(format.Use.Value)) == 0 {
			return s.at(format.Use).Errorf("use is %q; name a subfolder of the scenario that holds files", format.Use.Value)
		}
		s.folders = append(s.folders, folderChoice{matcher, format.Use.Value})
	}
	return nil
}

func (s *Scenario) loadKnown() error {
	verdicts := []string{string(reports.Reproduced), string(reports.Absent)}
	for _, line := range s.format.Known {
		matcher, err := s.parseWhen(line.Value.When, false)
		if err != nil {
			return err
		}
		if !slices.Contains(verdicts, line.Value.Outcome.Value) {
			return s.atLine(line.Line).Errorf("%w", suggest.Unknown("outcome", line.Value.Outcome.Value, verdicts))
		}
		measured, err := s.measurementsOf(matcher, line.Value.Measured, line.Line)
		if err != nil {
			return err
		}
		s.known = append(s.known, knownLine{matcher, reports.Outcome(line.Value.Outcome.Value), line.Line, measured})
	}
	return nil
}

// expand builds every variant from every folder with the steps for all versions,
// so that a mistake shows now and not on the one version that reaches it.
func (s *Scenario) expand() error {
	s.mixed = s.mixedValues()
	for _, of := range s.variants {
		for _, subfolder := range s.possibleFolders(of.name) {
			if err := s.expandVariant(of, subfolder); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Scenario) expandVariant(of variant, subfolder string) (err error) {
	build := func(role string) (*Script, error) {
		b := builder{Scenario: s, of: of, role: role, subfolder: subfolder, allVersions: true, runs: func(w when) bool { return w.matchesVariant(role) }}
		return b.script()
	}
	expansion := Expansion{Variant: of.name}
	expansion.Script, err = build(of.name)
	if err != nil {
		return err
	}
	if s.HasControl() {
		expansion.Control, err = build(reports.ControlVariant)
		if err != nil {
			return err
		}
		if expansion.Control.Fingerprint() == expansion.Script.Fingerprint() {
			return s.atLine(0).Errorf("the variant %s is the same as the control, so it has no trigger; give one of them other values or steps", of.name)
		}
	}
	s.Expansions = append(s.Expansions, expansion)
	return nil
}

func (s *Scenario) possibleFolders(variant string) []string {
	var possible []string
	for _, choice := range s.folders {
		if choice.when.matchesVariant(variant) {
			possible = append(possible, choice.use)
			if len(choice.when.axes) == 0 {
				break
			}
		}
	}
	if len(possible) == 0 {
		return []string{""}
	}
	return possible
}
