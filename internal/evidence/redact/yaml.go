package redact

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// document is a parsed text.
type document struct {
	root     *node
	comments []span
}

// parseYAML reads one document. It fails unless that is a mapping or a list, and each value's place is found.
func parseYAML(text string) (document, bool) {
	var parsed yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&parsed) != nil || len(parsed.Content) == 0 || parsed.Content[0].Kind == yaml.ScalarNode || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return document{}, false
	}
	r := &yamlReader{text: text, line: 1, column: 1, anchors: map[*yaml.Node]*node{}}
	root := r.convert(parsed.Content[0])
	r.noteComments(len(text))
	return document{root, r.comments}, !r.lost
}

// yamlReader goes through the source once, beside the parser's tree.
type yamlReader struct {
	text             string
	at, line, column int
	// read is the end of the last scalar. Comments lie between scalars.
	read     int
	comments []span
	anchors  map[*yaml.Node]*node
	lost     bool
}

func (r *yamlReader) convert(from *yaml.Node) *node {
	if anchored := r.anchors[from.Alias]; anchored != nil {
		return anchored
	}
	n := &node{shared: from.Anchor != ""}
	if n.shared {
		r.anchors[from] = n
	}
	switch from.Kind {
	case yaml.MappingNode:
		n.shape = mapping
		for i := 0; i+1 < len(from.Content); i += 2 {
			key := r.convert(from.Content[i]).value
			n.fields = append(n.fields, field{key, r.convert(from.Content[i+1])})
		}
	case yaml.SequenceNode:
		n.shape = list
		for _, item := range from.Content {
			n.fields = append(n.fields, field{"", r.convert(item)})
		}
	default:
		r.scalar(from, n)
	}
	return n
}

func (r *yamlReader) scalar(from *yaml.Node, n *node) {
	n.value = from.Value
	if tag := from.ShortTag(); tag == "!!bool" || tag == "!!null" || trim(n.value) == "" {
		n.shape = keyword
	}
	if trim(n.value) == "" {
		return
	}
	start := r.offset(from.Line, from.Column)
	for start < len(r.text) && (r.text[start] == '&' || r.text[start] == '!') {
		start = skip(r.text, skip(r.text, start, isNotSpace), isSpace)
	}
	switch {
	case from.Style&yaml.DoubleQuotedStyle != 0:
		n.quoting = doubleQuoted
		start++
	case from.Style&yaml.SingleQuotedStyle != 0:
		n.quoting = singleQuoted
		start++
	case from.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		start = endOfLine(r.text, start)
	}
	start = min(start, len(r.text))
	end, found := align(r.text, start, n.value, n.quoting, func(int, span) {})
	r.noteComments(start)
	n.at, r.read, r.lost = span{start, end}, end, r.lost || !found
}

// offset counts lines and columns as the parser does.
func (r *yamlReader) offset(line, column int) int {
	for r.at < len(r.text) && (r.line < line || r.line == line && r.column < column) {
		c, size := utf8.DecodeRuneInString(r.text[r.at:])
		r.at += size
		r.column++
		if strings.ContainsRune("\n\u0085\u2028\u2029", c) || c == '\r' && !strings.HasPrefix(r.text[r.at:], "\n") {
			r.line++
			r.column = 1
		}
	}
	return r.at
}

func (r *yamlReader) noteComments(until int) {
	for at := r.read; at < until; at++ {
		if r.text[at] == '#' {
			end := endOfLine(r.text[:until], at)
			r.comments = append(r.comments, span{at, end})
			at = end
		}
	}
}
