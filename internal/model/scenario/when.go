package scenario

import (
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Versions maps axes to exact versions.
type Versions map[string]version.Version

// when matches cells by variant and versions. The zero value matches every cell.
type when struct {
	variants []string
	axes     version.Constraint
}

// parseWhen reads a when that may name these variants.
func (l *loader) parseWhen(format whenFormat, variants []string) when {
	parsed := when{axes: version.Constraint{}}
	for _, entry := range format {
		key := entry.Key.Value
		l.among("key", entry.Key, append(l.Fillers(), "variant"), "an axis must also be under needs")
		if len(entry.Value) == 0 {
			l.failf(l.at(entry.Key), "%s is an empty list, which nothing matches; fill it or remove it", key)
		}
		for _, item := range entry.Value {
			if key == "variant" {
				l.among("variant", item, variants)
				parsed.variants = append(parsed.variants, item.Value)
			} else {
				parsed.axes[key] = append(parsed.axes[key], l.parseSet(item))
			}
		}
	}
	return parsed
}

func (w when) matchesVariant(variant string) bool {
	return w.variants == nil || slices.Contains(w.variants, variant)
}

func (w when) matches(variant string, versions Versions) bool {
	return w.axes.Matches(versions) && w.matchesVariant(variant)
}
