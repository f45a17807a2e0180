package scenario

import (
	"maps"
	"slices"
	"strings"
)

// KnownInWords returns the lines of known behaviour that apply to a variant, such as "absent on kubeblocks >=0.9.3".
func (s *Scenario) KnownInWords(variant string) (lines []string) {
	for _, line := range s.known {
		if !line.when.matchesVariant(variant) {
			continue
		}
		var axes []string
		for _, axis := range slices.Sorted(maps.Keys(line.when.axes)) {
			var sets []string
			for _, set := range line.when.axes[axis] {
				sets = append(sets, set.String())
			}
			axes = append(axes, axis+" "+strings.ReplaceAll(strings.Join(sets, " or "), "||", "or"))
		}
		if axes == nil && lines == nil {
			return []string{string(line.outcome) + " on every version"}
		} else if axes == nil {
			return append(lines, string(line.outcome)+" on all others")
		}
		lines = append(lines, string(line.outcome)+" on "+strings.Join(axes, " with "))
	}
	return lines
}
