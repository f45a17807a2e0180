package condition

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// parts adds the value of every test in a condition. Unlike why, it takes no short cuts.
func (x *explainer) parts(e ast.Expr, scope []binding) {
	call := e.AsCall()
	args := call.Args()
	switch name := call.FunctionName(); {
	case len(x.facts) > maxFacts:
	case name == operators.LogicalNot, name == operators.LogicalAnd, name == operators.LogicalOr, name == operators.Conditional:
		for _, arg := range args {
			x.parts(arg, scope)
		}
	case name == "bind" && len(args) == 3:
		if bound := x.partOrFailure(args[1], scope); bound.value != nil {
			x.parts(args[2], append(slices.Clip(scope), binding{args[0].AsIdent(), bound}))
		}
	case isMacro(call, operators.Exists, operators.ExistsOne, operators.All):
		x.partsOfItems(call, scope)
	default:
		x.partsOfTest(e, scope)
	}
}

// partsOfTest adds the operands of a comparison. For a list that was filtered, it adds what the filter saw too.
func (x *explainer) partsOfTest(test ast.Expr, scope []binding) {
	first := len(x.facts)
	x.show(compared(test), scope)
	if len(x.facts) > first && x.is(test, true, scope) {
		x.facts[first].sought = soughtBy(test.AsCall())
	}
	for _, operand := range compared(test) {
		x.partOrFailure(operand, scope)
		if call := operand.AsCall(); call.FunctionName() == "size" && isMacro(Operands(call)[0].AsCall(), operators.Filter) {
			x.partsOfItems(Operands(call)[0].AsCall(), scope)
		}
	}
}

// partOrFailure evaluates a part. If that fails, it adds the innermost part that does, and the value that this was applied to.
func (x *explainer) partOrFailure(e ast.Expr, scope []binding) sample {
	got := x.part(e, scope)
	if got.err == nil {
		return got
	}
	inner := Operands(e.AsCall())
	if operand, field := Field(e); field != "" {
		inner = []ast.Expr{operand}
	}
	if len(inner) > 0 && e.AsCall().FunctionName() != operators.Has && inner[0].Kind() != ast.IdentKind && x.partOrFailure(inner[0], scope).err != nil {
		return got
	}
	x.add(Fact{subject: Source(e), verb: fails, sample: got})
	if len(inner) > 0 && Called(e).Name == "" {
		x.show(inner[:1], scope)
	}
	return got
}

// partsOfItems adds the list that a macro goes through, and for each test in its predicate the values over the first items.
func (x *explainer) partsOfItems(call ast.CallExpr, scope []binding) {
	list := x.partOrFailure(call.Target(), scope)
	items, is := list.value.(traits.Iterable)
	if !is {
		return
	}
	var columns Facts
	values := map[string][]ref.Val{}
	for next, n := items.Iterator(), 0; next.HasNext() == types.True && n < maxListed; n++ {
		row := &explainer{Evaluator: x.Evaluator, ctx: x.ctx, reads: x.reads}
		row.parts(call.Args()[1], append(slices.Clip(scope), binding{call.Args()[0].AsIdent(), sample{value: next.Next(), secret: list.secret}}))
		for _, fact := range row.facts {
			if fact.verb == fails || values[fact.subject] == nil {
				columns = append(columns, fact)
			}
			if fact.verb != fails {
				values[fact.subject] = append(values[fact.subject], fact.value)
			}
		}
	}
	if size, _ := list.value.(traits.Sizer); len(columns) == 0 || size.Size().(types.Int) > maxListed {
		x.show([]ast.Expr{call.Target()}, scope)
	}
	for _, fact := range columns {
		if all := values[fact.subject]; len(all) > 1 {
			fact = Fact{subject: fact.subject, verb: "is, item by item,", sample: sample{value: types.NewRefValList(types.DefaultTypeAdapter, all), secret: fact.secret}}
		}
		x.add(fact)
	}
}
