package explain

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
)

// change is one field that differs between two JSON values. A nil side lacks it.
type change struct {
	// path has a key, or a selector such as [name=app], for each level.
	path          []string
	before, after any
}

func pathText(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }

// difference is the stored form of a change. It keeps values whole: a secret that was cut in half would escape redaction.
func (c change) difference(by string) detail.Difference {
	return detail.Difference{Path: pathText(c.path), Before: encode(c.before), After: encode(c.after), By: by}
}

func encode(value any) string {
	if value == nil {
		return ""
	}
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return string(encoded)
}

// compare lists the fields that differ. It matches the items of lists by name where they have one, so that an insertion is one change.
func compare(path []string, before, after any) []change {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	old, wasComposite := children(before)
	current, isComposite := children(after)
	// A named list that appears or goes is reported item by item.
	if !wasComposite && (before != nil || !namedList(after)) || !isComposite && (after != nil || !namedList(before)) {
		return []change{{path, before, after}}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(current))
	slices.Sort(keys)
	var changes []change
	for _, key := range slices.Compact(keys) {
		changes = append(changes, compare(append(slices.Clip(path), key), old[key], current[key])...)
	}
	return changes
}

// walk visits a value and all that is inside it, in order. It does not enter a part for which visit returns false.
func walk(path []string, value any, visit func(path []string, value any) bool) {
	if parts, _ := children(value); visit(path, value) {
		for _, key := range slices.Sorted(maps.Keys(parts)) {
			walk(append(slices.Clip(path), key), parts[key], visit)
		}
	}
}

// children returns the fields of a map or the items of a list, each under its part of a path.
func children(value any) (map[string]any, bool) {
	items, isList := value.([]any)
	if !isList {
		fields, isMapping := value.(map[string]any)
		return fields, isMapping
	}
	keyed, named := map[string]any{}, namedList(value)
	for i, item := range items {
		if named {
			keyed["[name="+nameOf(item)+"]"] = item
		} else {
			keyed[fmt.Sprint("[", i, "]")] = item
		}
	}
	return keyed, true
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

func namedList(value any) bool {
	items, _ := value.([]any)
	names := map[string]bool{}
	for _, item := range items {
		names[nameOf(item)] = true
	}
	return len(items) > 0 && len(names) == len(items) && !names[""]
}

// desiredState returns an object without its status, and of its metadata only the labels and annotations.
func desiredState(object map[string]any) map[string]any {
	kept := maps.Clone(object)
	metadata, _ := object["metadata"].(map[string]any)
	for _, field := range []string{"status", "metadata", "apiVersion", "kind"} {
		delete(kept, field)
	}
	if kept != nil {
		kept["metadata"] = map[string]any{"labels": metadata["labels"], "annotations": metadata["annotations"]}
	}
	return kept
}

// few joins the first three items, and counts the rest.
func few(items []string) string {
	if len(items) > 3 {
		items = append(slices.Clip(items[:3]), fmt.Sprint(len(items)-3, " more"))
	}
	return english.WordSeries(items, "and")
}
