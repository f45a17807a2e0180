// Package jsontree searches decoded JSON.
package jsontree

import (
	"iter"
	"maps"
	"slices"
)

// All yields each value of type T at any depth, with the key under which it or its list stands. The key of the root is given.
// A mapping comes before its fields, and those come in the order of their keys.
func All[T any](key string, root any) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) { walk(key, root, yield) }
}

func walk[T any](key string, value any, yield func(string, T) bool) bool {
	if found, is := value.(T); is && !yield(key, found) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !walk(key, item, yield) })
	case map[string]any:
		return !slices.ContainsFunc(slices.Sorted(maps.Keys(value)), func(field string) bool { return !walk(field, value[field], yield) })
	}
	return true
}
