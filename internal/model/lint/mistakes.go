package lint

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/model/workload"
)

// likelyMistake is a kind of mistake that leaves a condition valid, and false where the bug is there.
type likelyMistake struct {
	// instead returns what a node may have been meant to say, or nothing if the mistake does not apply to it.
	instead func(node ast.Expr) []ast.Expr
	// needs, if set, must match some node of the symptom.
	needs func(node ast.Expr) bool
	// spelling is set where both forms are the same value. Any other rewrite counts only if it is false in the control.
	spelling bool
	// oftenRight is set where the written form is usually meant. It is then reported only if healthy rests on it too.
	oftenRight bool
	// cause, if set, stands in the message for the other form, which may be a secret.
	cause string
}

func likelyMistakes(script *scenario.Script) []likelyMistake {
	// constant changes the text of a literal, or of one of the scenario's values.
	constant := func(change func(string) []string) func(ast.Expr) []ast.Expr {
		return func(node ast.Expr) []ast.Expr {
			written := condition.Literal(node)
			if operand, name := condition.Field(node); name != "" && operand.AsIdent() == "values" {
				written, _ = script.Scope.Values[name].(string)
			}
			return others(written, change, text)
		}
	}
	steps := script.Scope.TerraformSteps
	return []likelyMistake{
		{instead: constant(storedForms), spelling: true},
		{instead: constant(inBase64), spelling: true, needs: readsBase64, cause: "with its text in base64, as a Secret's data is"},
		{instead: constant(func(s string) []string { return nearAddresses(s, script.TerraformAddresses()) }), spelling: true, needs: calls("terraform")},
		{instead: constant(func(s string) []string { return []string{timeline.ShortActor(s)} }), spelling: true},
		{instead: constant(func(s string) []string { return []string{strings.TrimPrefix(s, "Warning: ")} }), spelling: true, needs: readsWarnings},
		{instead: constant(otherReasons)},
		{instead: decoded, needs: readsBase64},
		{instead: otherEndings, oftenRight: true},
		{instead: otherLogs},
		{instead: firstArgument("terraform", func(step string) []string { return steps[slices.Index(steps, step)+1:] })},
		{instead: firstArgument("command", func(string) []string { return script.Scope.Commands })},
		{instead: firstArgument("rejected", podsOfWorkload)},
		{instead: partOfMessage},
		{instead: otherCodes, needs: selects("code"), oftenRight: true},
		{instead: otherPositions, oftenRight: true},
		{instead: otherField("output", "stdout", "stderr"), needs: calls("command")},
		swapped("labels", "annotations"),
		swapped("containers", "initContainers"),
		swapped("containerStatuses", "initContainerStatuses"),
		swapped("state", "lastState"),
		swapped("type", "reason"),
	}
}

// build makes nodes. Their IDs do not matter, since a rewritten tree is only turned back into source.
var build = ast.NewExprFactory()

func text(s string) ast.Expr { return build.NewLiteral(0, types.String(s)) }

// others builds a node for each form of a text that differs from it. The empty text has none.
func others(written string, change func(string) []string, node func(string) ast.Expr) (nodes []ast.Expr) {
	if written == "" {
		return nil
	}
	for _, changed := range change(written) {
		if changed != written {
			nodes = append(nodes, node(changed))
		}
	}
	return nodes
}

// calls matches a call of a function.
func calls(function string) func(ast.Expr) bool {
	return func(node ast.Expr) bool { return condition.Called(node).Name == function }
}

// selects matches the selection of one of some fields.
func selects(fields ...string) func(ast.Expr) bool {
	return func(node ast.Expr) bool {
		_, name := condition.Field(node)
		return slices.Contains(fields, name)
	}
}

// quotes matches a string literal that contains a word, in any case.
func quotes(word string) func(ast.Expr) bool {
	return func(node ast.Expr) bool {
		return strings.Contains(strings.ToLower(condition.Literal(node)), strings.ToLower(word))
	}
}

// anyNode reports whether a node of some conditions matches.
func anyNode(sources []string, matches func(ast.Expr) bool) bool {
	return slices.ContainsFunc(sources, func(source string) bool { return condition.Contains(condition.Parse(source), matches) })
}

func readsBase64(node ast.Expr) bool { return quotes("secret")(node) || selects("binaryData")(node) }

func readsWarnings(node ast.Expr) bool { return calls("warnings")(node) || selects("warnings")(node) }

// firstArgument changes the literal with which a function is called.
func firstArgument(function string, change func(string) []string) func(ast.Expr) []ast.Expr {
	return func(node ast.Expr) []ast.Expr {
		if !calls(function)(node) {
			return nil
		}
		args := node.AsCall().Args()
		return others(condition.Literal(args[0]), change, func(first string) ast.Expr {
			return build.NewCall(0, function, append([]ast.Expr{text(first)}, args[1:]...)...)
		})
	}
}

// otherField selects the field meant in place of one of those written.
func otherField(meant string, written ...string) func(ast.Expr) []ast.Expr {
	return func(node ast.Expr) []ast.Expr {
		switch operand, _ := condition.Field(node); {
		case !selects(written...)(node):
			return nil
		case node.Kind() == ast.CallKind:
			return []ast.Expr{build.NewCall(0, operators.OptSelect, operand, text(meant))}
		default:
			return []ast.Expr{build.NewSelect(0, operand, meant)}
		}
	}
}

// swapped is the mistake of writing either of two fields for the other.
func swapped(a, b string) likelyMistake {
	return likelyMistake{oftenRight: true, instead: func(node ast.Expr) []ast.Expr {
		return append(otherField(a, b)(node), otherField(b, a)(node)...)
	}}
}

// storedForms gives a quantity and a duration as Kubernetes writes them.
func storedForms(written string) (forms []string) {
	// A huge exponent takes long to write out.
	if len(written) <= 20 && !strings.ContainsAny(written, "eE") {
		if quantity, err := resource.ParseQuantity(written); err == nil {
			quantity.Add(resource.Quantity{}) // This forgets how it was written.
			forms = append(forms, quantity.String())
		}
	}
	if duration, err := time.ParseDuration(written); err == nil {
		forms = append(forms, duration.String())
	}
	return forms
}

func inBase64(written string) []string {
	return []string{base64.StdEncoding.EncodeToString([]byte(written))}
}

// decoded wraps an entry of data in base64.decode.
func decoded(node ast.Expr) []ast.Expr {
	holder := node.AsSelect().Operand()
	if node.AsCall().FunctionName() == operators.Index {
		holder = node.AsCall().Args()[0]
	}
	if holder == nil || !selects("data")(holder) {
		return nil
	}
	return []ast.Expr{build.NewCall(0, "string", build.NewMemberCall(0, "decode", build.NewIdent(0, "base64"), node))}
}

// comparedWith returns the two sides of a.field == 'text', for one of some fields. The text is empty for any other node.
func comparedWith(node ast.Expr, fields ...string) (field ast.Expr, literal string) {
	if call := node.AsCall(); call.FunctionName() == operators.Equals && selects(fields...)(call.Args()[0]) {
		return call.Args()[0], condition.Literal(call.Args()[1])
	}
	return nil, ""
}

var (
	camelCase = regexp.MustCompile(`^([A-Z][a-z]+)+$`)
	// wordEnding matches what follows the first four letters of a word in a name such as FailedCreate.
	wordEnding = regexp.MustCompile(`([A-Z][a-z]{3})[a-z]*`)
)

// otherEndings accepts Failed for Failure. It leaves a state such as Updating, of which Updated is the opposite.
func otherEndings(node ast.Expr) []ast.Expr {
	field, name := comparedWith(node, "type", "reason", "phase")
	if !camelCase.MatchString(name) || strings.HasSuffix(name, "ing") {
		return nil
	}
	return []ast.Expr{build.NewMemberCall(0, "matches", field, text("^"+wordEnding.ReplaceAllString(name, "${1}[a-z]*")+"$"))}
}

// partOfMessage uses contains() in place of == on a message.
func partOfMessage(node ast.Expr) []ast.Expr {
	if field, message := comparedWith(node, "message", "text", "stdout", "stderr", "output"); message != "" {
		return []ast.Expr{build.NewMemberCall(0, "contains", field, text(message))}
	}
	return nil
}

// nearAddresses gives the declared addresses that share a type or a name with one that no resource has, or its first instance.
func nearAddresses(written string, declared []string) []string {
	kind, name, isAddress := strings.Cut(written, ".")
	switch {
	case slices.Contains(declared, written):
		return []string{written + "[0]"}
	case !isAddress || strings.Contains(name, "["):
		return nil
	}
	return slices.DeleteFunc(declared, func(address string) bool {
		return !strings.HasPrefix(address, kind+".") && !strings.HasSuffix(address, "."+name)
	})
}

// otherReasons gives the words that an Event, a condition and a container's state have for the same thing.
// For Terraform's actions it gives replace, which a plan's own JSON calls delete and create.
func otherReasons(written string) []string {
	if written == "delete" || written == "create" {
		return []string{"replace"}
	}
	for _, alike := range [][]string{
		{"Unschedulable", "FailedScheduling"},
		{"CrashLoopBackOff", "BackOff"},
		{"ErrImagePull", "ImagePullBackOff"},
		{"Complete", "Completed"},
		{"ReplicaFailure", "FailedCreate"},
	} {
		if slices.Contains(alike, written) {
			return alike
		}
	}
	return nil
}

var severalWords = regexp.MustCompile(`\w\W+\w+\W+\w`)

// otherLogs reads the logs of the other parts of the control plane, for a pattern that is too long to be in every log.
func otherLogs(node ast.Expr) []ast.Expr {
	args, parts := node.AsCall().Args(), condition.ControlPlane()
	if len(args) != 2 || !slices.Contains(parts, condition.Literal(args[0])) || !severalWords.MatchString(condition.Literal(args[1])) {
		return nil
	}
	return firstArgument("logLines", func(string) []string { return parts })(node)
}

// podsOfWorkload gives Pod for a workload's kind, since it is the creation of pods that a quota or a policy refuses.
func podsOfWorkload(kind string) []string {
	if slices.ContainsFunc(workload.Resources()[1:], func(name string) bool { return strings.HasPrefix(name, strings.ToLower(kind)) }) {
		return []string{"Pod"}
	}
	return nil
}

// otherCodes gives the usual HTTP codes of a refusal in place of one.
func otherCodes(node ast.Expr) (codes []ast.Expr) {
	if written, _ := node.AsLiteral().(types.Int); written >= 400 && written < 600 {
		for _, code := range []types.Int{400, 403, 409, 422, 429, 500} {
			codes = append(codes, build.NewLiteral(0, code))
		}
	}
	return codes
}

// otherPositions gives the first four items of a list in place of the one that was written.
func otherPositions(node ast.Expr) (items []ast.Expr) {
	if call := node.AsCall(); call.FunctionName() == operators.Index && call.Args()[0].Kind() != ast.CallKind {
		_, isNumber := call.Args()[1].AsLiteral().(types.Int)
		for i := types.Int(0); isNumber && i < 4; i++ {
			items = append(items, build.NewCall(0, operators.Index, call.Args()[0], build.NewLiteral(0, i)))
		}
	}
	return items
}
