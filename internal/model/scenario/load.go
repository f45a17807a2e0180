package scenario

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"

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

// loader reads a scenario. It records the first mistake in err and goes on, so that not every check needs a return.
type loader struct {
	*Scenario
	err error
}

// fail records a mistake if err is one, and reports whether there has been any.
func (l *loader) fail(err error) bool {
	l.err = cmp.Or(l.err, err)
	return l.err != nil
}

func (l *loader) failf(place yamlfile.Place, format string, args ...any) {
	l.fail(place.Errorf(format, args...))
}

func (l *loader) failAt(place yamlfile.Place, err error) {
	if err != nil {
		l.failf(place, "%w", err)
	}
}

// among reports whether a name is one of the choices. If not, it records a mistake that ends with the advice.
func (l *loader) among(what string, name text, choices []string, advice ...string) bool {
	known := slices.Contains(choices, name.Value)
	if !known && l.err == nil {
		l.failf(l.at(name), "%s", strings.Join(slices.Insert(advice, 0, suggest.Unknown(what, name.Value, choices).Error()), "; "))
	}
	return known
}

// inTurn runs the parts until one has found a mistake.
func (l *loader) inTurn(parts ...func()) error {
	for _, part := range parts {
		if part(); l.err != nil {
			break
		}
	}
	return l.err
}

// Load reads and checks a scenario whose steps can use these verbs. It is done with the source when it returns.
func Load(source Source, verbs []Verb) (*Scenario, error) {
	folder := &folder{files: source.Files, label: source.Label, read: map[string][]byte{}}
	if err := folder.list("."); err != nil {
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
	l := loader{Scenario: &Scenario{
		Name: format.Name.Value, Title: format.Title.Value, Requirement: format.Requirement.Value, Upstream: format.Upstream.Values(),
		Group: format.Group.Value, folder: folder, shared: source.Shared, workOut: source.WorkOut, verbs: verbs, format: format,
		built: map[string]*Script{}, used: map[string]bool{},
	}}
	err = l.inTurn(l.loadSteps, l.loadIdentity, l.loadPrograms, l.loadWorkedOut, l.checkCopies, l.loadNeeds, l.loadVariants, l.loadWhens)
	if err == nil && !source.KnownOnly {
		err = l.expand()
	}
	if err != nil {
		return nil, err
	}
	l.Digest = folder.digest()
	return l.Scenario, nil
}

func (l *loader) loadIdentity() {
	if l.Title == "" {
		l.failf(l.at(l.format.Title), "title is missing; say in one line what goes wrong")
	}
	if l.Group != "" && (l.Requirement == "" || !validName.MatchString(l.Group)) {
		l.failf(l.at(l.format.Group), "a group needs a requirement beside it, and a name of lower-case letters, digits and hyphens")
	}
	l.checkName("name", l.format.Name)
}

func (l *loader) checkName(what string, name text) {
	if !validName.MatchString(name.Value) {
		l.failf(l.at(name), "%s is %q; use 1 to 60 lower-case letters, digits and inner hyphens", what, name.Value)
	}
}

func (l *loader) parseNeeds(format yamlfile.Entries[text], axes []string) map[string]version.Set {
	needs := map[string]version.Set{}
	for _, entry := range format {
		l.among("axis", entry.Key, axes)
		needs[entry.Key.Value] = l.parseSet(entry.Value)
	}
	return needs
}

func (l *loader) parseSet(field text) version.Set {
	set, err := version.ParseSet(field.Value)
	l.failAt(l.at(field), err)
	return set
}

func (l *loader) loadVariants() {
	backends := slices.Concat(l.format.Backends, l.format.Only.Backend)
	for _, entry := range l.format.Variants {
		if entry.Key.Value == reports.ControlVariant {
			l.failf(l.at(entry.Key), `the control is not a variant; move it to a top-level "control:"`)
		}
		l.checkName("a variant's name", entry.Key)
		l.variants = append(l.variants, variant{name: entry.Key.Value, needs: l.parseNeeds(entry.Value.Needs, l.Axes()), format: entry.Value})
		backends = append(backends, slices.Concat(entry.Value.Backends, entry.Value.Only.Backend)...)
	}
	if len(l.variants) == 0 {
		l.variants = []variant{{name: DefaultVariant}}
	}
	for _, name := range backends {
		l.among("backend", name, []string{"embedded", "kind", "existing"})
	}
}

// loadWhens reads the parts that match cells: folders, known, and the when of each step.
func (l *loader) loadWhens() {
	variants := l.Variants()
	for _, format := range l.format.Folders {
		l.folders = append(l.folders, folderChoice{l.parseWhen(format.When, variants), format.Use.Value})
		if format.Use.Value == "" || len(l.folder.under(format.Use.Value)) == 0 {
			l.failf(l.at(format.Use), "use is %q; name a subfolder of the scenario that holds files", format.Use.Value)
		}
	}
	for _, line := range l.format.Known {
		known := knownLine{when: l.parseWhen(line.Value.When, variants), outcome: reports.Outcome(line.Value.Outcome.Value), line: line.Line}
		l.among("outcome", text{Value: line.Value.Outcome.Value, Line: line.Line}, []string{string(reports.Reproduced), string(reports.Absent)})
		known.measured = l.parseMeasured(known, line.Value.Measured, variants)
		l.known = append(l.known, known)
	}
	if l.HasControl() {
		variants = append(variants, reports.ControlVariant)
	}
	for i, step := range l.steps {
		l.steps[i].when = l.parseWhen(step.When, variants)
	}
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
		b := Builder{loader: loader{Scenario: s}, of: of, role: role, subfolder: subfolder, allVersions: true}
		b.runs = func(w when) bool {
			b.versioned = b.versioned || len(w.axes) > 0
			return w.matchesVariant(role)
		}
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

// possibleFolders lists the subfolders that a variant uses on some versions, or "" if it uses none.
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
