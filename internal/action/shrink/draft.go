package shrink

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Draft is one variant of a scenario with its control, on its way to being smaller. A cut gives a new one.
type Draft struct {
	variant  string
	versions scenario.Versions
	// files are the scenario's, with those of its chosen subfolder on top.
	files map[string][]byte
	// steps holds, for the variant and then the control, the steps that run by their index, with the objects that they apply.
	steps [2]map[int][]object
	verbs map[int]string
}

type object struct {
	name   string
	fields map[string]any
}

// NewDraft starts from the manifests as they are filled in for these versions. The control's script may be nil.
func NewDraft(source *scenario.Scenario, variant string, versions scenario.Versions, scripts [2]*scenario.Script) (Draft, error) {
	d := Draft{variant: variant, versions: versions, files: maps.Clone(source.Files()), verbs: map[int]string{}}
	for name, content := range source.Files() {
		if rest, inside := strings.CutPrefix(name, path.Clean(source.Subfolder(variant, versions))+"/"); inside {
			d.files[rest] = content
		}
	}
	for role, script := range scripts {
		d.steps[role] = map[int][]object{}
		for _, step := range cmp.Or(script, scripts[0]).Steps {
			d.steps[role][step.Index], d.verbs[step.Index] = nil, step.Verb
			if step.Verb != "apply" {
				continue
			}
			for _, manifest := range step.Apply {
				d.steps[role][step.Index] = append(d.steps[role][step.Index], objectsOf(manifest.Object)...)
			}
		}
	}
	if d.Size() == 0 {
		return d, fmt.Errorf("%s has no manifest, command or Terraform file, so there is nothing to cut", source.Name)
	}
	return d, nil
}

// Size is the number of lines in the variant's manifests and the files of its tools, with one for each command.
func (d Draft) Size() (lines int) {
	for index, objects := range d.steps[0] {
		lines += bytes.Count(encode(objects), []byte("\n"))
		if isTool(d.verbs[index]) {
			lines++
		}
	}
	for _, name := range d.toolFiles() {
		content := d.files[name]
		if objects := objectsIn(name, content); objects != nil {
			content = encode(objects) // A cut writes it in this form.
		}
		lines += bytes.Count(content, []byte("\n"))
	}
	return lines
}

// cuts lists what can be cut, the largest first.
func (d Draft) cuts() []candidate {
	found := candidates{}
	found.addObjects(nil, slices.Concat(slices.Collect(maps.Values(d.steps[0]))...))
	d.toolCuts(found)
	return found.largestFirst()
}

func (found candidates) largestFirst() []candidate {
	return slices.SortedFunc(maps.Values(found), func(a, b candidate) int {
		return cmp.Or(b.size-a.size, strings.Compare(a.cut.String(), b.cut.String()))
	})
}

// after makes a cut in the variant and in the control.
func (d Draft) after(c cut) Draft {
	if name, is := strings.CutPrefix(c[0], fileMark); is {
		return d.afterFileCut(name, c[1:])
	}
	for role, steps := range d.steps {
		d.steps[role] = map[int][]object{}
		for index, objects := range steps {
			if rest := cutObjects(objects, c); (rest != nil || objects == nil) && c[0] != fmt.Sprint(stepMark, index+1) {
				d.steps[role][index] = rest
			}
		}
	}
	return d
}

func cutObjects(objects []object, c cut) (rest []object) {
	for _, o := range objects {
		if o.name != c[0] {
			rest = append(rest, o)
		} else if len(c) > 1 {
			rest = append(rest, object{o.name, without(o.fields, c[1:]).(map[string]any)})
		}
	}
	return rest
}

func encode(objects []object) []byte {
	var documents [][]byte
	for _, o := range objects {
		document, _ := yaml.Marshal(o.fields) // It was made from JSON.
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n"))
}
