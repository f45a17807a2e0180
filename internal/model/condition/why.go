package condition

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// boundValues is the variable through which a part of a condition gets the variables of the macros around it.
const boundValues = "kuberepro_bound"

// binding is a variable of a macro.
type binding struct {
	name string
	sample
}

// sample is the value of a part of a condition. It is nil if that part fails.
type sample struct {
	value ref.Val
	err   error
	// secret is set if a Secret was read for it.
	secret bool
}

// explainer walks the syntax tree of a condition, and evaluates its parts one by one.
type explainer struct {
	*Evaluator
	ctx   context.Context
	reads *reads
	facts Facts
}

// Why returns the values on which a true condition rests. What cannot be worked out only makes the list shorter.
func (e *Evaluator) Why(ctx context.Context, source string) Facts {
	return e.explain(ctx, func(x *explainer) { x.why(Parse(source), true, nil) })
}

// Parts returns the value of every part of a condition, whether that is true, is false or fails.
func (e *Evaluator) Parts(ctx context.Context, source string) Facts {
	return e.explain(ctx, func(x *explainer) { x.parts(Parse(source), nil) })
}

func (e *Evaluator) explain(ctx context.Context, walk func(*explainer)) Facts {
	ctx, stop := context.WithTimeout(ctx, timeLimit)
	defer stop()
	x := &explainer{Evaluator: e, ctx: ctx, reads: &reads{Environment: e.environment}}
	defer e.Observe(e.environment)
	defer delete(e.variables, boundValues)
	e.Observe(x.reads)
	walk(x)
	return x.facts
}

// part evaluates a part of the condition, with the variables of the macros around it.
func (x *explainer) part(e ast.Expr, scope []binding) (got sample) {
	source, values := Source(e), make([]ref.Val, len(scope))
	for i, bound := range slices.Backward(scope) {
		source = fmt.Sprintf("cel.bind(%s, %s[%d], %s)", bound.name, boundValues, i, source)
		values[i] = bound.value
		got.secret = got.secret || bound.secret && Contains(e, func(node ast.Expr) bool { return node.AsIdent() == bound.name })
	}
	x.variables[boundValues], x.reads.objects = values, nil
	if value, err := x.evaluate(x.ctx, source); err == nil {
		got.value = value
	} else {
		got.err = err
	}
	got.secret = got.secret || slices.ContainsFunc(x.reads.objects, func(object map[string]any) bool { return object["kind"] == "Secret" })
	return got
}

func (x *explainer) is(e ast.Expr, truth bool, scope []binding) bool {
	return x.part(e, scope).value == types.Bool(truth)
}

// why adds the facts that give an expression its truth value. It follows CEL's short cuts, so it reads nothing that the condition did not.
func (x *explainer) why(e ast.Expr, truth bool, scope []binding) {
	if len(x.facts) > maxFacts {
		return
	}
	call := e.AsCall()
	args := call.Args()
	switch name := call.FunctionName(); {
	case name == operators.LogicalNot:
		x.why(args[0], !truth, scope)
	case name == operators.LogicalAnd, name == operators.LogicalOr:
		x.whyLogical(args, truth, (name == operators.LogicalAnd) == truth, scope)
	case name == operators.Conditional:
		chosen := x.is(args[0], true, scope)
		x.why(args[0], chosen, scope)
		x.why(map[bool]ast.Expr{true: args[1], false: args[2]}[chosen], truth, scope)
	case name == "bind" && len(args) == 3:
		if bound := x.part(args[1], scope); bound.value != nil {
			x.why(args[2], truth, append(slices.Clip(scope), binding{args[0].AsIdent(), bound}))
		}
	case isMacro(call, operators.Exists, operators.ExistsOne, operators.All):
		x.whyQuantified(call, truth, scope)
	default:
		first := len(x.facts)
		x.show(compared(e), scope)
		if truth && len(x.facts) > first {
			x.facts[first].sought = soughtBy(call)
		}
	}
}

// isMacro reports whether a call is one of some macros that take a variable and a predicate.
func isMacro(call ast.CallExpr, names ...string) bool {
	return call.IsMemberFunction() && len(call.Args()) == 2 && slices.Contains(names, call.FunctionName())
}

// soughtBy returns what contains() or matches() looks for, if that is a literal.
func soughtBy(call ast.CallExpr) *regexp.Regexp {
	args := call.Args()
	if len(args) == 0 {
		return nil
	}
	literal := Literal(args[len(args)-1])
	pattern := map[string]string{"contains": regexp.QuoteMeta(literal), "matches": literal}[call.FunctionName()]
	if pattern == "" {
		return nil
	}
	sought, _ := regexp.Compile(pattern) // It has matched.
	return sought
}

func (x *explainer) whyLogical(operands []ast.Expr, truth, needsAll bool, scope []binding) {
	for _, operand := range operands {
		if needsAll {
			x.why(operand, truth, scope)
		} else if x.is(operand, truth, scope) {
			x.why(operand, truth, scope)
			return
		}
	}
}

// whyQuantified names the item that settles exists() or all(). Where it takes every item, the first stands for them.
func (x *explainer) whyQuantified(call ast.CallExpr, truth bool, scope []binding) {
	variable, predicate := call.Args()[0].AsIdent(), call.Args()[1]
	list := x.part(call.Target(), scope)
	items, is := list.value.(traits.Iterable)
	if !is {
		return
	}
	oneSettles := (call.FunctionName() == operators.All) != truth
	if !oneSettles {
		x.show([]ast.Expr{call.Target()}, scope)
	}
	for next := items.Iterator(); next.HasNext() == types.True && x.ctx.Err() == nil; {
		item := binding{variable, sample{value: next.Next(), secret: list.secret}}
		inner := append(slices.Clip(scope), item)
		if !x.is(predicate, truth, inner) {
			continue
		}
		if oneSettles && readsCell(call.Target(), scope) {
			x.add(Fact{subject: Source(call.Target()), verb: "has", sample: item.sample})
		} else {
			x.add(Fact{subject: variable, verb: "is", sample: item.sample})
		}
		x.why(predicate, truth, inner)
		return
	}
}

// compared returns the operands of a comparison, whose values say more than its own, or else the expression itself.
func compared(e ast.Expr) []ast.Expr {
	switch e.AsCall().FunctionName() {
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals, operators.In,
		"contains", "matches", "startsWith", "endsWith":
		return Operands(e.AsCall())
	}
	return []ast.Expr{e}
}

// readsCell is false for a part whose value can be read in the scenario.
func readsCell(e ast.Expr, scope []binding) bool {
	return Contains(e, func(node ast.Expr) bool {
		return Called(node).Name != "" || slices.ContainsFunc(scope, func(bound binding) bool { return bound.name == node.AsIdent() })
	})
}

// show adds the value of each operand. It hides them all if one comes from a Secret, since they may be equal.
func (x *explainer) show(operands []ast.Expr, scope []binding) {
	var facts Facts
	secret := false
	for _, operand := range operands {
		if !readsCell(operand, scope) {
			continue
		}
		// The items say more than their number.
		if call := operand.AsCall(); call.FunctionName() == "size" && len(Operands(call)) == 1 {
			operand = Operands(call)[0]
		}
		fact := Fact{subject: Source(operand), verb: "is", sample: x.part(operand, scope)}
		if of, field := Field(operand); field != "" && Called(of).Gives == StepResult {
			fact.step, fact.field = x.part(of, scope).value, field
		}
		secret = secret || fact.secret
		// A macro's item has been named already.
		if operand.Kind() != ast.IdentKind || !slices.ContainsFunc(x.facts, func(earlier Fact) bool { return earlier.verb == "has" && earlier.same(fact) }) {
			facts = append(facts, fact)
		}
	}
	for _, fact := range facts {
		fact.secret = secret
		x.add(fact)
	}
}

func (x *explainer) add(fact Fact) {
	if (fact.value != nil || fact.verb == fails) && !slices.ContainsFunc(x.facts, func(earlier Fact) bool { return earlier.subject == fact.subject && earlier.same(fact) }) {
		x.facts = append(x.facts, fact)
	}
}

// reads is an Environment that records the live objects which an expression is given.
type reads struct {
	Environment
	objects []map[string]any
}

func (r *reads) Object(kind, name string) (map[string]any, error) {
	object, err := r.Environment.Object(kind, name)
	r.objects = append(r.objects, object)
	return object, err
}

func (r *reads) Objects(kind string, where Where) ([]map[string]any, error) {
	objects, err := r.Environment.Objects(kind, where)
	r.objects = append(r.objects, objects...)
	return objects, err
}
