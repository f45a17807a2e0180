package assume

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// use is how much a scenario depends on what a node does.
type use int

const (
	// ignores is a scenario that would go the same way on any node.
	ignores use = iota
	// awaits is one that waits for pods on its way. Where they never come it has no verdict, and not another.
	awaits
	// reads is one whose verdict may turn on what pods do.
	reads
)

// nodeReads is what some conditions look at.
type nodeReads struct {
	use use
	// kinds holds those that are named, as kindOf gives them.
	kinds []string
	// words holds every field and every text.
	words []string
	// commands holds the names of the commands whose results are read. "" stands for any.
	commands []string
	// objects is set if anything in the cluster is read.
	objects bool
	// crash is set if a program was seen to panic, which it really did whatever the node made up.
	crash bool
}

func (r nodeReads) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(r.words, word) })
}

// kindOf gives one name to every way of writing a kind that a node feeds, and leaves any other in lower case.
func kindOf(written string) string {
	name, _, _ := strings.Cut(strings.ToLower(written), ".")
	for kind, forms := range map[string][]string{
		"pods": {"po", "pod", "all"}, "events": {"ev", "event"}, "endpoints": {"ep", "endpoint", "endpointslice", "endpointslices"},
	} {
		if slices.Contains(forms, name) {
			return kind
		}
	}
	return name
}

func fedByNode(kind string) bool {
	return slices.Contains([]string{"pods", "events", "endpoints"}, kind)
}

// read looks through the syntax trees of conditions.
func read(script *scenario.Script, sources ...string) (r nodeReads) {
	evaluator, err := condition.New(script.Scope)
	for _, source := range sources {
		var tree *ast.AST
		if source == "" {
			continue
		} else if err == nil {
			tree, err = evaluator.Tree(source)
		}
		if err != nil {
			return nodeReads{use: reads, objects: true}
		}
		for _, node := range ast.MatchDescendants(ast.NavigateAST(tree), ast.AllMatcher()) {
			r.words = append(r.words, node.AsSelect().FieldName(), condition.Literal(node))
			r.noteCall(node)
		}
	}
	if r.mentions("status") {
		r.use = reads
	}
	return r
}

// noteCall records what a call looks at. It counts as reading the node unless it is known not to.
func (r *nodeReads) noteCall(node ast.NavigableExpr) {
	function, first := condition.Called(node), ""
	if args := node.AsCall().Args(); len(args) > 0 {
		first = condition.Literal(args[0])
	}
	switch function.Name {
	case "", "audited", "warnings", "terraform":
		return
	case "crashed":
		r.words = append(r.words, "panic")
		return
	case "logLines":
		r.use = reads
		return
	case "command":
		r.commands = append(r.commands, first)
		return
	case "events":
		first = "events"
	}
	r.objects = true
	kind := kindOf(first)
	r.kinds = append(r.kinds, kind)
	if !ignoresNode(function.Name, kind, selected(node)) {
		r.use = reads
	}
}

// ignoresNode reports whether no node has a part in what a function gives of a kind, of which the fields of path are taken.
func ignoresNode(function, kind string, path []string) bool {
	unfed := kind != "" && !fedByNode(kind)
	switch function {
	case "object":
		// No node writes the spec or the labels of a pod.
		return len(path) > 0 && (unfed || path[0] == "spec" || len(path) > 1 && slices.Contains([]string{"labels", "annotations"}, path[1]))
	case "objects", "exists", "creations", "recreations", "deletions", "deletedBy", "noopWrites", "rejected":
		return unfed
	}
	return false
}

// selected returns the fields that are taken, one from the other, of the value of an expression.
func selected(node ast.NavigableExpr) (path []string) {
	for parent, has := node.Parent(); has; parent, has = parent.Parent() {
		_, name := condition.Field(parent)
		if name == "" {
			break
		}
		path = append(path, name)
	}
	return path
}

// readScript adds to what some of the judge's conditions look at what the steps before them do.
func readScript(script *scenario.Script, conditions ...scenario.Condition) nodeReads {
	var sources []string
	for _, cond := range conditions {
		sources = append(sources, cond.CEL, cond.Rising)
	}
	for _, step := range script.Steps {
		if step.Terraform != nil {
			for _, recorded := range step.Terraform.Record {
				sources = append(sources, recorded)
			}
		}
	}
	r, before := read(script, sources...), read(script, script.Preconditions()...)
	r.use = max(r.use, min(before.use, awaits))
	r.kinds = append(r.kinds, before.kinds...)
	for _, step := range script.Steps {
		r.noteStep(step)
	}
	return r
}
