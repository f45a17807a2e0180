// Package inspect reads a condition without running it. It finds what the condition asks of the cluster, and
// the parts that can never be true because they disagree with a schema or with everything that was seen.
//
// CEL's own checker is not used for this: it refuses lists of two kinds, comparisons with null and timestamps
// as text, which are all right on live objects, and it knows nothing of the keys of a map.
package inspect

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
)

// maxVisits bounds the work on an expression whose loops are written out.
const maxVisits = 100_000

// Kind is what is known of one kind in a cell.
type Kind struct {
	GVK schema.GroupVersionKind
	// Resource is the plural name with its group, and Rivals are the other resources that go by the same name.
	Resource   string
	Rivals     []string
	Namespaced bool
	Schema     *fields.Type
	// Objects are in any state in which they were seen, and Rejections as rejected() gives them.
	Objects, Rejections []any
	Deleters            []string
}

// Inspector inspects the conditions of one script.
type Inspector struct {
	// Evaluator gives the results of steps, the Events and the logs, if it observes a cell.
	Evaluator *condition.Evaluator
	// Kind fails for a name that is no kind, and gives nil for one of which nothing is known.
	Kind func(name string) (*Kind, error)
	// Results holds the type of each named Terraform step's result.
	Results map[string]*fields.Type
	// Sent reports whether the scenario itself sends a word, which is then no misspelling.
	Sent func(word string) bool
}

// Read is a call that asks for objects, with arguments that are known beforehand.
type Read struct {
	Function string
	// KindName is the kind as it was written.
	KindName string
	Kind     *Kind
	// Name is empty for a list, and Namespace where none was written.
	Namespace, Name, Selector string
	// Counted is set when the size of the list is taken.
	Counted bool
}

// Mistake is a part of a condition that cannot mean what it says.
type Mistake struct {
	Message string
	// Uncertain is set when the fault may lie with the schema of an operator.
	Uncertain bool
}

// Report is what was found in one condition.
type Report struct {
	Reads []*Read
	// Alls holds, for each all(), the reads whose items it goes through.
	Alls     [][]*Read
	Mistakes []Mistake
	// Zeros holds, for each field that Kubernetes may leave out when it is empty, that value in CEL.
	Zeros map[string]string
	// False is set when the scenario's values alone make the condition false.
	False bool
	// Live is set when the condition looks at the cluster, and not only at the results of steps.
	Live bool
	// Warnings is set when it calls warnings().
	Warnings bool
}

// walk is one pass over a condition.
type walk struct {
	*Inspector
	Report
	tree   *ast.AST
	bound  map[string]value
	visits int
	// alternatives counts the enclosing expressions that have a second choice, as for two releases of an operator.
	alternatives int
}

// Inspect reads a condition that compiles.
func (i *Inspector) Inspect(source string) (Report, error) {
	tree, err := i.Evaluator.Tree(source)
	if err != nil {
		return Report{}, err
	}
	w := &walk{Inspector: i, tree: tree, bound: map[string]value{}, Report: Report{Zeros: map[string]string{}}}
	w.False = w.eval(tree.Expr()).is(false)
	return w.Report, nil
}

// fault adds a mistake. An uncertain one is left out where the condition has a second choice.
func (w *walk) fault(uncertain bool, format string, args ...any) {
	mistake := Mistake{Message: fmt.Sprintf(format, args...), Uncertain: uncertain}
	if (!uncertain || w.alternatives == 0) && !slices.Contains(w.Mistakes, mistake) {
		w.Mistakes = append(w.Mistakes, mistake)
	}
}
