package shrink

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A cut is the path to what it removes: an object, and then keys and list items. anyItem stands for every item of a list.
type cut []string

const anyItem = "[*]"

func (c cut) String() string {
	return strings.TrimSpace(c[0] + " " + strings.ReplaceAll(strings.Join(c[1:], "."), ".[", "["))
}

func (c cut) and(part string) cut { return append(slices.Clone(c), part) }

// itemName identifies a list item by its name or its short value, and only otherwise by its index, so that a variant and its control agree on what is meant.
func itemName(item any, index int) string {
	if fields, is := item.(map[string]any); is && fields["name"] != nil {
		return fmt.Sprint("[", fields["name"], "]")
	}
	encoded, _ := json.Marshal(item) // It was made from JSON.
	if len(encoded) > 40 {
		return fmt.Sprint("[#", index, "]")
	}
	return "[" + string(encoded) + "]"
}

// without returns a copy of a value that lacks what the path leads to.
func without(value any, path []string) any {
	switch value := value.(type) {
	case map[string]any:
		rest := maps.Clone(value)
		if inner, found := rest[path[0]]; found && len(path) > 1 {
			rest[path[0]] = without(inner, path[1:])
		} else {
			delete(rest, path[0])
		}
		return rest
	case []any:
		rest := []any{}
		for i, item := range value {
			if path[0] != anyItem && path[0] != itemName(item, i) {
				rest = append(rest, item)
			} else if len(path) > 1 {
				rest = append(rest, without(item, path[1:]))
			}
		}
		return rest
	}
	return value
}

// candidate is a cut with the number of bytes that it would take out.
type candidate struct {
	cut  cut
	size int
}

// candidates holds them by the text of their cut.
type candidates map[string]candidate

// add notes a cut, or adds to its size if it takes out several things.
func (found candidates) add(c cut, size int) {
	found[c.String()] = candidate{c, found[c.String()].size + size}
}

// addObjects adds the cuts of whole objects and of their fields, inside a file or, with none, in the apply steps.
func (found candidates) addObjects(file cut, objects []object) {
	for _, o := range objects {
		encoded, _ := json.Marshal(o.fields) // It was made from JSON.
		found.add(file.and(o.name), len(encoded))
		cutsIn(cut{o.name}, o.fields, func(c cut, size int) { found.add(slices.Concat(file, c), size) })
	}
}

// cutsIn lists what can be cut below a place. A field that several items share can also go from all of them at once.
func cutsIn(at cut, value any, add func(cut, int)) {
	note := func(c cut, inner any) {
		encoded, _ := json.Marshal(inner)
		add(c, len(encoded)+len(c[len(c)-1]))
	}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			identity := len(at) == 1 && slices.Contains([]string{"apiVersion", "kind", "metadata", "spec"}, key)
			if !identity && key != "name" && !slices.Equal(at.and(key)[1:], []string{"metadata", "namespace"}) {
				note(at.and(key), inner)
			}
			cutsIn(at.and(key), inner, add)
		}
	case []any:
		for i, item := range value {
			// The only item goes with its list.
			if len(value) > 1 {
				note(at.and(itemName(item, i)), item)
				cutsIn(at.and(anyItem), item, add)
			}
			cutsIn(at.and(itemName(item, i)), item, add)
		}
	}
}
