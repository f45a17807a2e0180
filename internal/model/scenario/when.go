package scenario

import (
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

// Versions maps axes to exact versions.
type Versions map[string]version.Version

// when matches cells by variant and versions. The zero value matches every cell.
type when struct {
	variants []string
	axes     version.Constraint
}

func (s *Scenario) parseWhen(format whenFormat, withControl bool) (when, error) {
	parsed := when{axes: version.Constraint{}}
	keys := append(s.Fillers(), "variant")
	for _, entry := range format {
		key := entry.Key.Value
		if !slices.Contains(keys, key) {
			return when{}, s.at(entry.Key).Errorf("%w; an axis must also be under needs", suggest.Unknown("key", key, keys))
		}
		if len(entry.Value) == 0 {
			return when{}, s.at(entry.Key).Errorf("%s is an empty list, which nothing matches; fill it or remove it", key)
		}
		for _, item := range entry.Value {
			if key == "variant" {
				if err := s.checkRole(item, withControl); err != nil {
					return when{}, err
				}
				parsed.variants = append(parsed.variants, item.Value)
				continue
			}
			set, err := version.ParseSet(item.Value)
			if err != nil {
				return when{}, s.at(item).Errorf("%w", err)
			}
			parsed.axes[key] = append(parsed.axes[key], set)
		}
	}
	return parsed, nil
}

func (s *Scenario) checkRole(name text, withControl bool) error {
	if _, known := s.variantAt[name.Value]; known || withControl && name.Value == reports.ControlVariant {
		return nil
	}
	roles := s.Variants()
	if withControl {
		roles = append(roles, reports.ControlVariant)
	}
	return s.at(name).Errorf("%w", suggest.Unknown("variant", name.Value, roles))
}

func (w when) matchesVariant(variant string) bool {
	return w.variants == nil || slices.Contains(w.variants, variant)
}

func (w when) matches(variant string, versions Versions) bool {
	return w.axes.Matches(versions) && w.matchesVariant(variant)
}
