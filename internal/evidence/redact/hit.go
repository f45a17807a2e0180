package redact

import (
	"cmp"
	"slices"
	"strings"
)

// span is a range of bytes.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

func (s span) trimmed(text string) span {
	s.start = skip(text[:s.end], s.start, isSpace)
	for s.end > s.start && isSpace(text[s.end-1]) {
		s.end--
	}
	return s
}

func whole(text string) span { return span{0, len(text)}.trimmed(text) }

func trim(text string) string { return whole(text).in(text) }

// hit is a secret that was found, and where.
type hit struct {
	span
	kind, value string
	level       level
	// encoded is set in place of value when the place holds base64.
	encoded *encoded
}

// encoded is what a stretch of base64 stands for, with the secrets in that.
type encoded struct {
	encoding encoding
	text     string
	hits     []hit
}

// encodedHit returns a hit for base64 whose whole content is secret.
func encodedHit(at span, how encoding, text, kind string, l level) hit {
	inner := span{0, len(text)}
	if isText([]byte(text)) {
		inner = whole(text)
	}
	return hit{span: at, encoded: &encoded{how, text, []hit{{span: inner, kind: kind, value: text, level: l}}}}
}

func shifted(hits []hit, by int) []hit {
	moved := slices.Clone(hits)
	for i := range moved {
		moved[i].start += by
		moved[i].end += by
	}
	return moved
}

// eachValue visits the hits that are not encoded, also those inside base64.
func eachValue(hits []hit, visit func(hit)) {
	for _, h := range hits {
		if h.encoded != nil {
			eachValue(h.encoded.hits, visit)
		} else {
			visit(h)
		}
	}
}

// filter returns the hits to keep, and the base64 that holds one.
func filter(hits []hit, keep func(hit) bool) (kept []hit) {
	for _, h := range hits {
		if h.encoded != nil {
			h.encoded = &encoded{h.encoded.encoding, h.encoded.text, filter(h.encoded.hits, keep)}
		}
		if h.encoded == nil && keep(h) || h.encoded != nil && len(h.encoded.hits) > 0 {
			kept = append(kept, h)
		}
	}
	return kept
}

// rewrite puts a placeholder in the place of each hit. Of two in one place the longer wins, and then the one that keeps base64 valid.
// With keepLines, as many line breaks follow a placeholder as its secret had.
func rewrite(text string, hits []hit, placeholder func(hit) string, keepLines bool) string {
	if len(hits) == 0 {
		return text
	}
	rank := func(h hit) int {
		if h.encoded != nil && h.encoded.encoding != partOfBase64 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(a.start-b.start, b.end-a.end, rank(a)-rank(b)) })
	var out strings.Builder
	copied := 0
	for _, h := range hits {
		if h.end <= copied {
			continue
		}
		out.WriteString(text[copied:max(copied, h.start)])
		if h.encoded != nil {
			out.WriteString(h.encoded.encoding.encode(rewrite(h.encoded.text, h.encoded.hits, placeholder, false)))
		} else {
			out.WriteString(placeholder(h))
		}
		if keepLines {
			out.WriteString(strings.Repeat("\n", strings.Count(text[max(copied, h.start):h.end], "\n")))
		}
		copied = h.end
	}
	out.WriteString(text[copied:])
	return out.String()
}
