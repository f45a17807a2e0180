package condition

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Function is a CEL function that looks at a cell.
type Function struct {
	Name string
	// Takes says what its arguments are, and Gives what its result is made of.
	Takes Arguments
	Gives Result
	Needs Need

	call func(Environment, arguments) (any, error)
	// check, if set, looks at the arguments that are written out in a call.
	check func(Scope, Call) error
}

// Arguments are those of a function.
type Arguments int

// The arguments that a function can take.
const (
	Nothing Arguments = iota
	// KindAndName name one object.
	KindAndName
	// KindAndNamespace and KindAndSelector name a list. A map after the kind may narrow it.
	KindAndNamespace
	KindAndSelector
	Operator
	ProgramAndPattern
	StepName
	CommandName
)

// Result is what a function gives.
type Result int

// The results that a function can give.
const (
	Truth Result = iota
	Count
	OneObject
	ManyObjects
	Rejections
	Actors
	Lines
	StepResult
	Warnings
	Events
)

// Need is a set of things that a function cannot answer without.
type Need int

// The needs.
const (
	// History comes from the audit log, or else from a watch that began before the first step.
	History Need = 1 << iota
	AuditLog
	ProgramLog
)

// functions is every function that a condition can call, in the order of their names.
var functions = []Function{
	auditedFunction,
	changesFunction,
	commandFunction,
	crashedFunction,
	creationsFunction,
	deletedByFunction,
	deletionsFunction,
	eventsFunction,
	existsFunction,
	logLinesFunction,
	mostNoopWritesFunction,
	mostRecreationsFunction,
	noopWritesFunction,
	objectFunction,
	objectsFunction,
	recreationsFunction,
	rejectedFunction,
	terraformFunction,
	warningsFunction,
}

// Functions lists them all. The caller must not change the list.
func Functions() []Function { return functions }

// Lookup finds a function by its name.
func Lookup(name string) (Function, bool) {
	at := slices.IndexFunc(Functions(), func(f Function) bool { return f.Name == name })
	if at < 0 {
		return Function{}, false
	}
	return Functions()[at], true
}

// IsList reports whether the function asks for all the objects of a kind.
func (f Function) IsList() bool { return f.Takes == KindAndNamespace || f.Takes == KindAndSelector }

// Call is a call of a function in a condition.
type Call struct {
	Function Function
	// Literals holds each argument that is written out as text, by its position.
	Literals map[int]string
}

// arguments are the values in one call.
type arguments struct {
	first, second string
	where         Where
}

func (f Function) declare(e *Evaluator) cel.EnvOption {
	result := map[Result]*cel.Type{
		Truth: cel.BoolType, Count: cel.IntType, OneObject: cel.DynType, StepResult: cel.DynType,
		ManyObjects: cel.ListType(cel.DynType), Rejections: cel.ListType(cel.DynType), Actors: cel.ListType(cel.StringType), Lines: cel.ListType(cel.StringType),
		Warnings: cel.ListType(cel.DynType), Events: cel.ListType(cel.DynType),
	}[f.Gives]
	binding := cel.FunctionBinding(func(values ...ref.Val) ref.Val {
		defer e.clock.pause()()
		return toCEL(f.answer(e.environment, values))
	})
	texts := map[Arguments]int{KindAndName: 2, ProgramAndPattern: 2, KindAndNamespace: 1, KindAndSelector: 1, Operator: 1, StepName: 1, CommandName: 1}[f.Takes]
	overloads := []cel.FunctionOpt{cel.Overload(f.Name+"_texts", slices.Repeat([]*cel.Type{cel.StringType}, texts), result, binding)}
	if f.IsList() {
		overloads = append(overloads, cel.Overload(f.Name+"_where", []*cel.Type{cel.StringType, cel.MapType(cel.StringType, cel.StringType)}, result, binding))
	}
	return cel.Function(f.Name, overloads...)
}

func (f Function) answer(environment Environment, values []ref.Val) (_ any, err error) {
	if f.Needs&AuditLog != 0 && !environment.Audited() {
		return nil, fmt.Errorf("%s() %w", f.Name, timeline.ErrNoAuditLog)
	}
	var given arguments
	if len(values) > 0 {
		given.first = text(values[0])
	}
	if len(values) > 1 && f.IsList() {
		given.where, err = f.where(values[1])
	} else if len(values) > 1 {
		given.second = text(values[1])
	}
	if err != nil {
		return nil, err
	}
	return f.call(environment, given)
}

// checkCalls notes each call of a function, and checks the names and patterns that are written out in it.
func (e *Evaluator) checkCalls(checked *cel.Ast) error {
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		function, known := Lookup(node.AsCall().FunctionName())
		if !known || node.AsCall().IsMemberFunction() {
			continue
		}
		call := Call{Function: function, Literals: map[int]string{}}
		for i, argument := range node.AsCall().Args() {
			if literal, is := argument.AsLiteral().(types.String); is {
				call.Literals[i] = string(literal)
			}
		}
		e.calls = append(e.calls, call)
		err := function.checkWhere(node.AsCall().Args())
		if err == nil && function.check != nil {
			err = function.check(e.scope, call)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Calls lists the calls in the expressions so far.
func (e *Evaluator) Calls() []Call { return e.calls }

// firstAmong refuses a first argument that is written out, and is none of the names.
func (c Call) firstAmong(what string, names []string) error {
	if name, written := c.Literals[0]; written && !slices.Contains(names, name) {
		return suggest.Unknown(what, name, names)
	}
	return nil
}

// asJSON gives a list of things that were read from JSON as CEL takes them.
func asJSON[T json.RawMessage | timeline.Rejection | Warning | Event](list []T) (any, error) {
	encoded, err := json.Marshal(append([]T{}, list...))
	if err != nil {
		return nil, err
	}
	return Decode(encoded)
}
