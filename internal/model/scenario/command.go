package scenario

import (
	"bytes"
	"fmt"
	"maps"
	"path"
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
	Args    []text `yaml:"args"`
	Name    text   `yaml:"name"`
	Stdin   text   `yaml:"stdin"`
	MayFail bool   `yaml:"mayFail"`
}

// Command is one run of kubectl or helm.
type Command struct {
	command.Line `json:"-"`
	// Written holds the arguments as the scenario has them, with their placeholders filled in.
	Written []string
	// Name is that of its result. One that may fail always has one.
	Name    string
	MayFail bool
	// Files is all that its working folder holds, and Stdin names one of them.
	Files map[string]string
	Stdin string
	// Objects are those that it sends, as far as its files tell.
	Objects []Manifest `json:"-"`
}

// Command reads a step that runs a tool.
func (b StepBuilder) Command(tool string, format CommandFormat) (*Command, error) {
	if !b.of.Programs.Plays(tool, program.Tool) {
		return nil, b.Place.Errorf("this scenario defines a program named %s, which hides the one that this step runs; rename that program", tool)
	}
	made := &Command{Name: format.Name.Value, MayFail: format.MayFail, Files: map[string]string{}}
	for _, argument := range format.Args {
		filled, err := b.Text(argument)
		if err != nil {
			return nil, err
		}
		made.Written = append(made.Written, filled)
	}
	stdin, err := b.Text(format.Stdin)
	if err != nil {
		return nil, err
	}
	if err := b.of.fillCommand(made, tool, stdin); err != nil {
		return nil, b.Place.Errorf("%w", err)
	}
	return made, b.nameCommand(made)
}

func (b *builder) fillCommand(made *Command, tool, stdin string) (err error) {
	made.Line, err = command.Parse(tool, made.Written)
	switch {
	case err != nil:
		return err
	case made.ReadsStdin != (stdin != ""):
		return fmt.Errorf("stdin names the file that %s reads for -f -; give both or neither", tool)
	case stdin != "":
		made.Stdin = path.Clean(stdin)
		made.Paths = append(made.Paths, command.Path{Name: made.Stdin, Use: command.Values})
	}
	names := slices.DeleteFunc(slices.Concat(b.folder.names, b.folder.under(b.subfolder)), func(name string) bool { return name == FileName })
	files, err := made.Gather(command.Source{Names: slices.Compact(slices.Sorted(slices.Values(names))), Read: b.commandFile})
	for _, name := range slices.Sorted(maps.Keys(files)) {
		made.Files[name] = string(files[name])
		if err == nil && made.sends(name) {
			made.addObjects(b.folder.display(name), files[name])
		}
	}
	return err
}

// commandFile leaves a file without placeholders as it is, since its very form may be what a bug is about.
func (b *builder) commandFile(name string, fill bool) ([]byte, error) {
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

func (c *Command) sends(name string) bool {
	return c.Tool == program.Kubectl && slices.Contains([]string{"apply", "create", "replace"}, c.Subcommand) &&
		(name == c.Stdin || slices.ContainsFunc(c.Paths, func(p command.Path) bool { return p.Use == command.Manifests && p.Holds(name) }))
}

// addObjects passes over what it cannot read, of which kubectl is the judge.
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

func (b StepBuilder) nameCommand(made *Command) error {
	scope := &b.of.made.Scope
	if made.Name == "" && made.MayFail {
		made.Name = fmt.Sprint("step ", len(b.of.made.Steps)+1)
	}
	if made.Name == "" {
		return nil
	}
	// Steps for other versions are built together, so there it is no mistake.
	if slices.Contains(scope.Commands, made.Name) && !b.of.allVersions {
		return b.Place.Errorf("an earlier command is named %s too; give each a name of its own", made.Name)
	}
	scope.Commands = append(scope.Commands, made.Name)
	b.of.live.AllowCommand(made.Name)
	return nil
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

// idleSettings finds the values that a variant sets for Helm and its control does not, and which the chart never mentions.
func idleSettings(script, control *Script) (problems []error) {
	var shared []command.Flag
	if control != nil {
		for _, step := range control.Steps {
			if step.Command != nil {
				shared = append(shared, step.Command.Flags...)
			}
		}
	}
	for _, step := range script.Steps {
		if step.Command == nil {
			continue
		}
		for _, flag := range step.Command.Flags {
			if !slices.Contains(shared, flag) {
				problems = append(problems, step.idleKeys(flag)...)
			}
		}
	}
	return problems
}

func (s Step) idleKeys(flag command.Flag) (problems []error) {
	for _, key := range flag.SetKeys() {
		chart := strings.Join(slices.Collect(maps.Values(s.Command.Files)), "\n")
		if strings.Contains(chart, key) || wholeValues.MatchString(chart) {
			continue
		}
		fix := "correct the key"
		if near := suggest.Slip(key, chartWord.FindAllString(chart, -1)); near != "" {
			fix = "write " + near
		}
		problems = append(problems, s.Place.Errorf("--%s gives the value %s, which the chart never mentions; %s", flag.Name, key, fix))
	}
	return problems
}
