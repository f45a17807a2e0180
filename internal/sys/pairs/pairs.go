// Package pairs writes the entries of a map as text.
package pairs

import (
	"fmt"
	"maps"
	"slices"
)

// Format writes each key and its value with a format such as "%s=%v", in the order of the keys.
func Format[V any](format string, entries map[string]V) (texts []string) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		texts = append(texts, fmt.Sprintf(format, key, entries[key]))
	}
	return texts
}
