package redact

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// A rule is tried this far around its keyword, and further while the text goes on without a space.
const (
	reachBefore = 200
	reachAfter  = 400
	reachOfKey  = 16 << 10
)

// trigger is a keyword, with the index of its rule.
type trigger struct {
	text string
	rule int
}

func (t trigger) standsAt(text string, at int) bool {
	end := min(len(text), at+len(t.text))
	return strings.EqualFold(text[at:end], t.text) && (len(t.text) > 2 || !isLetter(t.text[0]) || standsAlone(text[:end], at, end))
}

func firstTwo(text string) uint16 { return uint16(text[0]|0x20)<<8 | uint16(text[1]|0x20) }

// triggersByStart lets one pass over a text serve all the rules.
var triggersByStart = sync.OnceValue(func() *[1 << 16][]trigger {
	var table [1 << 16][]trigger
	for i, rule := range builtInRules() {
		for _, text := range rule.keywords {
			table[firstTwo(text)] = append(table[firstTwo(text)], trigger{text, i})
		}
	}
	return &table
})

// byRules runs each built-in rule near its keywords. They run in order, since the first to find a value names its kind.
func (f *finder) byRules(text string) (hits []hit) {
	windows := windowsIn(text)
	if len(windows) == 0 {
		return nil
	}
	for _, index := range slices.Sorted(maps.Keys(windows)) {
		for _, window := range windows[index] {
			hits = append(hits, shifted(f.byRule(&builtInRules()[index], window.in(text)), window.start)...)
		}
	}
	return hits
}

// windowsIn returns, for each rule, the stretches of a text that are worth its regular expression. They do not overlap.
func windowsIn(text string) map[int][]span {
	windows, table := map[int][]span{}, triggersByStart()
	for at := range len(text) - 1 {
		for _, t := range table[firstTwo(text[at:])] {
			if !t.standsAt(text, at) {
				continue
			}
			window := span{max(0, at-reachBefore), at + reachAfter}
			if t.text == "private key" {
				window.end = at + reachOfKey
			}
			earlier := windows[t.rule]
			if last := len(earlier) - 1; last >= 0 && earlier[last].end >= window.start {
				window = span{earlier[last].start, max(earlier[last].end, window.end)}
				earlier = earlier[:last]
			}
			window.end = skip(text, min(len(text), window.end), isNotSpace)
			windows[t.rule] = append(earlier, window)
		}
	}
	return windows
}
