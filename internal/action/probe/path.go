package probe

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// path leads into an object. The first character of each token says what follows: "." and a key, "[" and FIELD=VALUE for the item
// of a list that has it, "#" and an index, or "=" and the JSON of a plain item.
type path []string

func (p path) with(token string) path { return append(slices.Clip(p), token) }

func (p path) key(name string) path { return p.with("." + name) }

// item selects an item of a list by its name or type if it can, since operators reorder lists, and otherwise by its index.
func (p path) item(list []any, index int) path {
	for _, field := range []string{"name", "type"} {
		if names := namesIn(list, field); names != nil {
			return p.with("[" + field + "=" + names[index])
		}
	}
	return p.with("#" + strconv.Itoa(index))
}

// namesIn returns a field of each item, or nil unless that field tells them all apart.
func namesIn(list []any, field string) (names []string) {
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields[field].(string)
		if name == "" || strings.Contains(name, "]") || slices.Contains(names, name) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (p path) String() string {
	text := ""
	for _, token := range p {
		switch rest := token[1:]; {
		case token[0] != '.':
			text += "[" + rest + "]"
		case identifier.MatchString(rest):
			text += token
		default:
			text += "[" + strconv.Quote(rest) + "]"
		}
	}
	return strings.TrimPrefix(text, ".")
}

// field leaves out the items, and so names a place in the schema.
func (p path) field() string {
	return slices.DeleteFunc(slices.Clone(p), func(token string) bool { return token[0] != '.' }).String()
}

func isWithin(field, outer string) bool {
	return field == outer || strings.HasPrefix(field, outer+".") || strings.HasPrefix(field, outer+"[")
}

func isWithinAny(field string, outer []string) bool {
	return slices.ContainsFunc(outer, func(one string) bool { return isWithin(field, one) })
}

// pointer is the path as a patch step takes it.
func (p path) pointer() string {
	text := ""
	for _, token := range p {
		if token[0] == '[' {
			text += token + "]"
		} else {
			text += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(token[1:])
		}
	}
	return text
}

// find returns nil if there is nothing at the path.
func (p path) find(value any) any {
	for _, token := range p {
		fields, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = fields[token[1:]]
		for i, item := range list {
			if path(nil).item(list, i)[0] == token {
				value = item
			}
		}
	}
	return value
}

var keywords = strings.Fields("in true false null as break const continue else for function if import let loop package namespace return var void while")

// is returns the CEL which says that an object has this value at the path, or with nil that it has none.
func (p path) is(object string, value any) string {
	cel := object
	negation := map[bool]string{true: "!"}[value == nil]
	for _, token := range p {
		switch rest := token[1:]; {
		case token[0] == '=':
			return negation + "(" + rest + " in " + cel + ".orValue([]))"
		case token[0] == '#':
			cel += "[?" + rest + "]"
		case token[0] == '[':
			field, name, _ := strings.Cut(rest, "=")
			cel += ".orValue([]).filter(item, item." + field + " == " + literal(name) + ")[?0]"
		case identifier.MatchString(rest) && !slices.Contains(keywords, rest):
			cel += ".?" + rest
		default:
			cel += "[?" + literal(rest) + "]"
		}
	}
	if value == nil {
		return negation + cel + ".hasValue()"
	}
	return cel + " == optional.of(" + literal(value) + ")"
}

// literal writes a text, a number or a truth value in JSON, which CEL reads alike.
func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSpace(text.String())
}
