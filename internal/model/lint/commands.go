package lint

import (
	"context"
	"errors"
	"slices"

	"github.com/google/cel-go/common/ast"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// success is the result of a command that went well and said nothing.
const success = `dyn({'ok': true, 'exitCode': 0, 'stdout': '', 'stderr': '', 'output': '', 'warnings': []})`

// unexpectedFailures finds the commands that failed, though neither healthy nor a precondition rests on that.
// Such a command may never have got as far as the bug.
func unexpectedFailures(script *scenario.Script, evaluate Evaluate) (problems []error) {
	expectations := append([]string{script.Judge.Healthy.CEL}, script.Preconditions()...)
	used := labelsIn(conditionsOf(script)...)
	failed := slices.DeleteFunc(slices.Clone(script.Steps), func(step scenario.Step) bool {
		return step.Command == nil || !step.Command.MayFail || !evaluate.holds("!"+callOf(step)+".ok")
	})
	for i, step := range failed {
		// An expectation may need this failure alone, or any one of several.
		needs := func(source string) bool { return evaluate.holds(source) && !evaluate.holds(withSuccess(source, step)) }
		others := slices.Delete(slices.Clone(failed), i, i+1)
		expected := slices.ContainsFunc(expectations, func(source string) bool {
			return labelsIn(source)[callOf(step)] && !evaluate.holds(withSuccess(source, step)) || needs(withSuccess(source, others...))
		})
		if !expected && (!step.Command.OnlyReads || used[callOf(step)]) {
			problems = append(problems, step.Place.Errorf("%s failed, so it may not have got as far as the bug (see logs/%s.log); "+
				"if it fails on a healthy cluster too, say how in healthy or in a require", step.Summary, step.Command.Tool))
		}
	}
	return problems
}

func callOf(step scenario.Step) string { return "command('" + step.Command.Name + "')" }

// withSuccess rewrites a condition as if some commands had succeeded.
func withSuccess(source string, steps ...scenario.Step) string {
	for _, step := range steps {
		source = replace(source, callOf(step), func(ast.Expr) ast.Expr { return condition.Parse(success) })
	}
	return source
}

// anyFailure finds a symptom that reads nothing but whether commands have failed, so that a mistake in one would pass for the bug.
func anyFailure(script *scenario.Script) (problems []error) {
	for _, cond := range script.Judge.Symptoms {
		symptom := []string{cond.CEL}
		readsMore := func(node ast.Expr) bool {
			return condition.Called(node).Name != "" && !calls("command")(node) || selects("stdout", "stderr", "output", "warnings")(node)
		}
		if anyNode(symptom, selects("ok", "exitCode")) && !anyNode(symptom, readsMore) && !holdsOnSuccess(script, cond.CEL) {
			problems = append(problems, cond.Place.Errorf("the symptom %s is true whatever the command fails with; test its message too, as in command(NAME).stderr.contains('...')", cond.Name))
		}
	}
	return problems
}

// holdsOnSuccess reports whether a condition that reads only commands is true if they all succeed.
func holdsOnSuccess(script *scenario.Script, source string) bool {
	commands := slices.DeleteFunc(slices.Clone(script.Steps), func(step scenario.Step) bool { return step.Command == nil })
	evaluator, _ := condition.NewStatic(script.Scope) // The script was built in this scope.
	holds, _ := evaluator.Bool(context.Background(), withSuccess(source, commands...))
	return holds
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
