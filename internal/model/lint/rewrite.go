package lint

import (
	"cmp"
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
		all = append(all, rewritesOf(script, cond, func(r rewrite) bool { return !written[r.to] && (!r.oftenRight || inHealthy[r.from]) })...)
	}
	return all[:min(len(all), maxRewrites)]
}

// rewritesOf returns the wanted rewrites of one condition.
func rewritesOf(script *scenario.Script, cond scenario.Condition, wanted func(rewrite) bool) (all []rewrite) {
	tree := condition.Parse(cond.CEL)
	for _, mistake := range likelyMistakes(script) {
		if mistake.needs != nil && !condition.Contains(tree, mistake.needs) {
			continue
		}
		done := map[string]bool{}
		for _, node := range condition.Nodes(tree) {
			for i, meant := range mistake.instead(node) {
				if r := (rewrite{likelyMistake: mistake, cond: cond, from: label(node), to: label(meant)}); !done[r.id()] && wanted(r) && len(all) < maxRewrites {
					done[r.id()] = true
					r.source = replace(cond.CEL, r.from, func(same ast.Expr) ast.Expr { return nth(mistake.instead(same), i, same) })
					all = append(all, r)
				}
			}
		}
	}
	return all
}

// holds reports whether the rewritten condition is true, and not just because any other value would make it so.
func (r rewrite) holds(evaluate Evaluate) bool {
	anyOther := func(ast.Expr) ast.Expr { return text("kuberepro: no such value") }
	return evaluate.holds(r.source) && (!r.spelling || !evaluate.holds(replace(r.cond.CEL, r.from, anyOther)))
}

// WouldHold returns a small change that makes a condition true, as "with .reason for .type", or "".
func WouldHold(script *scenario.Script, source string, evaluate Evaluate) string {
	if evaluate.holds(source) {
		return ""
	}
	written := labelsIn(source)
	for _, r := range rewritesOf(script, scenario.Condition{CEL: source}, func(r rewrite) bool { return !written[r.to] }) {
		if r.holds(evaluate) {
			return r.change()
		}
	}
	return ""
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
		if (r.spelling || slices.Contains(falseInControl, r.id())) && r.holds(evaluate) {
			problems = append(problems, r.cond.Place.Errorf("the symptom %s %s; write that if it is what you mean, and if it is what a healthy cluster has, say so in healthy", r.cond.Name, r.finding()))
		}
	}
	return append(problems, unexpectedFailures(script, evaluate)...)
}

func (r rewrite) finding() string {
	if r.spelling {
		return "would be true " + r.change()
	}
	return "would be true here, and not in the control, " + r.change()
}

func (r rewrite) change() string { return cmp.Or(r.cause, "with "+r.to+" for "+r.from) }
