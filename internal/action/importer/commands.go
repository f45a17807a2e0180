package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/action/importer/shell"
	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

const (
	maxCommands = 100
	maxPause    = 2 * time.Minute
)

// addCommands replays the report's commands on its files, and makes a step of each kubectl and helm.
// Commands in backticks count only if no code block has one, since a sentence often just mentions them.
func (r *reader) addCommands() {
	r.disk = newDisk(r.blocks)
	hasBlock := slices.ContainsFunc(r.blocks, func(b *block) bool {
		return b.kind == commandBlock && !b.inline && slices.ContainsFunc([]string{"kubectl ", "k ", "helm "}, func(tool string) bool {
			return strings.Contains(" "+b.lines[0], " "+tool) && !strings.Contains(b.lines[0], " version")
		})
	})
	count := 0
	for position, b := range r.blocks {
		switch {
		case b.kind != commandBlock:
			r.passFile(b)
		case b.inline && hasBlock:
			r.notes.skip(b.at, "a command in backticks is a step only if no code block has one; if it is a step, add it to the draft")
		case r.terraform != nil:
			r.notes.leaveOut(b.at, "a report with Terraform is applied with Terraform alone")
		case count >= maxCommands || len(r.steps) >= maxCommands:
			r.notes.leaveOut(b.at, "only %d commands are read", maxCommands)
		default:
			count++
			r.readCommand(position, b)
		}
	}
}

// passFile handles a block that is not a command. A named one becomes a file.
// A manifest below a command is that command's output, unless nothing has been created yet.
func (r *reader) passFile(b *block) {
	if b.name != "" {
		r.disk.files[cleanPath(b.name)] = b
	}
	if b.kind != manifestBlock || b.after == nil || b.name != "" || len(r.steps) == 0 {
		return
	}
	last := r.steps[len(r.steps)-1]
	prints := last.from == b.after && (last.line.Value("output") != "" || last.line.Tool == program.Helm)
	if prints && (last.line.Tool == program.Helm || slices.ContainsFunc(r.steps, (*step).changes)) {
		b.kind = textBlock
	} else if prints {
		r.steps = r.steps[:len(r.steps)-1] // It would only ask for the object before it is there.
	}
}

func (s *step) changes() bool { return s.objects != nil || s.line.Tool != "" && !s.line.OnlyReads }

func (r *reader) readCommand(position int, b *block) {
	pipelines, guesses := r.shell.Read(strings.Join(b.lines, "\n"), NameOf)
	for _, guess := range guesses {
		r.notes.guess(b.at, "%s was not filled in, so %s is a guess", guess.Hole, guess.Value)
	}
	for _, pipeline := range pipelines {
		err := pipeline.Problem
		if err == nil {
			err = r.runPipeline(&step{position: position, at: b.at, from: b}, pipeline.Calls)
		}
		if err != nil {
			r.notes.leaveOut(b.at, "%v", err)
		}
	}
}

// runPipeline works out what each call prints, up to the first kubectl or helm.
func (r *reader) runPipeline(s *step, calls []shell.Call) (err error) {
	piped := ""
	for i, call := range calls {
		if call.Args[0] == "sudo" && len(call.Args) > 1 {
			call.Args = call.Args[1:]
		}
		if call.InputFile != "" {
			if piped, err = r.readFile(s, call.InputFile); err != nil {
				return err
			}
		}
		piped += call.Input
		switch call.Args[0] {
		case program.Kubectl, "k", program.Helm:
			return r.addTool(s, call, piped, calls[i+1:])
		case "istioctl":
			return r.addIstioctl(s, call.Args[1:])
		case "sleep":
			return r.addPause(s, call.Args[1:])
		}
		if piped, err = r.runOnDisk(s, call, piped); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addPause(s *step, args []string) error {
	seconds := strings.TrimSuffix(strings.Join(args, ""), "s") + "s"
	pause, err := time.ParseDuration(seconds)
	if err != nil || pause <= 0 || pause > maxPause {
		return fmt.Errorf("a pause is a number of seconds, up to %s", maxPause)
	}
	s.pause = pause.String()
	r.steps = append(r.steps, s)
	return nil
}

// addTool makes a step of a kubectl or helm command. next are the calls into which it is piped.
func (r *reader) addTool(s *step, call shell.Call, stdin string, next []shell.Call) (err error) {
	tool, args := program.Kubectl, call.Args[1:]
	if call.Args[0] == program.Helm {
		tool = program.Helm
	}
	if tool == program.Helm && len(args) == 2 && args[0] == "create" {
		return r.disk.createChart(args[1], s.at)
	}
	for i, arg := range args {
		if command.IsYAML(arg) && strings.ContainsAny(arg[:1], "/~") {
			args[i] = cleanPath(arg)
		}
	}
	s.line, err = parseForDraft(tool, args)
	if axis := r.installedBy(s.line); axis != "" {
		return r.addInstall(s, axis)
	}
	switch {
	case err != nil:
		return err
	case s.line.Subcommand == "version" || s.from.inline && len(s.line.Operands)+len(s.line.Paths) == 0:
		return nil
	case slices.ContainsFunc(next, func(later shell.Call) bool {
		return slices.Contains([]string{"kubectl", "k", "helm", "xargs"}, later.Args[0])
	}):
		return errors.New("a step cannot take the output of another; put that in a file")
	case len(next) > 0 || call.OutputFile != "":
		r.notes.remark(s.at, "the command runs without what its output is sent to")
	}
	if err := r.gather(s, stdin); err != nil {
		return err
	}
	r.steps = append(r.steps, s)
	return nil
}

// parseForDraft refuses what a scenario may do and a draft may not.
func parseForDraft(tool string, args []string) (command.Line, error) {
	line, err := command.Parse(tool, args)
	if err == nil && line.ReachesContainer() {
		err = fmt.Errorf("kubectl %s reaches into a container, so it needs kind and a real image; if the bug shows only there, add it to the draft", line.Subcommand)
	}
	return line, err
}

// gather gives a step the files that its command reads, as they are at this point.
func (r *reader) gather(s *step, stdin string) (err error) {
	if s.line.ReadsStdin && stdin == "" {
		if stdin, err = r.readFile(s, fmt.Sprintf("stdin-%d.yaml", s.position)); err != nil {
			return errors.New("its input was not pasted")
		}
	}
	for _, named := range s.line.Paths {
		r.fillPath(s, named)
	}
	view := r.disk.under(r.disk.dir)
	s.files, err = s.line.Gather(command.Source{Names: sortedKeys(view), Read: func(name string, fill bool) ([]byte, error) {
		if view[name] == nil {
			return nil, fmt.Errorf("the file %s was not pasted", name)
		}
		view[name].used = true
		if fill {
			return []byte(escape(view[name].text())), nil
		}
		return []byte(view[name].text()), nil
	}})
	if err != nil {
		return fmt.Errorf("a file that it reads was not pasted, or cannot be used: %w", err)
	}
	sent := []string{stdin}
	for _, name := range sortedKeys(s.files) {
		sent = append(sent, string(s.files[name]))
	}
	for _, text := range sent {
		objects, _ := parseObjects(s.at, text) // The tool gets a broken file as it is.
		r.objects = append(r.objects, slices.DeleteFunc(objects, func(o object) bool { return o.get("kind") == "" })...)
	}
	if s.line.ReadsStdin {
		s.stdin = escape(stdin)
	}
	return nil
}
