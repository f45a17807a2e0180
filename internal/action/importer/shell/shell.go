// Package shell reads the command lines of a report into lists of arguments. It runs nothing and reads no file.
package shell

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxPipelines is how many commands one script may come to, once its loops are written out.
	maxPipelines = 50
	// maxTries is how often a command is parsed in search of its end.
	maxTries = 100
)

// Call is one program with its arguments.
type Call struct {
	Args []string
	// Input is the text of a here-document.
	Input                 string
	InputFile, OutputFile string
	Append                bool
}

// Pipeline is calls that are joined by pipes, or else the reason why they cannot be read. No reason repeats an argument.
type Pipeline struct {
	Calls   []Call
	Problem error
}

// Reader remembers the variables that earlier scripts have set.
type Reader struct {
	variables map[string]string
	found     []Pipeline
	guesses   []Guess
	guess     func(string) string
}

// Guess is a value that was made up.
type Guess struct{ Hole, Value string }

var (
	errSyntax   = errors.New("a shell would not take it")
	errComputed = errors.New("it uses the output of another command")
	errCompound = errors.New("it is a loop, a test or a function of the shell")

	// Hole matches words in <> that stand for a name.
	Hole = regexp.MustCompile(`<[A-Za-z](?:[\w -]*\w)?>`)
	// longRange matches braces that would expand to a great many words.
	longRange = regexp.MustCompile(`\{-?\d+\.\.-?\d{3,}|\{-?\d{3,}\.\.|(\{[^{}\s"]*(,|\.\.)[^{}\s"]*\}\S*){3}`)
)

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script+"\n"), "")
}

// Length returns how many of the lines the first command takes. It is 1 for a command that never ends.
func Length(lines []string) int {
	// Only a line that could end what is open is worth another parse.
	for count, tries := 1, 0; count <= len(lines) && tries < maxTries; count++ {
		last := strings.TrimSpace(lines[count-1])
		inDocument := count > 1 && strings.Contains(lines[0], "<<") && (strings.ContainsAny(last, ":{}") || strings.HasPrefix(last, "- ") || last == "" || last == "---")
		if strings.HasSuffix(last, `\`) || inDocument {
			continue
		}
		tries++
		_, err := parse(Hole.ReplaceAllString(strings.Join(lines[:count], "\n"), "x"))
		if !syntax.IsIncomplete(err) && (err == nil || !strings.Contains(err.Error(), "unclosed here-document")) {
			return count
		}
	}
	return 1
}

// Read returns the pipelines of a script, in order. It fills each <name> before a here-document, and each variable that was never set, with what guess makes of it.
func (r *Reader) Read(script string, guess func(string) string) ([]Pipeline, []Guess) {
	r.found, r.guesses, r.guess = nil, nil, guess
	words, _, _ := strings.Cut(script, "<<")
	file, err := parse(Hole.ReplaceAllStringFunc(words, r.fill) + script[len(words):])
	switch {
	case err != nil:
		return []Pipeline{{Problem: errSyntax}}, nil
	case longRange.MatchString(script):
		return []Pipeline{{Problem: errCompound}}, nil
	}
	if r.variables == nil {
		r.variables = map[string]string{}
	}
	r.statements(file.Stmts)
	if len(r.found) > maxPipelines {
		return []Pipeline{{Problem: errCompound}}, nil
	}
	return r.found, r.guesses
}

func (r *Reader) fill(hole string) string {
	r.guesses = append(r.guesses, Guess{hole, r.guess(hole)})
	return r.guess(hole)
}

// fillVariables sets those that a node uses, and that nothing has set.
func (r *Reader) fillVariables(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if use, is := node.(*syntax.ParamExp); is && use.Exp == nil && use.Param != nil {
			if _, set := r.variables[use.Param.Value]; !set {
				r.variables[use.Param.Value] = r.fill("$" + use.Param.Value)
			}
		}
		return true
	})
}

func (r *Reader) config() *expand.Config {
	return &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return r.variables[name] }),
		NoUnset:   true,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errComputed },
	}
}

func (r *Reader) statements(statements []*syntax.Stmt) {
	for _, statement := range statements {
		if len(r.found) <= maxPipelines {
			r.statement(statement)
		}
	}
}

func (r *Reader) statement(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case *syntax.DeclClause:
		r.assign(command.Args)
		return
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt)
		}
		return
	case *syntax.ForClause:
		r.loop(command)
		return
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			r.assign(command.Assigns)
			return
		}
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
			r.statement(command.X)
			if command.Op == syntax.AndStmt {
				r.statement(command.Y)
			}
			return
		}
	}
	calls, err := r.calls(statement)
	r.found = append(r.found, Pipeline{calls, err})
}

// assign forgets a variable whose value cannot be known, so that the commands which use it are not read.
func (r *Reader) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Value == nil {
			continue
		}
		value, err := expand.Literal(r.config(), assignment.Value)
		if err != nil || len(value) > 1<<16 {
			value = ""
		}
		r.variables[assignment.Name.Value] = value
	}
}

func (r *Reader) loop(loop *syntax.ForClause) {
	over, isList := loop.Loop.(*syntax.WordIter)
	if !isList {
		r.found = append(r.found, Pipeline{Problem: errCompound})
		return
	}
	items, err := expand.Fields(r.config(), over.Items...)
	if err != nil {
		r.found = append(r.found, Pipeline{Problem: errComputed})
	}
	for _, item := range items {
		r.variables[over.Name.Value] = item
		r.found = append(r.found, Pipeline{Calls: []Call{{Args: []string{"true"}}}}) // It counts towards the limit.
		r.statements(loop.Do)
	}
}

func (r *Reader) calls(statement *syntax.Stmt) ([]Call, error) {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		first, err := r.calls(command.X)
		if err != nil {
			return nil, err
		}
		rest, err := r.calls(command.Y)
		return append(first, rest...), err
	case *syntax.CallExpr:
		r.fillVariables(statement)
		args, err := expand.Fields(r.config(), command.Args...)
		if err != nil || len(args) == 0 {
			return nil, errComputed
		}
		call := Call{Args: args}
		for _, redirect := range statement.Redirs {
			if r.redirect(&call, redirect) != nil {
				return nil, errComputed
			}
		}
		return []Call{call}, nil
	}
	return nil, errCompound
}

func (r *Reader) redirect(call *Call, redirect *syntax.Redirect) error {
	word, err := expand.Literal(r.config(), redirect.Word)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		isQuoted := redirect.Word.Lit() == "" || strings.Contains(redirect.Word.Lit(), `\`)
		if isQuoted && redirect.Hdoc != nil {
			call.Input = redirect.Hdoc.Lit()
		} else {
			call.Input, err = expand.Document(r.config(), redirect.Hdoc)
		}
	case syntax.WordHdoc:
		call.Input = word + "\n"
	case syntax.RdrIn:
		call.InputFile = word
	case syntax.RdrOut, syntax.AppOut:
		if redirect.N == nil && word != "/dev/null" {
			call.OutputFile = word
			call.Append = redirect.Op == syntax.AppOut
		}
	}
	return err
}
