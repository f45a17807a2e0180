package lint

import (
	"errors"
	"slices"

	"github.com/google/cel-go/common/ast"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// success is the result of a command that went well and said nothing.
const success = `dyn({'ok': true, 'exitCode': 0, 'stdout': '', 'stderr': '', 'output': '', 'warnings': []})`

// unexpectedFailures finds the commands that failed, though healthy and the preconditions would hold as well had they not.
// Such a command may never have got as far as the bug.
func unexpectedFailures(script *scenario.Script, evaluate Evaluate) (problems []error) {
	expectations := append([]string{script.Judge.Healthy.CEL}, script.Preconditions()...)
	used := labelsIn(conditionsOf(script)...)
	for _, step := range script.Steps {
		if step.Command == nil || !step.Command.MayFail {
			continue
		}
		call := "command('" + step.Command.Name + "')"
		if !evaluate.holds("!"+call+".ok") || step.Command.OnlyReads && !used[call] {
			continue
		}
		expected := slices.ContainsFunc(expectations, func(source string) bool {
			return labelsIn(source)[call] && !evaluate.holds(withSuccess(source, call))
		})
		if !expected {
			problems = append(problems, step.Place.Errorf("%s failed, so it may not have got as far as the bug (see logs/%s.log); "+
				"if it fails on a healthy cluster too, say how in healthy or in a require", step.Summary, step.Command.Tool))
		}
	}
	return problems
}

// withSuccess rewrites a condition as if a command had succeeded.
func withSuccess(source, call string) string {
	return replace(source, call, func(ast.Expr) ast.Expr { return condition.Parse(success) })
}

// checkWarnings finds a symptom that reads warnings(), where no step can get one.
func (l *linter) checkWarnings(s subject) {
	warned := func(step scenario.Step) bool {
		return step.Terraform == nil && step.Require == nil && step.Verb != "upgrade"
	}
	if s.symptom && s.Warnings && !slices.ContainsFunc(l.script.Steps, warned) {
		l.add(s, true, errors.New("warnings() is always empty, since it has none of those to Terraform or an operator; read terraform(NAME).warnings or a log"))
	}
}
