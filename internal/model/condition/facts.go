package condition

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These bound a sentence: its facts, the items of a list, the changes of a plan, and the bytes of an expression, a text, a value and the whole.
const (
	maxFacts, maxListed, maxItems              = 8, 8, 3
	maxSubject, maxText, maxValue, maxSentence = 160, 300, 450, 1200
)

const (
	hidden = "(from a Secret, so not shown)"
	// fails is the verb of a fact whose part cannot be evaluated.
	fails = "fails:"
)

// Fact is the value of one part of a condition.
type Fact struct {
	subject, verb string
	sample
	// step is the whole result of a step, where the part is a field of that.
	step  ref.Val
	field string
	// sought is what the condition found in a text.
	sought *regexp.Regexp
}

// Facts keep their values whole, since a secret that was cut in half would escape redaction.
type Facts []Fact

func (f Fact) same(other Fact) bool {
	return f.verb == fails && other.verb == fails || f.value != nil && other.value != nil && f.value.Equal(other.value) == types.True
}

// Sentence joins the facts into one text. Each text goes through redact before it is shortened.
func (facts Facts) Sentence(redact func(string) string) string {
	var clauses []string
	length := 0
	for i, fact := range facts {
		clause := formatter{redact}.clause(fact)
		length += len(clause)
		if i == maxFacts || length > maxSentence {
			clauses = append(clauses, "and so on")
			break
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; ")
}

// formatter writes values briefly, and redacts each text in them.
type formatter struct{ redact func(string) string }

func (f formatter) clause(fact Fact) string {
	if text, isText := fact.value.(types.String); isText && fact.sought != nil && !fact.secret && strings.Contains(strings.TrimSpace(string(text)), "\n") {
		for line := range strings.Lines(f.redact(string(text))) {
			if fact.sought.MatchString(line) {
				return shorten(fact.subject, maxSubject) + ` has the line "` + shorten(strings.TrimSuffix(line, "\n"), maxText) + `"`
			}
		}
	}
	value := hidden
	if fact.verb == fails && (!fact.secret || IsMissing(fact.err)) {
		value = f.text(fact.err.Error())
	} else if _, isTruth := fact.value.(types.Bool); isTruth || !fact.secret {
		// A field's name, such as password, may be all that marks its value as a secret.
		name := lastName.FindString(fact.subject) + ": "
		value = strings.TrimPrefix(f.redact(name+f.value(fact.value, 0)), name) + f.ofStep(fact)
	}
	return shorten(fact.subject, maxSubject) + " " + fact.verb + " " + shorten(value, maxValue)
}

var lastName = regexp.MustCompile(`\w*$`)

var visibleSpace = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// OneLine writes line breaks and tabs as \n and \t, so that a text fits in a line and keeps its white space.
func OneLine(text string) string { return visibleSpace.Replace(text) }

// Shorten is OneLine for a text that may be long. Redact the text first.
func Shorten(text string) string { return shorten(text, maxValue) }

// shorten puts a text on one line, and cuts it to a limit. It cuts only between words, so that it leaves no half of a secret that is found later.
func shorten(text string, limit int) string {
	text = OneLine(text)
	if len(text) <= limit {
		return text
	}
	end := max(strings.LastIndex(text[:limit], " "), strings.LastIndex(text[:limit], `\n`), strings.LastIndex(text[:limit], `",`)+1, strings.LastIndex(text[:limit], ").")+1)
	return text[:end] + "…"
}

func (f formatter) text(text string) string { return shorten(f.redact(text), maxText) }

func (f formatter) value(value ref.Val, depth int) string {
	switch value := value.(type) {
	case types.String:
		return `"` + f.text(string(value)) + `"`
	case types.Bytes:
		return fmt.Sprint(len(value), " bytes")
	case types.Null:
		return "null"
	case types.Timestamp:
		return value.Format(time.RFC3339)
	case *types.Optional:
		if !value.HasValue() {
			return "not set"
		}
		return f.value(value.GetValue(), depth)
	case traits.Mapper:
		return f.mapping(value, depth)
	case traits.Lister:
		return f.list(value, depth)
	}
	return f.text(fmt.Sprint(value.Value()))
}

// list gives as many items as are short, and always the first.
func (f formatter) list(list traits.Lister, depth int) string {
	count := int(list.Size().(types.Int))
	var items []string
	for i := 0; i < min(count, maxListed) && depth < 2; i++ {
		item := f.value(list.Get(types.Int(i)), depth+1)
		if i > 0 && len(strings.Join(items, ""))+len(item) > maxSubject {
			break
		}
		items = append(items, item)
	}
	return "[" + withRest(items, count) + "]"
}

func withRest(items []string, count int) string {
	if count > len(items) {
		items = append(items, fmt.Sprint(count-len(items), " more"))
	}
	return strings.Join(items, ", ")
}

// mapping names an object, and gives the fields of anything else. Below the top it leaves out those that nest.
func (f formatter) mapping(mapping traits.Mapper, depth int) string {
	fields, _ := mapping.Value().(map[string]any)
	if object := (unstructured.Unstructured{Object: fields}); object.GetKind() != "" && object.GetName() != "" {
		return f.text(object.GetKind() + " " + object.GetName())
	}
	if depth >= 2 {
		return "{…}"
	}
	plain := map[string]ref.Val{}
	for keys := mapping.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		value := mapping.Get(key)
		if _, nested := value.(traits.Iterable); (!nested || depth == 0) && value != types.String("") && value != types.NullValue {
			plain[fmt.Sprint(key.Value())] = value
		}
	}
	var items []string
	for _, key := range slices.Sorted(maps.Keys(plain))[:min(len(plain), maxListed)] {
		items = append(items, f.text(key)+": "+f.value(plain[key], depth+1))
	}
	return "{" + withRest(items, int(mapping.Size().(types.Int))) + "}"
}

// ofStep adds why a step failed, or what its plan changes. It gives no value of a plan, which may be sensitive.
func (f formatter) ofStep(fact Fact) string {
	if fact.step == nil {
		return ""
	}
	result, _ := fact.step.Value().(map[string]any)
	if failures, _ := result["errors"].([]any); fact.field == "ok" && len(failures) > 0 {
		return `, with the error "` + f.text(fmt.Sprint(failures[0])) + `"`
	}
	if stderr, _ := result["stderr"].(string); (fact.field == "ok" || fact.field == "exitCode") && result["ok"] == false && stderr != "" {
		return `, with the error "` + f.text(strings.TrimSpace(stderr)) + `"`
	}
	actions, _ := result["actions"].(map[string]any)
	if !slices.Contains([]string{"planEmpty", "pending", "actions"}, fact.field) || len(actions) == 0 {
		return ""
	}
	var changes []string
	for _, address := range slices.Sorted(maps.Keys(actions))[:min(len(actions), maxItems)] {
		change := fmt.Sprint(actions[address], " ", address)
		if paths := plannedPaths(result, address); paths != nil {
			change += " (" + withRest(slices.Clone(paths[:min(len(paths), maxItems)]), len(paths)) + ")"
		}
		changes = append(changes, f.text(change))
	}
	return ", and the plan would " + withRest(changes, len(actions))
}

// plannedPaths lists the attributes to which a plan gives another value, in a resource that is there before and after.
func plannedPaths(result map[string]any, address string) []string {
	found, _, _ := unstructured.NestedFieldNoCopy(result, "plan", "resource_changes")
	resources, _ := found.([]any)
	for _, item := range resources {
		resource, _ := item.(map[string]any)
		if change, _ := resource["change"].(map[string]any); resource["address"] == address && change["before"] != nil && change["after"] != nil {
			return differing("", change["before"], change["after"])
		}
	}
	return nil
}

func differing(path string, before, after any) (paths []string) {
	oldFields, _ := before.(map[string]any)
	newFields, isMap := after.(map[string]any)
	oldItems, _ := before.([]any)
	newItems, isList := after.([]any)
	switch {
	case reflect.DeepEqual(before, after):
	case isMap:
		// An attribute that is unknown until the apply is left out of after, and is no change that the configuration asks for.
		for _, key := range slices.Sorted(maps.Keys(newFields)) {
			paths = append(paths, differing(strings.TrimPrefix(path+"."+key, "."), oldFields[key], newFields[key])...)
		}
	case isList && len(oldItems) == len(newItems):
		for i := range newItems {
			paths = append(paths, differing(fmt.Sprint(path, "[", i, "]"), oldItems[i], newItems[i])...)
		}
	default:
		paths = []string{path}
	}
	return paths
}
