package inspect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// longWord leaves short words alone, since almost any of them is one letter from another.
var longWord = regexp.MustCompile(`[A-Za-z]{5,}`)

// search checks contains() and matches().
func (w *walk) search(whole, part value, literally bool) {
	wanted, is := part.text()
	if !is || len(whole.places) != 1 || whole.places[0].secret {
		return
	}
	pattern := wanted
	if literally {
		pattern = regexp.QuoteMeta(wanted)
	}
	w.checkPattern(whole.name(), wanted, pattern, texts(whole.places[0].samples))
}

// checkPattern finds a pattern that matches no line, and would match one if a word of it were spelt as the lines spell it.
func (w *walk) checkPattern(where, written, pattern string, lines []string) {
	matches := func(pattern string) bool {
		compiled, err := regexp.Compile(pattern)
		return err == nil && slices.ContainsFunc(lines, compiled.MatchString)
	}
	if len(lines) == 0 || matches(pattern) {
		return
	}
	vocabulary := map[string]bool{}
	for _, line := range lines {
		for _, word := range longWord.FindAllString(line, -1) {
			vocabulary[word] = true
		}
	}
	words := slices.Collect(maps.Keys(vocabulary))
	for _, word := range longWord.FindAllString(pattern, -1) {
		if near := suggest.Slip(word, words); near != "" && !w.Sent(word) && matches(strings.ReplaceAll(pattern, word, near)) {
			w.fault(false, "%s never matched %q, but would with %q for %q; correct the spelling", where, written, near, word)
		}
	}
}
