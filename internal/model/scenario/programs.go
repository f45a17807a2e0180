package scenario

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// copiesFolder is where a scenario keeps the definitions that it shares with others, once it has left them, as in a bundle.
const copiesFolder = "programs"

// loadPrograms adds the scenario's own definitions to the built-in ones.
func (l *loader) loadPrograms() {
	l.Programs = program.BuiltIn()
	for _, file := range l.format.Programs {
		if definition, err := l.readDefinition(file); !l.fail(err) {
			l.define(file, definition)
		}
	}
	for _, entry := range l.format.Axes {
		if definition, err := program.Declare(l.file(), entry.Key, entry.Value, l.folder.beside(".")); !l.fail(err) {
			l.define(entry.Key, definition)
		}
	}
}

// copiedFiles is the chart or the manifests of a shared definition, by its place in a bundle.
type copiedFiles struct {
	at    yamlfile.Place
	root  string
	count int
}

// checkCopies refuses a definition that would find the files of another among its own, once both are in a bundle.
func (l *loader) checkCopies() {
	bundled := folder{names: distinct(slices.AppendSeq(slices.Clone(l.folder.names), maps.Keys(l.folder.read)))}
	for _, copied := range l.copies {
		if len(bundled.under(copied.root)) > copied.count {
			l.failf(copied.at, "a bundle would hold other files beside these, in %s; give their folder another name", copied.root)
		}
	}
}

func (l *loader) define(at text, definition *program.Definition) {
	if slices.Contains(l.defined, definition.Name) {
		l.failf(l.at(at), "%s is defined twice; remove one of the two", definition.Name)
	}
	if addOns := definition.AddOns; l.Programs.Plays(definition.Name, program.AddOns) || addOns != nil && slices.Contains(l.defined, addOns.Name) {
		l.failf(l.at(at), "%s and another program both take a name that ends in -addons; rename one", definition.Name)
	}
	l.defined = append(l.defined, definition.Name)
	l.Programs = l.Programs.With(definition)
}

func (s *Scenario) readDefinition(file text) (*program.Definition, error) {
	name := path.Clean(file.Value)
	copied := path.Join(copiesFolder, path.Base(name))
	switch {
	case path.IsAbs(name):
		return nil, s.at(file).Errorf("%q is a full path; write it from the scenario's folder, like ../programs/mine.yaml", name)
	case filepath.IsLocal(name):
	case slices.Contains(s.folder.names, copied):
		name = copied
	case s.shared == nil:
		return nil, s.at(file).Errorf("%q is outside the scenario's folder; copy the file to %s", name, copied)
	default:
		return s.readShared(file, name)
	}
	found, content, err := s.folder.find(s.at(file), "", name)
	if err != nil {
		return nil, err
	}
	return program.Parse(found, content, s.folder.beside(path.Dir(name)))
}

// readShared reads a definition outside the folder. Its files count as the scenario's own, for the digest and for bundles.
func (s *Scenario) readShared(file text, name string) (*program.Definition, error) {
	outside := &folder{files: s.shared(path.Dir(name)), label: s.folder.display(path.Dir(name)), read: map[string][]byte{}}
	if _, err := fs.Stat(outside.files, path.Base(name)); err != nil {
		return nil, s.at(file).Errorf("%s cannot be read (%w); write its path from the scenario's folder", s.folder.display(name), errors.Unwrap(err))
	}
	s.SharedFolders = append(s.SharedFolders, outside.label)
	content, err := outside.content(path.Base(name))
	if err != nil {
		return nil, err
	}
	definition, err := program.Parse(s.folder.display(name), content, func(at yamlfile.Place, files string) (map[string][]byte, error) {
		if filepath.IsLocal(files) {
			if err := outside.list(path.Clean(files)); err != nil {
				return nil, at.Errorf("%w", err)
			}
		}
		read, err := outside.beside(".")(at, files)
		s.copies = append(s.copies, copiedFiles{at, path.Join(copiesFolder, files), len(read)})
		return read, err
	})
	if err != nil {
		return nil, err
	}
	for name, content := range outside.read {
		copied := path.Join(copiesFolder, name)
		if earlier, taken := s.folder.read[copied]; taken && !bytes.Equal(earlier, content) || slices.Contains(s.folder.names, copied) {
			return nil, s.at(file).Errorf("a bundle would hold two files as %s; rename one of them", copied)
		}
		s.folder.read[copied] = content
	}
	return definition, nil
}

// beside reads the chart or the manifests of a definition that lies in dir.
func (f *folder) beside(dir string) program.ReadFiles {
	return func(at yamlfile.Place, name string) (map[string][]byte, error) {
		if !filepath.IsLocal(name) {
			return nil, at.Errorf("%q is outside this file's folder; copy it into that", name)
		}
		from := path.Join(dir, name)
		names := f.under(from)
		if len(names) == 0 {
			names = []string{path.Base(from)}
			from = path.Dir(from)
		}
		files := map[string][]byte{}
		for _, file := range names {
			_, content, err := f.find(at, "", path.Join(from, file))
			if err != nil {
				return nil, err
			}
			files[file] = content
		}
		return files, nil
	}
}

// Fillers lists the programs that can fill the scenario's axes: each axis, and whatever replaces it.
func (s *Scenario) Fillers() (names []string) {
	for _, axis := range s.Axes() {
		names = append(names, s.Programs.Alternatives(axis)...)
	}
	return names
}

// loadNeeds reads needs, and adds the axes that the scenario implies.
func (l *loader) loadNeeds() {
	for _, need := range l.format.Needs {
		if place := l.Programs.Place(need.Key.Value); place != need.Key.Value {
			l.failf(l.at(need.Key), "%s runs in place of %s; write %[2]s here, and choose it with --with %[1]s=VERSION", need.Key.Value, place)
		}
	}
	// A scenario that needs a program also runs on those that replace it.
	l.needs = l.parseNeeds(l.format.Needs, slices.DeleteFunc(l.Programs.Axes(), func(axis string) bool { return l.Programs.Place(axis) != axis }))
	var tools []string
	for _, step := range l.steps {
		if l.Programs.Plays(step.verb.Name, program.Tool) {
			tools = append(tools, step.verb.Name)
		}
	}
	l.imply(slices.Concat([]string{program.Kubernetes}, l.defined, tools)...)
	if len(l.Programs.Among(l.Axes(), program.Provider)) > 0 {
		l.imply(program.Terraform)
	} else if l.Uses(program.Terraform) {
		l.imply(l.Programs[program.Terraform].Implies)
	}
	// Terraform could not tell two providers with one source apart.
	users := map[string]string{}
	for _, axis := range l.Programs.Among(l.Axes(), program.Provider) {
		source := l.Programs[axis].ProviderSource
		if users[source] != "" {
			l.failf(l.atLine(0), "%s and %s are both the provider %s; take one out of needs and programs", users[source], axis, source)
		}
		users[source] = axis
	}
	// Each version of a tool that never runs would get the verdict of the other steps.
	for _, need := range l.format.Needs {
		if name := need.Key.Value; l.Programs.Plays(name, program.Tool) && !slices.Contains(tools, name) {
			l.failf(l.at(need.Key), "no step runs %s; add a %[1]s step, or take it out of needs", name)
		}
	}
}

// imply adds axes in any version, unless needs has them.
func (l *loader) imply(axes ...string) {
	for _, axis := range axes {
		if axis = l.Programs.Place(axis); !l.Uses(axis) {
			l.needs[axis] = l.parseSet(text{Value: "*"})
		}
	}
}
