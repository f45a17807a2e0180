package probe

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kuberepro/kuberepro/internal/model/condition"
)

// This file makes edits from a CRD's schema.

type schema = apiextensions.JSONSchemaProps

const (
	// maxMissing is how many levels below what the sample has an edit may lie.
	maxMissing = 5
	// maxOptionalKeys is the most for which each is left out in turn. A larger object never gets all its keys in one trial anyway.
	maxOptionalKeys = 8
)

// The kinds of edit, in the order in which they are tried. Only those of one kind share a trial.
const (
	setsPlain = iota
	changesValue
	setsEmpty
	leavesOut
	// setsText often names an object that is not there.
	setsText
)

// rankedEdit is an edit with what decides its place in the order.
type rankedEdit struct {
	edit
	missing, kind int
}

// editor walks a schema beside a sample.
type editor struct {
	// known holds the strings of all the samples by "parent.key". They are reused, since they may name something that exists.
	known map[string]string
	// ignored holds the fields that no edit may set.
	ignored []string
	found   []rankedEdit
}

// location is a field to edit. If the sample lacks it, at is the first missing parent, missing counts the levels from there,
// and wrap builds the parents around a value.
type location struct {
	field, at path
	missing   int
	wrap      func(any) any
}

func (e *editor) learn(parent, key string, value any) {
	switch value := value.(type) {
	case string:
		e.known[parent+"."+key] = cmp.Or(e.known[parent+"."+key], value)
	case []any:
		for _, item := range value {
			e.learn(parent, key, item)
		}
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			e.learn(key, inner, value[inner])
		}
	}
}

func (e *editor) offer(s location, kind int, value any) {
	made := edit{Field: s.field, At: s.at}
	if value != nil {
		made.Value = json.RawMessage(literal(s.wrap(value)))
	}
	e.found = append(e.found, rankedEdit{made, max(1, s.missing), kind})
}

func present(field path) location {
	return location{field, field, 0, func(value any) any { return value }}
}

// walk offers the edits of a field that the sample has.
func (e *editor) walk(field path, node schema, current any) {
	switch current := current.(type) {
	case map[string]any:
		e.walkFields(field, node, current)
	case []any:
		for i, item := range current {
			if fields, is := item.(map[string]any); is && node.Items != nil && node.Items.Schema != nil {
				e.walkFields(field.item(current, i), *node.Items.Schema, fields)
			}
		}
	default:
		for _, value := range e.otherValues(field, node, current) {
			e.offer(present(field), changesValue, value)
		}
	}
}

func (e *editor) walkFields(at path, node schema, current map[string]any) {
	properties := maps.Clone(node.Properties)
	if entries := entriesOf(node); entries != nil {
		properties = map[string]schema{newKey(*entries): *entries}
		for key := range current {
			properties[key] = *entries
		}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		field := at.key(key)
		if current[key] == nil {
			s := present(field)
			s.missing = 1
			e.walkMissing(s, properties[key])
			continue
		}
		if !slices.Contains(node.Required, key) {
			e.offer(present(field), leavesOut, nil)
		}
		e.walk(field, properties[key], current[key])
	}
}

func entriesOf(node schema) *schema {
	if node.AdditionalProperties == nil {
		return nil
	}
	return node.AdditionalProperties.Schema
}

func isQuantity(node schema) bool { return node.XIntOrString && node.Pattern != "" }

// newKey returns a key for a map: cpu if it holds quantities, and otherwise one that suits labels and annotations.
func newKey(entries schema) string {
	if isQuantity(entries) {
		return "cpu"
	}
	return "example.com/probe"
}

// walkMissing offers the edits of a field that the sample lacks.
func (e *editor) walkMissing(s location, node schema) {
	switch {
	case s.missing > maxMissing:
	case node.Type == "array" && node.Items != nil && node.Items.Schema != nil:
		e.offer(s, setsEmpty, []any{})
		e.walkMissing(location{s.field, s.at, s.missing, func(item any) any { return s.wrap([]any{item}) }}, *node.Items.Schema)
	case entriesOf(node) != nil:
		key := newKey(*entriesOf(node))
		e.walkMissing(location{s.field, s.at, s.missing, func(entry any) any { return s.wrap(map[string]any{key: entry}) }}, entryOf(*entriesOf(node)))
	case node.Type == "object":
		e.walkMissingFields(s, node)
	default:
		kind := setsPlain
		if node.Type == "string" && node.Enum == nil {
			kind = setsText
		}
		if node.Default != nil && isQuantity(node) {
			kind = changesValue
		}
		for _, value := range e.otherValues(s.field, node, decoded(node.Default)) {
			e.offer(s, kind, value)
		}
	}
}

// entryOf gives the strings in a map a fixed value, so that they do not count as setsText.
func entryOf(node schema) schema {
	if node.Type == "string" && node.Enum == nil {
		node.Enum = []apiextensions.JSON{{Raw: []byte(`"probe"`)}}
	}
	return node
}

func (e *editor) walkMissingFields(s location, node schema) {
	e.offer(s, setsPlain, e.minimal(s.field, node))
	optional := filter(slices.Sorted(maps.Keys(node.Properties)), func(key string) bool {
		return !slices.Contains(node.Required, key) && !isWithinAny(s.field.key(key).field(), e.ignored)
	})
	if len(optional) > 1 && len(optional) <= maxOptionalKeys {
		e.leaveOutEach(s, node, optional)
	}
	for _, key := range slices.Sorted(maps.Keys(node.Properties)) {
		e.walkMissing(location{s.field.key(key), s.at, s.missing + 1, func(value any) any {
			fields := e.minimal(s.field, node).(map[string]any)
			fields[key] = value
			return s.wrap(fields)
		}}, node.Properties[key])
	}
}

// leaveOutEach offers an object with all of its optional keys but one, for each of them.
func (e *editor) leaveOutEach(s location, node schema, optional []string) {
	for _, left := range optional {
		fields := e.minimal(s.field, node).(map[string]any)
		for _, key := range filter(optional, func(key string) bool { return key != left }) {
			fields[key] = e.minimal(s.field.key(key), node.Properties[key])
		}
		e.offer(s, leavesOut, fields)
	}
}

// minimal returns a value with only what the schema requires.
func (e *editor) minimal(field path, node schema) any {
	switch {
	case node.Type == "object":
		fields := map[string]any{}
		for _, key := range node.Required {
			if inner, declared := node.Properties[key]; declared && inner.Default == nil {
				fields[key] = e.minimal(field.key(key), inner)
			}
		}
		return fields
	case node.Type == "array" && node.Items != nil && node.Items.Schema != nil:
		return []any{e.minimal(field, *node.Items.Schema)}
	}
	return append(e.otherValues(field, node, nil), "probe")[0]
}

func decoded(value *apiextensions.JSON) any {
	if value == nil {
		return nil
	}
	plain, _ := condition.Decode(value.Raw) // The API server has read it.
	return plain
}

// otherValues lists values that differ from the current one, which may be nil.
func (e *editor) otherValues(field path, node schema, current any) (values []any) {
	switch {
	case node.Enum != nil:
		for _, choice := range node.Enum {
			if value := decoded(&choice); value != nil && value != "" && literal(value) != literal(current) {
				values = append(values, value)
			}
		}
		return values[:min(len(values), 3)]
	case node.Type == "boolean":
		return []any{current != true}
	case isQuantity(node):
		amount, err := resource.ParseQuantity(strings.Trim(literal(current), `"`))
		if err != nil {
			return []any{"1"}
		}
		amount.Add(amount)
		return []any{amount.String()}
	case node.Type == "integer" || node.Type == "number" || node.XIntOrString:
		number, _ := current.(int64)
		if node.Minimum != nil {
			number = max(number, int64(*node.Minimum)-1)
		}
		return []any{number + 1}
	case node.Type == "string":
		return []any{e.otherText(field, node, current)}
	}
	return nil
}

var namesADuration = regexp.MustCompile(`(?i)timeout|interval|duration|period|ttl|delay|retention`)

func (e *editor) otherText(field path, node schema, current any) string {
	keys := strings.Split("."+field.field(), ".")
	known := e.known[strings.Join(keys[len(keys)-2:], ".")]
	switch text, _ := current.(string); {
	case node.Format == "date-time":
		return "2030-01-01T00:00:00Z"
	case node.Format == "byte":
		return "cHJvYmU="
	case node.Format == "duration" || namesADuration.MatchString(keys[len(keys)-1]):
		return "47s"
	case text != "":
		return text + "2"
	}
	return cmp.Or(known, "probe")
}
