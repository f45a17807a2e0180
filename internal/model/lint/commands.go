package lint

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// success is the result of a command that went well and said nothing.
const success = `dyn({'ok': true, 'exitCode': 0, 'stdout': '', 'stderr': '', 'output': '', 'warnings': []})`

// unexpectedFailures finds the commands that failed, though healthy and the preconditions would hold as well had they not.
// Such a command may never have got as far as the bug.
func unexpectedFailures(script *scenario.Script, evaluate Evaluate) (problems []error) {
	expectations := append([]string{script.Judge.Healthy.CEL}, script.Preconditions()...)
	for _, step := range script.Steps {
		if step.Command == nil || !step.Command.MayFail {
			continue
		}
		name := step.Command.Name
		call := regexp.MustCompile(`\bcommand\(\s*['"]` + regexp.QuoteMeta(name) + `['"]\s*\)`)
		failed, _ := evaluate("!command(" + strconv.Quote(name) + ").ok")
		if !failed || step.Command.OnlyReads && !call.MatchString(script.Conditions()) {
			continue
		}
		expected := slices.ContainsFunc(expectations, func(source string) bool {
			if !call.MatchString(source) {
				return false
			}
			holds, _ := evaluate(call.ReplaceAllLiteralString(source, success))
			return !holds
		})
		if !expected {
			problems = append(problems, step.Place.Errorf("%s failed, so it may not have got as far as the bug (see logs/%s.log); "+
				"if it fails on a healthy cluster too, say how in healthy or in a require", step.Summary, step.Command.Tool))
		}
	}
	return problems
}

// checkWarnings finds a symptom that listens where nothing is heard.
func (l *linter) checkWarnings(s subject) {
	heard := func(step scenario.Step) bool {
		return step.Terraform == nil && step.Require == nil && step.Verb != "upgrade"
	}
	if s.symptom && s.Warnings && !slices.ContainsFunc(l.script.Steps, heard) {
		l.add(s, true, errors.New("warnings() is always empty, since it has none of those to Terraform or an operator; read terraform(NAME).warnings or a log"))
	}
}

// otherCommands gives the other commands, whose output a symptom may have been meant to read.
func otherCommands(_ string, script *scenario.Script) (calls []string) {
	for _, name := range script.Scope.Commands {
		calls = append(calls, "command("+strconv.Quote(name))
	}
	return calls
}
