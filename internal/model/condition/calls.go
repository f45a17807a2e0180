package condition

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// AllNamespaces stands for every namespace in a Where.
const AllNamespaces = "*"

// Where narrows a list. The zero value is everything in the cell's namespace.
type Where struct{ Namespace, Selector string }

func (w *Where) set(function Function, key, value string) error {
	keys := []string{"namespace"}
	if function.Takes == KindAndSelector {
		keys = append(keys, "selector")
	}
	switch {
	case !slices.Contains(keys, key):
		return suggest.Unknown("key of "+function.Name+"()", key, keys)
	case key == "namespace":
		w.Namespace = value
		return nil
	}
	w.Selector = value
	if _, err := labels.Parse(value); err != nil {
		return fmt.Errorf("%q is no label selector (%w); write it like app=web,tier!=cache", value, err)
	}
	return nil
}

// where reads the map that narrows a list.
func (f Function) where(options ref.Val) (where Where, err error) {
	converted, err := options.ConvertToNative(reflect.TypeFor[map[string]string]())
	if err != nil {
		return where, err
	}
	for key, value := range converted.(map[string]string) {
		if err := where.set(f, key, value); err != nil {
			return where, err
		}
	}
	return where, nil
}

// Call is a call of a function in a condition.
type Call struct {
	Function Function
	// Literals holds each argument that is a string literal, by its position.
	Literals map[int]string
}

// Calls lists the calls in the expressions that have been checked so far.
func (e *Evaluator) Calls() []Call { return e.calls }

// checkCall records a call, and rejects a name, a pattern or a Where in it that can be seen to be wrong.
func (e *Evaluator) checkCall(function Function, args []ast.Expr) error {
	call := Call{Function: function, Literals: map[int]string{}}
	for i, argument := range args {
		if literal, is := argument.AsLiteral().(types.String); is {
			call.Literals[i] = string(literal)
		}
	}
	e.calls = append(e.calls, call)
	firstAmong := func(what string, names []string) error {
		if name, written := call.Literals[0]; written && !slices.Contains(names, name) {
			return suggest.Unknown(what, name, names)
		}
		return nil
	}
	switch function.Takes {
	case CommandName:
		return firstAmong("earlier kubectl or helm step", e.scope.Commands)
	case StepName:
		return firstAmong("earlier terraform step", e.scope.TerraformSteps)
	case Operator:
		return firstAmong("part of the control plane or operator with mayCrashWith", slices.Concat(e.scope.MayCrash, ControlPlane()))
	case ProgramAndPattern:
		_, err := regexp.Compile(call.Literals[1])
		return cmp.Or(firstAmong("program", slices.Concat(ControlPlane(), e.scope.Operators)), err)
	}
	if function.IsList() && len(args) > 1 {
		for _, entry := range args[1].AsMap().Entries() {
			key, value := entry.AsMapEntry().Key(), entry.AsMapEntry().Value()
			if err := new(Where).set(function, Literal(key), Literal(value)); key.Kind() == ast.LiteralKind && err != nil {
				return err
			}
		}
	}
	return nil
}
