package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

const (
	namespacesFile = "namespaces.yaml"
	// maxTitle is in characters.
	maxTitle = 120
)

// content is what goes into scenario.yaml.
type content struct {
	Name, Title  string
	Needs, Gates map[string]string
	Install      string
	// Assumed names the containers that are taken to start and stay up.
	Assumed []string
	// HasControl is set if the value injection is the trigger.
	HasControl bool
	Steps      []string
	Symptoms   []symptom
	Gaps       []string
	// Known is set once the scenario is no draft, to the versions that have the bug.
	Known map[string]string
}

func (r *reader) content(name string) content {
	c := content{Name: name, Title: fmt.Sprintf("%.*s", maxTitle, cmp.Or(strings.Join(strings.Fields(r.title), " "), "What goes wrong, in one line"))}
	c.Gates, c.Assumed = r.featureGates(), r.containers()
	used, missing := r.namespaces()
	r.addNamespaces(missing)
	names, lines := r.writeSteps()
	c.Steps = lines
	r.addControl(&c)
	c.Symptoms = r.symptoms(names, used, c.HasControl)
	c.Needs = r.needs
	if len(r.installs) > 0 {
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		_ = encoder.Encode(map[string]any{"install": r.installs}) // The values were read from YAML.
		c.Install = strings.TrimSpace(text.String())
	}
	return c
}

func (r *reader) addNamespaces(missing []string) {
	var documents []string
	for _, name := range missing {
		documents = append(documents, fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %q}\n", name))
		r.notes.guess(place{}, "The namespace %s was not pasted, so it is created with no labels", name)
	}
	if documents != nil {
		r.files[namespacesFile] = strings.Join(documents, "---\n")
	}
}

// addControl gives a control to a report that asks for Istio's injection, unless a command's error is what it shows.
func (r *reader) addControl(c *content) {
	if slices.ContainsFunc(c.Steps, injection.MatchString) {
		r.need(mesh)
	}
	if r.failingStep() != nil || r.installs[mesh] == nil {
		return
	}
	for i, line := range c.Steps {
		if changed := withTrigger(line); changed != line && strings.Contains(line, "istio-injection=") {
			c.Steps[i], c.HasControl = changed, true
		}
	}
	for name, text := range r.files {
		isFilled := command.IsYAML(name) && !strings.Contains(name, "/templates/")
		if changed := withTrigger(text); isFilled && changed != text {
			r.files[name], c.HasControl = changed, true
		}
	}
	if c.HasControl {
		r.notes.remark(place{}, "The control turns Istio's injection off")
	}
}

// writeSteps returns the name of each command's result, and the lines under steps.
func (r *reader) writeSteps() (names map[*step]string, lines []string) {
	names = map[*step]string{}
	if r.files[namespacesFile] != "" {
		lines = append(lines, "- apply: "+namespacesFile)
	}
	r.joinManifests()
	settle := "- settle: {}"
	if len(r.installs) > 0 {
		settle = "- settle: {mayLag: true}"
	}
	for i, s := range r.steps {
		if i > 0 && r.steps[i-1].changes() {
			lines = append(lines, settle)
		}
		switch {
		case s.pause != "":
			lines = append(lines, fmt.Sprintf("- settle: {after: %s, mayLag: true}", s.pause))
		case s.objects != nil && (!r.quotesError() || r.terraform != nil):
			lines = append(lines, "- apply: "+r.writeObjects(s))
		default:
			names[s] = fmt.Sprintf("step-%d", len(names)+1)
			lines = append(lines, r.writeCommand(s, names[s]))
		}
	}
	if r.terraform != nil {
		lines = append(lines, `- terraform: {run: converge, name: apply, mayFailWith: '^panic: |\S'}`)
	}
	return names, lines
}

// joinManifests makes one step of manifests that follow each other, up to a second form of an object.
func (r *reader) joinManifests() {
	var joined []*step
	seen := map[string]bool{}
	for _, s := range r.steps {
		isSecond := slices.ContainsFunc(s.objects, func(o object) bool { return seen[o.identity()] })
		if last := len(joined) - 1; last >= 0 && joined[last].objects != nil && s.objects != nil && !isSecond {
			joined[last].objects = append(joined[last].objects, s.objects...)
		} else {
			joined = append(joined, s)
		}
		for _, o := range s.objects {
			seen[o.identity()] = true
		}
	}
	r.steps = joined
}

func (r *reader) writeObjects(s *step) (file string) {
	file = "objects.yaml"
	for count := 2; r.files[file] != ""; count++ {
		file = fmt.Sprintf("objects-%d.yaml", count)
	}
	r.files[file] = encode(s.objects)
	return file
}

// writeCommand returns the step for a command. Its files go in a folder of their own, since a later step may see them changed.
// Manifests go through kubectl where the report quotes an error, so that a refusal has the same words.
func (r *reader) writeCommand(s *step, name string) string {
	if s.objects != nil {
		verb := "apply"
		for _, o := range s.objects {
			o.dropClusterFields()
			if o.get("metadata", "name") == "" {
				verb = "create"
			}
		}
		s.line, _ = command.Parse(program.Kubectl, []string{verb, "-f", r.writeObjects(s)})
	} else {
		s.line = s.line.Under(r.writeFiles(s, name))
	}
	r.needs[s.line.Tool] = "*"
	var args []string
	for _, arg := range s.line.Args() {
		args = append(args, strconv.Quote(escape(arg)))
	}
	stdin := ""
	if s.stdin != "" {
		r.files[name+".yaml"], stdin = s.stdin, ", stdin: "+name+".yaml"
	}
	return fmt.Sprintf("- %s: {name: %s, args: [%s]%s, mayFail: true}", s.line.Tool, name, strings.Join(args, ", "), stdin)
}

// writeFiles returns the folder of a step's files, which is that of an earlier step if they are the same.
func (r *reader) writeFiles(s *step, name string) string {
	for _, earlier := range r.steps {
		if earlier.folder != "" && maps.EqualFunc(earlier.files, s.files, bytes.Equal) {
			return earlier.folder
		}
	}
	s.folder = name
	for file, text := range s.files {
		r.files[path.Join(name, file)] = string(text)
	}
	return name
}

func (c content) render() ([]byte, error) {
	parsed, err := template.New("draft.tmpl").Delims("[[", "]]").Funcs(template.FuncMap{"quoted": strconv.Quote, "join": strings.Join}).ParseFS(templates, "draft.tmpl")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, c)
	return out.Bytes(), err
}

// Only returns scenario.yaml with one symptom. It is no draft if the versions that have the bug are given.
func (d *Draft) Only(name string, known map[string]string) ([]byte, error) {
	c := d.content
	c.Known = known
	c.Symptoms = slices.DeleteFunc(slices.Clone(c.Symptoms), func(s symptom) bool {
		return s.Name != name && (s.Name != otherError || name != QuotedError || known != nil)
	})
	if name == QuotedError {
		for i := range c.Symptoms {
			c.Symptoms[i].Hold, c.Symptoms[i].watch = 0, 0 // No loop is waited for.
		}
	}
	return c.render()
}
