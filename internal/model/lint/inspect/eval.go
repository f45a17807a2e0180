package inspect

import (
	"maps"
	"reflect"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
)

// maxUnrolled is the longest list of constants for which a loop is read once for each item.
const maxUnrolled = 200

// eval returns all that an expression may yield, and records the mistakes in it.
func (w *walk) eval(e ast.Expr) value {
	w.visits++
	if w.visits > maxVisits {
		return anything()
	}
	switch e.Kind() {
	case ast.LiteralKind:
		if e.AsLiteral() == types.NullValue {
			return constant(nil)
		}
		return constant(e.AsLiteral().Value())
	case ast.IdentKind:
		if bound, is := w.bound[e.AsIdent()]; is {
			return bound
		}
		if given, is := w.Evaluator.Variable(e.AsIdent()); is {
			return value{constants: []any{given}, mixed: w.Evaluator.IsMixed(e.AsIdent())}
		}
	case ast.SelectKind:
		field := w.field(w.eval(e.AsSelect().Operand()), e.AsSelect().FieldName())
		if e.AsSelect().IsTestOnly() {
			return computed(fields.Boolean)
		}
		for sort, zero := range map[fields.Sort]string{fields.Number: "0", fields.Boolean: "false", fields.List: "[]"} {
			if field.mayOnlyBe(sort) {
				w.Zeros[e.AsSelect().FieldName()] = zero
			}
		}
		return field
	case ast.ListKind:
		return w.list(e.AsList())
	case ast.MapKind:
		return w.mapOf(e.AsMap())
	case ast.ComprehensionKind:
		return w.loop(e.AsComprehension())
	case ast.CallKind:
		return w.call(e)
	}
	return anything()
}

func (w *walk) list(list ast.ListExpr) value {
	var item value
	constants := []any{}
	for _, element := range list.Elements() {
		next := w.eval(element)
		item = item.union(next)
		if c, is := next.known(); is {
			constants = append(constants, c)
		}
	}
	if len(constants) == list.Size() {
		return constant(constants)
	}
	return listOf(item)
}

func (w *walk) mapOf(literal ast.MapExpr) value {
	constants := map[string]any{}
	for _, entry := range literal.Entries() {
		key, isText := w.eval(entry.AsMapEntry().Key()).text()
		if c, is := w.eval(entry.AsMapEntry().Value()).known(); is && isText {
			constants[key] = c
		}
	}
	if len(constants) == literal.Size() {
		return constant(constants)
	}
	return computed(fields.Map)
}

// loop reads what CEL's macros expand to: all(), exists(), map(), filter() and cel.bind().
func (w *walk) loop(loop ast.ComprehensionExpr) value {
	over, gathered := w.eval(loop.IterRange()), w.eval(loop.AccuInit())
	turns := []value{over.items()}
	c, _ := over.known()
	if list, is := c.([]any); is && len(list) <= maxUnrolled {
		turns = nil
		for _, item := range list {
			turns = append(turns, constant(item))
		}
	} else {
		if gathered.is(true) && len(over.reads) > 0 {
			w.Alls = append(w.Alls, over.reads)
		}
		// The number of turns is open, so what they gather is too.
		start, _ := gathered.known()
		gathered = computed(fields.SortOf(start))
		if fields.SortOf(start) == fields.List {
			gathered = listOf(value{})
			gathered.reads = over.reads
		}
	}
	outer := w.bound
	defer func() { w.bound = outer }()
	w.bound = maps.Clone(outer)
	for _, item := range turns {
		w.bound[loop.IterVar()], w.bound[loop.AccuVar()] = item, gathered
		gathered = w.step(loop.LoopStep())
	}
	w.bound[loop.AccuVar()] = gathered
	return w.eval(loop.Result())
}

// step reads one turn of a loop. The || that exists() expands to does not count as an alternative.
func (w *walk) step(e ast.Expr) value {
	if e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.LogicalOr {
		return w.logic(e.AsCall().Args(), true)
	}
	return w.eval(e)
}

func (w *walk) call(e ast.Expr) value {
	call := e.AsCall()
	function, operands := call.FunctionName(), condition.Operands(call)
	if function == operators.LogicalOr || function == "or" || function == operators.Conditional && isPresenceTest(operands[0]) {
		w.alternatives++
		defer func() { w.alternatives-- }()
	}
	switch function {
	case operators.LogicalAnd, operators.LogicalOr:
		return w.logic(operands, function == operators.LogicalOr)
	case operators.Conditional:
		return w.choose(operands)
	}
	args := make([]value, len(operands))
	for i, operand := range operands {
		args[i] = w.eval(operand)
	}
	if called := condition.Called(e); called.Name != "" {
		if result, is := w.cellFunction(called, args); is {
			return result
		}
	}
	if result, is := w.operate(function, args); is {
		return result
	}
	return computed(map[types.Kind]fields.Sort{
		types.BoolKind: fields.Boolean, types.StringKind: fields.Text, types.IntKind: fields.Number, types.DoubleKind: fields.Number,
	}[w.tree.GetType(e.ID()).Kind()])
}

func isPresenceTest(e ast.Expr) bool { return e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly() }

// logic reads && and ||. It leaves out what follows an operand that the scenario's values decide.
func (w *walk) logic(operands []ast.Expr, decisive bool) value {
	result := constant(!decisive)
	for _, operand := range operands {
		switch next := w.truth(operand); {
		case next.is(decisive):
			return next
		case !next.is(!decisive):
			result = computed(fields.Boolean)
		}
	}
	return result
}

func (w *walk) truth(e ast.Expr) value {
	v := w.eval(e)
	w.needSort(v, fields.Boolean, "a condition")
	return v
}

// choose reads a ? b : c.
func (w *walk) choose(operands []ast.Expr) value {
	switch test := w.truth(operands[0]); {
	case test.is(true):
		return w.eval(operands[1])
	case test.is(false):
		return w.eval(operands[2])
	}
	return w.eval(operands[1]).union(w.eval(operands[2]))
}

// operate follows the operators and methods through which a part of an object passes.
func (w *walk) operate(function string, args []value) (_ value, followed bool) {
	switch function {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		return w.index(args[0], args[1]), true
	case "orValue", "or":
		return args[0].union(args[1]), true
	case "value", "dyn", "distinct", "reverse", "sort", "slice":
		return value{places: args[0].places, item: args[0].item, reads: args[0].reads, computed: args[0].openSorts()}, true
	case "first", "last":
		return args[0].items(), true
	case operators.Add:
		return add(args[0], args[1])
	case operators.LogicalNot:
		w.needSort(args[0], fields.Boolean, "!")
		return constant(args[0].is(false)), args[0].is(false) || args[0].is(true)
	case operators.Equals, operators.NotEquals:
		w.compare(args[0], args[1])
		equal, decided := areEqual(args[0], args[1])
		return constant(equal == (function == operators.Equals)), decided
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		w.compareSorts(args[0], args[1])
	case operators.In:
		w.within(args[0], args[1])
	case "startsWith", "endsWith":
		w.affix(args[0], args[1], function == "startsWith")
	case "contains", "matches":
		w.search(args[0], args[1], function == "contains")
	case "size":
		for _, read := range args[0].reads {
			read.Counted = true
		}
	}
	return value{}, false
}

// openSorts stands for the constants of a value that has been rearranged.
func (v value) openSorts() []fields.Sort {
	if len(v.constants) > 0 {
		return []fields.Sort{""}
	}
	return v.computed
}

func areEqual(a, b value) (equal, decided bool) {
	left, leftKnown := a.known()
	right, rightKnown := b.known()
	// CEL takes 1 and 1.0 for equal, so only texts and truths are decided here.
	sort := fields.SortOf(left)
	return reflect.DeepEqual(left, right), leftKnown && rightKnown && (sort == fields.Text || sort == fields.Boolean)
}

func add(a, b value) (_ value, followed bool) {
	left, leftIsText := a.text()
	right, rightIsText := b.text()
	if leftIsText && rightIsText {
		return constant(left + right), len(left)+len(right) < maxVisits
	}
	if !a.mayOnlyBe(fields.List) && !b.mayOnlyBe(fields.List) {
		return value{}, false
	}
	joined := listOf(a.items().union(b.items()))
	joined.reads = a.union(b).reads
	return joined, true
}
