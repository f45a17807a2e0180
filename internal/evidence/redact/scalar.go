package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// scalar returns the secrets in one value of a parsed text, by their places in that value.
func (w *walker) scalar(n *node, at scope) []hit {
	value := n.value
	var known []hit
	if n.at.in(w.source) != value {
		known = w.known.find(value)
	}
	if at.condition {
		return append(w.inCondition(value), known...)
	}
	code := expressionsIn(value, w.terraform)
	if len(code) > 0 {
		return slices.Concat(w.inTemplate(value, code, at), outsideExpressions(w.inValue(value), code), known)
	}
	if at.inBase64 {
		if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(value), "")); err == nil {
			return append(w.inBytes(value, string(decoded), at), known...)
		}
	}
	if at.kind == SecretData && at.level == certain && trim(value) != "" && !strings.HasPrefix(value, prefix) {
		return []hit{{span: whole(value), kind: SecretData, value: value, level: certain}}
	}
	return slices.Concat(w.secretAt(value, whole(value), at.kind, at.level), w.inValue(value), known)
}

// inBytes returns the secrets in a field that must stay valid base64.
func (w *walker) inBytes(value, decoded string, at scope) []hit {
	switch {
	case trim(decoded) == "" || strings.HasPrefix(decoded, prefix):
		return nil
	case at.level >= marked:
		return []hit{encodedHit(whole(value), padded, decoded, at.kind, at.level)}
	}
	return w.inBase64(value)
}

// expressionsIn returns the places of the expressions that kuberepro, or Terraform, fills in.
func expressionsIn(text string, inHCL bool) (code []span) {
	if !inHCL && !strings.Contains(text, "${{") {
		return nil
	}
	for at := 0; at+1 < len(text); at++ {
		if inHCL && strings.HasPrefix(text[at:], "$${") {
			at++ // HCL's escape for the characters themselves.
			continue
		}
		if !strings.HasPrefix(text[at:], "${{") && (!inHCL || text[at+1] != '{' || text[at] != '$' && text[at] != '%') {
			continue
		}
		end := at + 2
		for depth := 1; depth > 0 && end < len(text); end++ {
			switch text[end] {
			case '{':
				depth++
			case '}':
				depth--
			}
		}
		code = append(code, span{at, end})
		at = end - 1
	}
	return code
}

// outsideExpressions drops the hits that would damage an expression. A random word in one is in a string.
func outsideExpressions(hits []hit, code []span) (kept []hit) {
	for _, h := range hits {
		next := sort.Search(len(code), func(i int) bool { return code[i].end > h.start })
		if next == len(code) || code[next].start >= h.end || h.kind == random {
			kept = append(kept, h)
		}
	}
	return kept
}

// inTemplate handles a secret that is built from expressions. It marks the variables that they use as secret, and returns the unusual words around them.
func (f *finder) inTemplate(value string, code []span, at scope) (hits []hit) {
	if at.level < marked {
		return nil
	}
	l := marked
	if len(code) == 1 && code[0] == whole(value) && at.kind != SecretData {
		l = min(at.level, strong)
	}
	for _, expression := range code {
		f.noteReferences(expression.in(value), at.kind, l)
		for quoted := range stringsIn(expression.in(value), `"'`) {
			hits = append(hits, f.secretAt(value, span{expression.start + quoted.start, expression.start + quoted.end}, at.kind, faint)...)
		}
	}
	return append(hits, outsideExpressions(f.unusualWords(value, at.kind), code)...)
}

func (f *finder) unusualWords(text, kind string) (hits []hit) {
	for word := range runs(text, func(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' || c == '+' }) {
		if word.start > 0 && text[word.start-1] == '\\' {
			word.start++
		}
		word.start = skip(text[:word.end], word.start, func(c byte) bool { return c == '-' || c == '_' })
		if word.end-word.start >= wordLength && !isPlain(word.in(text)) {
			hits = append(hits, f.secretAt(text, word, kind, weak)...)
		}
	}
	return hits
}

// comparedName finds the field before a comparison, at the end of a text.
var comparedName = regexp.MustCompile(`([\w-]+)['"]?\]?\s*[=!]=\s*$`)

// inCondition searches only the string literals of a CEL expression, so that the expression stays valid.
func (f *finder) inCondition(cel string) (hits []hit) {
	f.conditions = append(f.conditions, cel)
	for quoted := range stringsIn(cel, `"'`) {
		if name := comparedName.FindStringSubmatch(cel[max(0, quoted.start-80) : quoted.start-1]); name != nil {
			hits = append(hits, f.secretAt(cel, quoted, password, f.levelOf(name[1]))...)
		}
		hits = append(hits, shifted(f.inValue(quoted.in(cel)), quoted.start)...)
	}
	return hits
}
