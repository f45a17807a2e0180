// Package condition compiles and evaluates the CEL in scenarios.
package condition

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"google.golang.org/protobuf/types/known/structpb"
)

// Type is what an expression must yield.
type Type int

// The types that scenarios ask for.
const (
	Anything Type = iota
	Boolean
	Integer
)

// Scope is what expressions may refer to, besides the cluster.
type Scope struct {
	Values map[string]any
	// Typed holds, by a path such as values.tag, the text of each number that was not typed as it prints: 1.30, 0644.
	Typed map[string]string
	// Mixed holds the values whose type differs between variants.
	Mixed     map[string]bool
	Namespace string
	// TerraformSteps are the names that terraform() accepts.
	TerraformSteps []string
	// Commands are those that command() accepts.
	Commands []string `json:",omitempty"`
	// logLines() accepts Operators and the control plane, and crashed() those that MayCrash.
	Operators, MayCrash []string
}

// Evaluator evaluates expressions in one scope. It is not safe for concurrent use.
type Evaluator struct {
	scope       Scope
	env         *cel.Env
	variables   map[string]any
	programs    map[string]cel.Program
	environment Environment
	calls       []Call
	// used holds the names of the values that compiled expressions refer to.
	used map[string]bool
	// clock runs while an expression computes.
	clock stopwatch
}

// New makes an evaluator whose expressions can look at a cluster, once Observe has given it one.
func New(scope Scope) (*Evaluator, error) {
	e := &Evaluator{scope: scope}
	options := []cel.EnvOption{cel.Variable(boundValues, cel.ListType(cel.DynType))}
	for _, function := range Functions() {
		options = append(options, function.declare(e))
	}
	return e, e.declare(options)
}

// NewStatic makes an evaluator for text that is filled in before any cluster starts.
func NewStatic(scope Scope) (*Evaluator, error) {
	e := &Evaluator{scope: scope}
	return e, e.declare(nil)
}

func (e *Evaluator) declare(options []cel.EnvOption) (err error) {
	e.programs, e.used = map[string]cel.Program{}, map[string]bool{}
	e.variables = map[string]any{"cell.namespace": e.scope.Namespace}
	// Each value is a variable of its own, so that a misspelt one does not compile.
	for name, value := range e.scope.Values {
		e.variables["values."+name] = value
	}
	for name := range e.variables {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	base, err := language()
	if err == nil {
		e.env, err = base.Extend(append(options, cel.Macros(cel.GlobalMacro("string", 1, e.typedText)))...)
	}
	return err
}

// language is CEL with its extensions, which take a while to load.
var language = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Bindings(), ext.Strings(), ext.Lists(), ext.Encoders(), cel.EagerlyValidateDeclarations(true))
})

// AllowTerraform lets later expressions name a step.
func (e *Evaluator) AllowTerraform(step string) {
	e.scope.TerraformSteps = append(slices.Clip(e.scope.TerraformSteps), step)
}

// AllowCommand lets later expressions name a command.
func (e *Evaluator) AllowCommand(step string) {
	e.scope.Commands = append(slices.Clip(e.scope.Commands), step)
}

// Variable returns the value of a variable, such as values.image.
func (e *Evaluator) Variable(name string) (value any, declared bool) {
	value, declared = e.variables[name]
	return value, declared
}

// IsMixed reports whether a variable is a value whose type differs between variants.
func (e *Evaluator) IsMixed(name string) bool {
	return e.scope.Mixed[strings.TrimPrefix(name, "values.")]
}

// Used returns the names of the values that the expressions so far refer to.
func (e *Evaluator) Used() map[string]bool { return e.used }

// Tree returns the checked syntax tree of an expression.
func (e *Evaluator) Tree(source string) (*ast.AST, error) {
	checked, issues := e.env.Compile(source)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	return checked.NativeRep(), nil
}

// Observe sets what the next expressions read.
func (e *Evaluator) Observe(environment Environment) { e.environment = environment }

// Check compiles an expression.
func (e *Evaluator) Check(source string, wanted Type) error {
	checked, issues := e.env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := strings.TrimSuffix(first.Message, " (in container '')")
		if strings.Contains(message, "undeclared reference") {
			message += "; " + e.vocabulary()
		} else if strings.Contains(message, "overload for 'objects'") {
			message += "; write objects('Pod', {'namespace': 'shop', 'selector': 'app=web'})"
		}
		return fmt.Errorf("invalid CEL at column %d of %q: %s", first.Location.Column()+1, folded(source), message)
	}
	required := map[Type]*cel.Type{Boolean: cel.BoolType, Integer: cel.IntType}[wanted]
	if actual := checked.OutputType(); required != nil && !actual.IsAssignableType(required) {
		return fmt.Errorf("%q yields %s, and must yield %s", folded(source), actual, required)
	}
	for _, node := range Nodes(checked.NativeRep().Expr()) {
		if function := Called(node); function.Name != "" {
			if err := e.checkCall(function, node.AsCall().Args()); err != nil {
				return err
			}
		}
	}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		if name, isValue := strings.CutPrefix(reference.Name, "values."); isValue {
			e.used[name] = true
		}
	}
	program, err := e.env.Program(checked, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(10))
	e.programs[source] = program
	return err
}

func (e *Evaluator) vocabulary() string {
	names := slices.Sorted(maps.Keys(e.variables))
	if e.env.HasFunction("object") {
		for _, function := range Functions() {
			names = append(names, function.Name+"()")
		}
	}
	return "here you can use " + strings.Join(names, ", ")
}

func (e *Evaluator) evaluate(ctx context.Context, source string) (ref.Val, error) {
	if e.programs[source] == nil {
		if err := e.Check(source, Anything); err != nil {
			return nil, err
		}
	}
	return e.run(ctx, source)
}

// Bool evaluates a condition.
func (e *Evaluator) Bool(ctx context.Context, source string) (bool, error) {
	return native[bool](ctx, e, source)
}

// Int evaluates a count.
func (e *Evaluator) Int(ctx context.Context, source string) (int64, error) {
	return native[int64](ctx, e, source)
}

func native[T any](ctx context.Context, e *Evaluator, source string) (value T, err error) {
	result, err := e.evaluate(ctx, source)
	if err != nil {
		return value, err
	}
	value, is := result.Value().(T)
	if !is {
		err = fmt.Errorf("%q yields %s, and must yield %T", folded(source), result.Type().TypeName(), value)
	}
	return value, err
}

// Value evaluates an expression to what a JSON decoder would give.
func (e *Evaluator) Value(ctx context.Context, source string) (any, error) {
	result, err := e.evaluate(ctx, source)
	if err != nil {
		return nil, err
	}
	// JSON's numbers would round a large integer, or make a text of it.
	if whole, is := result.(types.Int); is {
		return int64(whole), nil
	}
	converted, err := result.ConvertToNative(types.JSONValueType)
	value, is := converted.(*structpb.Value)
	if err != nil || !is {
		return nil, fmt.Errorf("%q yields %s, which has no JSON form", folded(source), result.Type().TypeName())
	}
	return Plain(value.AsInterface()), nil
}

// folded puts an expression on one line, for a message.
func folded(source string) string { return strings.Join(strings.Fields(source), " ") }
