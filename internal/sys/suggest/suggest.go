// Package suggest words the error for a name that is not among the valid ones.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Unknown says that name is no known thing of its sort, and gives the choices, and the nearest if it is like the name.
func Unknown(sort, name string, choices []string) error {
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	switch len(choices) {
	case 0:
		return fmt.Errorf("unknown %s %q here, where no %[1]s is available", sort, name)
	case 1:
		return fmt.Errorf("unknown %s %q; the only choice is %q", sort, name, choices[0])
	}
	like := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return !isLike(strings.ToLower(name), strings.ToLower(choice)) })
	if len(like) == 0 {
		return fmt.Errorf("unknown %s %q (choices: %s)", sort, name, strings.Join(choices, ", "))
	}
	return fmt.Errorf("unknown %s %q; the nearest is %q (choices: %s)", sort, name, nearest(name, like), strings.Join(choices, ", "))
}

// isLike is true if one name is part of the other, or they differ in at most two letters or a third of them.
func isLike(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	edits := levenshtein.ComputeDistance(a, b)
	return len(a) > 1 && strings.Contains(b, a) || edits <= max(2, len(b)/3) && edits < len(a)
}

// nearest prefers a choice that contains the name, as people shorten names more often than they garble them.
func nearest(name string, choices []string) string {
	name = strings.ToLower(name)
	distance := func(choice string) int {
		choice = strings.ToLower(choice)
		edits := levenshtein.ComputeDistance(name, choice)
		if strings.Contains(choice, name) {
			return edits
		}
		return 100 * edits
	}
	return slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
}

const (
	// Shorter words differ by one letter on purpose, and from longWord on two typos are more likely than another word.
	shortWord, longWord = 3, 10
	// longestWord keeps whole documents from being compared.
	longestWord = 300
)

// Slip returns the choice of which name is probably a typo, or "". Siblings such as web-1 and web-2 are not typos.
func Slip(name string, choices []string) string {
	if slices.Contains(choices, name) {
		return ""
	}
	var near []string
	for _, choice := range choices {
		if isTypo(strings.ToLower(name), strings.ToLower(choice)) {
			near = append(near, choice)
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.Sort(near)
	return nearest(name, near)
}

func isTypo(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == b {
		return true
	}
	if len(b)-len(a) > 2 || len(b) > longestWord || areSiblings(a, b) {
		return false
	}
	switch levenshtein.ComputeDistance(a, b) {
	case 1:
		return len(b) >= shortWord
	case 2:
		// A prefix such as "un" makes the opposite.
		return isSwap(a, b) || len(a) >= longWord && !strings.HasSuffix(b, a)
	}
	return false
}

// areSiblings is true of names that differ only in numbers, or in parts of one letter.
func areSiblings(a, b string) bool {
	stem := func(name string) []string {
		parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
		return slices.DeleteFunc(parts, func(part string) bool { return len(part) == 1 })
	}
	marks := strings.NewReplacer("-", "", "_", "", ".", "")
	return slices.Equal(stem(a), stem(b)) && marks.Replace(a) != marks.Replace(b)
}

func isSwap(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
