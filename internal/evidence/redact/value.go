package redact

import (
	"regexp"
	"slices"
	"strings"
)

// etcdToken is the name that etcd gives a cluster unless it is told another. It is in every etcd log.
const etcdToken = "etcd-cluster"

// substitution is what a shell, Helm or Kubernetes fills in.
var substitution = regexp.MustCompile(`\$\{\{[^}]*\}\}|\$\{[A-Za-z_][^}]*\}?|\$\([A-Za-z_][^)]*\)?|\{\{[^}]*(?:\}\}|$)`)

// secretAt returns the secret at a span of a text, if the value there counts as one at this level.
func (f *finder) secretAt(text string, at span, kind string, l level) []hit {
	if l == none {
		return nil
	}
	at = at.trimmed(text)
	value := at.in(text)
	var code []span
	for _, match := range substitution.FindAllStringIndex(value, -1) {
		code = append(code, span{match[0], match[1]})
	}
	if len(code) > 0 {
		return shifted(slices.Concat(f.inTemplate(value, code, scope{kind: kind, level: l}), f.fallbacks(value, code, l)), at.start)
	}
	if value == etcdToken {
		f.vocabulary.add(value, false)
		return nil
	}
	if l == weak && strings.Contains(value, " ") {
		return shifted(f.inCredentials(value), at.start)
	}
	if !l.accepts(value, f.inScenario) {
		return nil
	}
	if decoded, how, is := decodeText(value); is && trim(decoded) != "" && !strings.Contains(value, " ") {
		if strings.HasPrefix(decoded, prefix) {
			return nil
		}
		return []hit{encodedHit(at, how, decoded, kind, max(l, strong))}
	}
	return []hit{{span: at, kind: kind, value: value, level: l}}
}

var fallback = regexp.MustCompile(`^\$\{[\w.]+:[-=]?([^${}]+)\}$`)

// fallbacks finds the default in ${NAME:-default}.
func (f *finder) fallbacks(value string, code []span, l level) (hits []hit) {
	for _, expression := range code {
		if match := fallback.FindStringSubmatchIndex(expression.in(value)); match != nil {
			hits = append(hits, f.secretAt(value, span{expression.start + match[2], expression.start + match[3]}, password, l)...)
		}
	}
	return hits
}
