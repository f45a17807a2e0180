package redact

import (
	"encoding/json"
	"strings"
)

// parseJSON returns the tree of a JSON object or array, or nil. encoding/json only validates it, since it gives no offsets.
func parseJSON(text string) *node {
	if trimmed := trim(text); len(trimmed) < 2 || trimmed[0] != '{' && trimmed[0] != '[' || !json.Valid([]byte(text)) {
		return nil
	}
	return (&jsonReader{text: text}).value()
}

// jsonReader reads JSON that is known to be valid.
type jsonReader struct {
	text string
	at   int
}

func (r *jsonReader) next() byte {
	r.at = skip(r.text, r.at, func(c byte) bool { return isSpace(c) || c == ',' || c == ':' })
	return r.text[r.at]
}

func (r *jsonReader) value() *node {
	switch r.next() {
	case '{':
		return r.collection(mapping, '}')
	case '[':
		return r.collection(list, ']')
	case '"':
		value, at := r.quoted()
		return &node{value: value, at: at, quoting: doubleQuoted}
	}
	at := span{r.at, skip(r.text, r.at, func(c byte) bool { return isInName(c) || c == '+' })}
	r.at = at.end
	return literal(at.in(r.text), at)
}

// literal is a value of JSON or HCL that has no quotes.
func literal(value string, at span) *node {
	if only(value, isDigit) {
		return &node{value: value, at: at}
	}
	return &node{shape: keyword, value: value, at: at}
}

func (r *jsonReader) collection(of shape, closer byte) *node {
	n := &node{shape: of}
	for r.at++; r.next() != closer; {
		key := ""
		if of == mapping {
			key, _ = r.quoted()
		}
		n.fields = append(n.fields, field{key, r.value()})
	}
	r.at++
	return n
}

func (r *jsonReader) quoted() (string, span) {
	at := span{r.at + 1, closingQuote(r.text, r.at)}
	r.at = at.end + 1
	value := at.in(r.text)
	if strings.Contains(value, `\`) {
		var decoded string
		_ = json.Unmarshal([]byte(r.text[at.start-1:r.at]), &decoded) // It is valid.
		value = decoded
	}
	return value, at
}

// closingQuote returns the offset of the quote that closes the one at open, or -1 if the line has none.
func closingQuote(text string, open int) int {
	quote := text[open]
	for at := open + 1; at < len(text) && text[at] != '\n'; at++ {
		doubled := quote == '\'' && strings.HasPrefix(text[at:], "''") && at > open+1
		if text[at] == '\\' || doubled {
			at++
		} else if text[at] == quote {
			return at
		}
	}
	return -1
}
