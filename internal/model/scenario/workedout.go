package scenario

import (
	"maps"
	"path"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

// workedOutFolder is where a scenario keeps the definitions that were worked out for it, once it is in a bundle.
const workedOutFolder = "worked-out"

// loadWorkedOut defines the operators that come from a checkout and have no definition.
func (l *loader) loadWorkedOut() {
	contents := map[string][]byte{}
	var err error
	for _, file := range l.folder.under(workedOutFolder) {
		contents[file], err = l.folder.content(path.Join(workedOutFolder, file))
		l.fail(err)
	}
	for _, name := range slices.Sorted(maps.Keys(l.workOut)) {
		if l.Programs[name] == nil && contents[name+".yaml"] == nil && l.takes(name) {
			contents[name+".yaml"], err = l.workOut[name]()
			l.fail(err)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(contents)) {
		name := path.Join(workedOutFolder, file)
		l.folder.read[name] = contents[file]
		if definition, err := program.Parse(l.folder.display(name), contents[file], l.folder.beside(workedOutFolder)); !l.fail(err) {
			l.define(text{}, definition)
		}
	}
}

// takes reports whether the scenario gets an operator that is built from a checkout.
// One that is about another operator does not, since that may be the same one under another name.
func (s *Scenario) takes(name string) bool {
	needs := s.format.Needs.Keys()
	isOther := func(axis string) bool { return s.Programs.Plays(axis, program.Operator) && !s.Programs[axis].Mesh }
	return slices.Contains(needs, name) || !slices.ContainsFunc(slices.Concat(needs, s.defined), isOther)
}
