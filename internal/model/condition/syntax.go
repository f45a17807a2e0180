package condition

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

// Parse returns the syntax tree of an expression as it was written: macros such as exists() stay calls.
// The tree of an expression that does not parse is empty.
func Parse(source string) ast.Expr {
	plain, _ := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true)) // These options cannot fail.
	tree, issues := plain.Parse(common.NewTextSource(source))
	if len(issues.GetErrors()) > 0 {
		return ast.NewExprFactory().NewUnspecifiedExpr(0)
	}
	return tree.Expr()
}

// Source turns a tree from Parse back into an expression, with single quotes where it can.
func Source(e ast.Expr) string {
	source, _ := parser.Unparse(e, nil, parser.WrapOnOperators()) // An empty tree gives "".
	if strings.Contains(source, "'") || strings.Contains(source, `\"`) {
		return source
	}
	return strings.ReplaceAll(source, `"`, "'")
}

// Nodes lists the nodes of a tree, each after its parts. The name in a.?b is no node.
func Nodes(e ast.Expr) (nodes []ast.Expr) {
	ast.PostOrderVisit(e, ast.NewExprVisitor(func(node ast.Expr) {
		if node.AsCall().FunctionName() == operators.OptSelect {
			nodes = nodes[:len(nodes)-1]
		}
		nodes = append(nodes, node)
	}))
	return nodes
}

// Contains reports whether a tree has a node that matches.
func Contains(e ast.Expr, matches func(ast.Expr) bool) bool {
	return slices.ContainsFunc(Nodes(e), matches)
}

// Field returns the operand and the name in a.b or a.?b. The name is empty for any other node.
func Field(e ast.Expr) (operand ast.Expr, name string) {
	if call := e.AsCall(); call.FunctionName() == operators.OptSelect {
		return call.Args()[0], Literal(call.Args()[1])
	}
	return e.AsSelect().Operand(), e.AsSelect().FieldName()
}

// Literal returns the value of a string literal, or "" for any other node.
func Literal(e ast.Expr) string {
	text, _ := e.AsLiteral().(types.String)
	return string(text)
}

// Called returns the function of this package that a node calls. Its name is empty for any other node.
func Called(e ast.Expr) Function {
	if call := e.AsCall(); !call.IsMemberFunction() {
		function, _ := Lookup(call.FunctionName())
		return function
	}
	return Function{}
}

// Operands returns the arguments of a call, after its receiver if it has one.
func Operands(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}
