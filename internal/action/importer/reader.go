package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/action/importer/shell"
	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// maxUnusedFiles is how many pieces of code that cannot be used are saved for editing.
const maxUnusedFiles = 100

// reader turns the blocks of a report into steps and files.
type reader struct {
	*input
	shell shell.Reader
	disk  disk

	steps []*step
	// objects are all that the steps send, as far as the files show.
	objects   []object
	terraform []*resource
	quotes    []quote
	files     map[string]string
	needs     map[string]string
	installs  map[string]*install
	// versions are those that the code itself gives, as a chart's --version does.
	versions map[string]string
	// repairs and unusedCount count towards their limits.
	repairs, unusedCount int
}

// step is a command, a pause, or manifests that no command uses.
type step struct {
	// position is that of its block.
	position int
	at       place
	from     *block

	line command.Line
	// files are those that the command reads, and stdin its input.
	files map[string][]byte
	stdin string
	// folder is where the files were written, unless an earlier step has the same.
	folder string

	pause   string
	objects []object
}

func (in *input) draft(name string) (*Draft, error) {
	if !slices.ContainsFunc(in.blocks, func(b *block) bool { return b.kind > proseBlock }) {
		return nil, fmt.Errorf("%s holds no manifest, no command and no Terraform; paste the code that shows the bug", in.from)
	}
	r := &reader{input: in, files: map[string]string{}, needs: map[string]string{program.Kubernetes: "*"}, installs: map[string]*install{}, versions: map[string]string{}}
	r.readTerraform()
	r.addCommands()
	r.writeTerraform()
	r.findQuotes()
	r.addManifests()
	slices.SortStableFunc(r.steps, func(a, b *step) int { return a.position - b.position })
	r.findOperators()
	for _, b := range r.blocks {
		if b.kind == textBlock && !b.used && slices.ContainsFunc(b.lines, func(line string) bool { return !isBlank(line) && !strings.HasPrefix(line, "#") }) {
			r.notes.skip(b.at, "it is output, or other text that no command reads")
		}
	}
	return r.finish(name)
}

func (r *reader) finish(name string) (*Draft, error) {
	c := r.content(name)
	d := &Draft{Files: map[string][]byte{}, Needs: r.needs, Date: r.date, HasQuote: r.quotes != nil}
	d.Subjects, d.Versions = r.subjects(), r.findVersions()
	all, gaps, listing := r.notes.list()
	d.Notes, d.Gaps, d.Listing = firstNotes(all), firstNotes(gaps), listing
	if len(r.steps)+len(r.terraform) == 0 {
		d.Unusable = fmt.Errorf("%s holds no whole manifest, no command and no Terraform that a scenario can use", r.from)
	}
	c.Gaps = d.Gaps
	d.content = c
	for file, text := range r.files {
		d.Files[file] = []byte(text)
	}
	if all != nil {
		d.Files[notesFile] = []byte(strings.Join(all, "\n") + "\n")
	}
	var err error
	d.Files[scenario.FileName], err = c.render()
	return d, err
}

// saveUnused leaves code out of the draft, and saves it under unused/ for the user to fix.
func (r *reader) saveUnused(b *block, format string, args ...any) {
	why := fmt.Sprintf(format, args...)
	if r.unusedCount++; r.unusedCount <= maxUnusedFiles {
		file := fmt.Sprintf("unused/%s-%d.txt", NameOf(b.at.file), b.at.first)
		r.files[file] += b.text()
		why += " (see " + file + ")"
	}
	r.notes.leaveOut(b.at, "%s", why)
}

// namespaces lists those that the steps work in, and those of them that no step creates.
func (r *reader) namespaces() (used, missing []string) {
	names, created := map[string]bool{"default": true}, map[string]bool{"default": true}
	for _, o := range r.objects {
		names[cmp.Or(o.get("metadata", "namespace"), "default")] = true
		if o.get("kind") == "Namespace" {
			created[o.name()] = true
		}
	}
	for _, s := range r.steps {
		namespace := cmp.Or(s.line.Value("namespace"), "default")
		names[namespace] = true
		if s.line.Subcommand == "create namespace" && len(s.line.Operands) > 0 {
			created[s.line.Operands[0]] = true
		} else if slices.ContainsFunc(s.line.Flags, func(flag command.Flag) bool { return flag.Name == "create-namespace" }) {
			created[namespace] = true
		}
	}
	r.terraformNamespaces(names, created)
	for _, name := range sortedKeys(names) {
		if name != NameOf(name) {
			continue // The step that names it is refused.
		}
		used = append(used, name)
		if !created[name] && !slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease"}, name) {
			missing = append(missing, name)
		}
	}
	return used, missing
}

// subjects are the axes in which the bug is likeliest to be.
func (r *reader) subjects() []string {
	axes := sortedKeys(r.needs)
	providers, operators := program.BuiltIn().Among(axes, program.Provider), program.BuiltIn().Among(axes, program.Operator)
	switch {
	case len(providers) > 0:
		return providers[:1]
	case len(operators) > 1:
		return slices.DeleteFunc(operators, func(axis string) bool { return axis == mesh })
	case len(operators) == 1:
		return operators
	case r.needs[program.Helm] != "":
		return []string{program.Helm}
	case r.needs[program.Kubectl] != "":
		return []string{program.Kubernetes, program.Kubectl}
	}
	return []string{program.Kubernetes}
}
