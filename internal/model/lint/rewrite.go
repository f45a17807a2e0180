package lint

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// maxRewrites bounds the expressions that are evaluated after a decision.
const maxRewrites = 200

// Evaluate runs a condition on the cell's last sample.
type Evaluate func(source string) (bool, error)

func (evaluate Evaluate) holds(source string) bool {
	holds, _ := evaluate(source)
	return holds
}

// label returns the part of a node by which two uses count as the same, and by which messages name it.
// It leaves out whose field is read: pod.metadata.labels has the label .labels.
func label(e ast.Expr) string {
	call := e.AsCall()
	args := call.Args()
	operand, field := condition.Field(e)
	switch {
	case field != "" && operand.AsIdent() != "values":
		return "." + field
	case call.FunctionName() == operators.Index:
		return label(args[0]) + "[" + label(args[1]) + "]"
	case call.FunctionName() == operators.Equals:
		return label(args[0]) + " == " + label(args[1])
	case call.IsMemberFunction() && len(args) == 1:
		return label(call.Target()) + "." + call.FunctionName() + "(" + label(args[0]) + ")"
	}
	return condition.Source(e)
}

// labelsIn returns the label of every node in some conditions.
func labelsIn(sources ...string) map[string]bool {
	labels := map[string]bool{}
	for _, source := range sources {
		for _, node := range condition.Nodes(condition.Parse(source)) {
			labels[label(node)] = true
		}
	}
	return labels
}

// conditionsOf lists the judge's expressions and the preconditions.
func conditionsOf(script *scenario.Script) []string {
	sources := script.Preconditions()
	for _, cond := range script.Judge.All() {
		sources = append(sources, cond.CEL, cond.Rising)
	}
	return sources
}

// replace rewrites each node of a condition that has a label.
func replace(source, from string, with func(ast.Expr) ast.Expr) string {
	tree := condition.Parse(source)
	for _, node := range slices.DeleteFunc(condition.Nodes(tree), func(node ast.Expr) bool { return label(node) != from }) {
		node.SetKindCase(with(build.CopyExpr(node)))
	}
	return condition.Source(tree)
}

// withDefault rewrites a.field as a.?field.orValue(zero).
func withDefault(source, field, zero string) string {
	return replace(source, "."+field, func(node ast.Expr) ast.Expr {
		operand, _ := condition.Field(node)
		return build.NewMemberCall(0, "orValue", build.NewCall(0, operators.OptSelect, operand, text(field)), condition.Parse(zero))
	})
}

// rewrite is a symptom with one likely mistake corrected.
type rewrite struct {
	likelyMistake
	cond scenario.Condition
	// from and to are the labels of the part that has changed.
	from, to string
	source   string
}

func (r rewrite) id() string { return r.cond.Name + ": " + r.from + " to " + r.to }

// rewrites tries each likely mistake on each symptom. It leaves out a form that some condition has, since its author then tells the two apart.
func rewrites(script *scenario.Script) (all []rewrite) {
	written, inHealthy := labelsIn(conditionsOf(script)...), labelsIn(script.Judge.Healthy.CEL)
	for _, cond := range script.Judge.Symptoms {
		tree := condition.Parse(cond.CEL)
		for _, mistake := range likelyMistakes(script) {
			if mistake.needs != nil && !condition.Contains(tree, mistake.needs) {
				continue
			}
			done := map[string]bool{}
			for _, node := range condition.Nodes(tree) {
				for i, meant := range mistake.instead(node) {
					r := rewrite{likelyMistake: mistake, cond: cond, from: label(node), to: label(meant)}
					if done[r.id()] || written[r.to] || mistake.oftenRight && !inHealthy[r.from] || len(all) == maxRewrites {
						continue
					}
					done[r.id()] = true
					r.source = replace(cond.CEL, r.from, func(same ast.Expr) ast.Expr { return nth(mistake.instead(same), i, same) })
					all = append(all, r)
				}
			}
		}
	}
	return all
}

func nth(choices []ast.Expr, i int, otherwise ast.Expr) ast.Expr {
	if i < len(choices) {
		return choices[i]
	}
	return otherwise
}

// FalseRewrites names the rewritten symptoms that are false in a control.
func FalseRewrites(script *scenario.Script, evaluate Evaluate) (ids []string) {
	for _, r := range rewrites(script) {
		if r.spelling {
			continue
		}
		if holds, err := evaluate(r.source); !holds && err == nil {
			ids = append(ids, r.id())
		}
	}
	return ids
}

// NearMisses finds the symptoms that are false as they are written, and true with one likely mistake corrected.
// It also finds the commands that failed in a way of which no condition speaks.
func NearMisses(script *scenario.Script, evaluate Evaluate, falseInControl []string) (problems []error) {
	for _, r := range rewrites(script) {
		switch {
		case !r.spelling && !slices.Contains(falseInControl, r.id()):
		case !evaluate.holds(r.source):
		case r.spelling && evaluate.holds(replace(r.cond.CEL, r.from, func(ast.Expr) ast.Expr { return text("kuberepro: no such value") })):
			// It is true of anything but the written value.
		default:
			problems = append(problems, r.cond.Place.Errorf("the symptom %s %s; write that if it is what you mean, and if it is what a healthy cluster has, say so in healthy", r.cond.Name, r.finding()))
		}
	}
	return append(problems, unexpectedFailures(script, evaluate)...)
}

func (r rewrite) finding() string {
	switch {
	case r.cause != "":
		return "would be true " + r.cause
	case r.spelling:
		return fmt.Sprintf("would be true with %s for %s", r.to, r.from)
	}
	return fmt.Sprintf("would be true here, and not in the control, with %s for %s", r.to, r.from)
}
