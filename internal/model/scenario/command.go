package scenario

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// CommandFormat is a kubectl or a helm step.
type CommandFormat struct {
	Args    []text `yaml:"args" doc:"The arguments, without the tool's name. No shell reads them."`
	Name    text   `yaml:"name" doc:"The name by which conditions read the result, with 'command()'."`
	Stdin   text   `yaml:"stdin" doc:"The file that it reads as its standard input, for '-f -' or '-i'."`
	MayFail bool   `yaml:"mayFail" doc:"True to go on after an exit code other than 0."`
	Poll    bool   `yaml:"poll" doc:"True to run it afresh whenever a later condition reads its result, and not here. It needs a name, and may fail."`
}

// Command is one run of kubectl or helm.
type Command struct {
	command.Line `json:"-"`
	// Written holds the arguments as the scenario has them, with their placeholders filled in.
	Written []string
	// Name is that of its result. One that may fail always has one.
	Name    string
	MayFail bool
	// Poll is set if it runs whenever a condition reads its result.
	Poll bool
	// Files is all that its working folder holds, and Stdin names one of them.
	Files map[string]string
	Stdin string
	// Objects are those that it sends, as far as its files tell.
	Objects []Manifest `json:"-"`
}

// Command reads a step that runs a tool.
func (b *Builder) Command(tool string, format CommandFormat) *Command {
	if !b.Programs.Plays(tool, program.Tool) {
		b.Failf("this scenario defines a program named %s, which hides the one that this step runs; rename that program", tool)
	}
	made := &Command{Name: format.Name.Value, MayFail: format.MayFail || format.Poll, Poll: format.Poll, Files: map[string]string{}}
	for _, argument := range format.Args {
		made.Written = append(made.Written, b.Text(argument))
	}
	b.failAt(b.Place, b.fillCommand(made, tool, b.Text(format.Stdin)))
	if made.Poll && made.Name == "" {
		b.Failf("poll needs a name, by which a condition reads the result")
	} else if made.Poll && !made.OnlyReads && made.Subcommand != "exec" {
		b.Failf("poll runs a command again and again, and %s %s may write; poll kubectl exec or a command that only reads, such as get", tool, made.Subcommand)
	}
	b.nameCommand(made)
	return made
}

// fillCommand parses a command's arguments, and reads the files that they name.
func (b *Builder) fillCommand(made *Command, tool, stdin string) (err error) {
	made.Line, err = command.Parse(tool, made.Written)
	switch {
	case err != nil:
		return err
	case made.IsOn("stdin") && stdin != "":
		made.Stdin = path.Clean(stdin)
		made.Paths = append(made.Paths, command.Path{Name: made.Stdin, Use: command.Data})
	case made.ReadsStdin != (stdin != ""):
		return fmt.Errorf("stdin names the file that %s reads for -f - or -i; give both or neither", tool)
	case stdin != "":
		made.Stdin = path.Clean(stdin)
		made.Paths = append(made.Paths, command.Path{Name: made.Stdin, Use: command.Values})
	}
	names := slices.DeleteFunc(slices.Concat(b.folder.names, b.folder.under(b.subfolder)), func(name string) bool { return name == FileName })
	files, err := made.Gather(command.Source{Names: distinct(names), Read: b.commandFile})
	for _, name := range slices.Sorted(maps.Keys(files)) {
		made.Files[name] = string(files[name])
		if err == nil && made.sends(name) {
			made.addObjects(b.folder.display(name), files[name])
		}
	}
	return err
}

// commandFile reads a file for a tool. One without placeholders stays byte for byte, since a bug may be about its form.
func (b *Builder) commandFile(name string, fill bool) ([]byte, error) {
	file, content, err := b.folder.find(b.atLine(0), b.subfolder, name)
	if err != nil || !fill {
		return content, err
	}
	if text, err := yamlfile.UTF8(file, content); err != nil || !bytes.Contains(text, []byte("${{")) {
		return content, nil //nolint:nilerr // The tool says what it makes of it.
	}
	documents, err := yamlfile.Documents(file, content)
	if err != nil {
		return nil, err
	}
	var filled [][]byte
	for _, document := range documents {
		value, err := plainValue(file, document, b.static)
		if err != nil {
			return nil, err
		}
		encoded, _ := yaml.Marshal(value) // It was made from JSON.
		if path.Ext(name) == ".json" {
			encoded, _ = yaml.YAMLToJSON(encoded)
		}
		filled = append(filled, encoded)
	}
	return bytes.Join(filled, []byte("---\n")), nil
}

// sends reports whether the command sends the objects of a file to the API server.
func (c *Command) sends(name string) bool {
	return c.Tool == program.Kubectl && slices.Contains([]string{"apply", "create", "replace"}, c.Subcommand) &&
		(name == c.Stdin || slices.ContainsFunc(c.Paths, func(p command.Path) bool { return p.Use == command.Manifests && p.Holds(name) }))
}

// addObjects adds the objects of a file. It skips what it cannot read, which kubectl will report.
func (c *Command) addObjects(file string, content []byte) {
	documents, _ := yamlfile.Documents(file, content)
	for _, document := range documents {
		value, _ := plainValue(file, document, nil)
		found, _ := objectsIn(yamlfile.Place{File: file, Line: document.Line}, value)
		for _, manifest := range found {
			if manifest.Object.GetNamespace() == "" {
				manifest.Object.SetNamespace(c.Value("namespace"))
			}
		}
		c.Objects = append(c.Objects, found...)
	}
}

// nameCommand lets later conditions read a command's result.
func (b *Builder) nameCommand(made *Command) {
	if made.Name == "" && made.MayFail {
		made.Name = fmt.Sprint("step ", len(b.made.Steps)+1)
	}
	if made.Name == "" {
		return
	}
	// With versioned, the two steps may be for different versions.
	if slices.Contains(b.made.Scope.Commands, made.Name) && !b.versioned {
		b.Failf("an earlier command is named %s too; give each a name of its own", made.Name)
	}
	b.made.Scope.Commands = append(b.made.Scope.Commands, made.Name)
	b.live.AllowCommand(made.Name)
}

// namePolled lets conditions name a polled command that this cell leaves out, so that one judge serves the variants with and without it.
func (b *Builder) namePolled(written writtenStep) {
	var format CommandFormat
	if written.verb.shape == reflect.TypeOf(format) && written.node.Decode(&format) == nil && format.Poll {
		b.leftOut = append(b.leftOut, format.Name.Value)
		b.live.AllowCommand(format.Name.Value)
	}
}

// Sent lists the objects that a step is known to send.
func (s Step) Sent() []Manifest {
	if s.Command != nil {
		return s.Command.Objects
	}
	return s.Apply
}

// Text joins the command's arguments and its files.
func (c *Command) Text() string {
	return strings.Join(slices.AppendSeq(slices.Clone(c.Written), maps.Values(c.Files)), "\n")
}

var (
	// wholeValues matches a template that takes the values as a whole, and so may use any key.
	wholeValues = regexp.MustCompile(`\.Values($|[^.\w]|\.AsMap)|(?i)to(yaml|json) +[.$] `)
	chartWord   = regexp.MustCompile(`[\w-]+`)
)

// unusedSettings finds the values that a variant sets for Helm and its control does not, and which the chart never mentions.
func unusedSettings(script, control *Script) (problems []error) {
	var shared []command.Flag
	for _, step := range control.Commands() {
		shared = append(shared, step.Command.Flags...)
	}
	for _, step := range script.Commands() {
		chart := strings.Join(slices.Collect(maps.Values(step.Command.Files)), "\n")
		for _, flag := range step.Command.Flags {
			for _, key := range flag.SetKeys() {
				if slices.Contains(shared, flag) || strings.Contains(chart, key) || wholeValues.MatchString(chart) {
					continue
				}
				fix := "correct the key"
				if near := suggest.Slip(key, chartWord.FindAllString(chart, -1)); near != "" {
					fix = "write " + near
				}
				problems = append(problems, step.Place.Errorf("--%s gives the value %s, which the chart never mentions; %s", flag.Name, key, fix))
			}
		}
	}
	return problems
}

// Commands lists the kubectl and helm steps. The script may be nil.
func (s *Script) Commands() []Step {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return step.Command == nil })
}

// ReachesContainer returns the first step that runs a program in a container or reads its output, or nil.
func (s *Script) ReachesContainer() *Step {
	for _, step := range s.Commands() {
		if step.Command.ReachesContainer() {
			return &step
		}
	}
	return nil
}
