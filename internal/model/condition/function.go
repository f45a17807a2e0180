package condition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Function is a CEL function that reads a cell.
type Function struct {
	Name string
	// Doc says what it gives, in Markdown. The reference and the guide are made from it.
	Doc   string
	Takes Arguments
	Gives Result
	Needs Need

	call func(Environment, arguments) (any, error)
}

// Arguments names the arguments of a function as the reference shows them. Each is a string.
type Arguments string

// The arguments that a function can take. A function of a list may take a Where after its kind.
const (
	Nothing           Arguments = ""
	KindAndName       Arguments = "kind, name"
	KindAndNamespace  Arguments = "kind[, {namespace}]"
	KindAndSelector   Arguments = "kind[, {namespace, selector}]"
	Operator          Arguments = "program"
	ProgramAndPattern Arguments = "program, regexp"
	StepName          Arguments = "step"
	CommandName       Arguments = "name"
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

// arguments holds the values in one call.
type arguments struct {
	first, second string
	where         Where
}

// Functions lists them all. The caller must not change the list.
func Functions() []Function { return functions }

// Lookup finds a function by its name.
func Lookup(name string) (Function, bool) {
	at := slices.IndexFunc(functions, func(f Function) bool { return f.Name == name })
	if at < 0 {
		return Function{}, false
	}
	return functions[at], true
}

// Reference lists the functions in Markdown, one to a line.
func Reference() string {
	var list strings.Builder
	for _, f := range functions {
		fmt.Fprintf(&list, "- `%s(%s)`: %s\n", f.Name, f.Takes, f.Doc)
	}
	return list.String()
}

// IsList reports whether the function asks for all the objects of a kind.
func (f Function) IsList() bool { return f.Takes == KindAndNamespace || f.Takes == KindAndSelector }

// declare binds the function to whatever an evaluator observes at the time of a call.
func (f Function) declare(e *Evaluator) cel.EnvOption {
	result := cel.ListType(cel.DynType)
	switch f.Gives {
	case Truth:
		result = cel.BoolType
	case Count:
		result = cel.IntType
	case OneObject, StepResult:
		result = cel.DynType
	case Actors, Lines:
		result = cel.ListType(cel.StringType)
	}
	binding := cel.FunctionBinding(func(values ...ref.Val) ref.Val {
		defer e.clock.pause()()
		answer, err := f.answer(e.environment, values)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.DefaultTypeAdapter.NativeToValue(answer)
	})
	required, _, _ := strings.Cut(string(f.Takes), "[")
	overloads := []cel.FunctionOpt{cel.Overload(f.Name+"_texts", slices.Repeat([]*cel.Type{cel.StringType}, len(strings.Fields(required))), result, binding)}
	if f.IsList() {
		overloads = append(overloads, cel.Overload(f.Name+"_where", []*cel.Type{cel.StringType, cel.MapType(cel.StringType, cel.StringType)}, result, binding))
	}
	return cel.Function(f.Name, overloads...)
}

func (f Function) answer(environment Environment, values []ref.Val) (_ any, err error) {
	if f.Needs&AuditLog != 0 && !environment.Audited() {
		return nil, fmt.Errorf("%s() %w", f.Name, timeline.ErrNoAuditLog)
	}
	var args arguments
	if len(values) > 0 {
		args.first = fmt.Sprint(values[0].Value())
	}
	if len(values) > 1 && f.IsList() {
		args.where, err = f.where(values[1])
	} else if len(values) > 1 {
		args.second = fmt.Sprint(values[1].Value())
	}
	if err != nil {
		return nil, err
	}
	return f.call(environment, args)
}

// Sample calls a function with strings, for lint. It returns nil if nothing is observed or the call fails.
func (e *Evaluator) Sample(f Function, first, second string) any {
	if e.environment == nil {
		return nil
	}
	answer, err := f.call(e.environment, arguments{first: first, second: second})
	if err != nil {
		return nil
	}
	return answer
}
