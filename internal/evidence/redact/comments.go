package redact

import (
	"regexp"
	"sort"
	"strings"
)

// joined is a text made of pieces, which remembers where each begins.
type joined struct {
	strings.Builder
	starts []int
}

func (j *joined) add(piece, separator string) {
	j.starts = append(j.starts, j.Len())
	j.WriteString(piece)
	j.WriteString(separator)
}

// pieceAt returns the index and the start of the piece that holds an offset.
func (j *joined) pieceAt(offset int) (index, start int) {
	index = sort.SearchInts(j.starts, offset+1) - 1
	return index, j.starts[index]
}

// inComments reads each block of comments as a text of its own, since it is often a manifest that was turned off.
func (f *finder) inComments(source string, comments []span, inSecret bool) (hits []hit) {
	for first, last := 0, 0; first < len(comments); first = last {
		last++
		for last < len(comments) && follows(source, comments[last-1], comments[last]) {
			last++
		}
		hits = append(hits, f.inCommentBlock(source, comments[first:last], inSecret)...)
	}
	return hits
}

func follows(source string, earlier, later span) bool {
	between := source[earlier.end:later.start]
	return trim(between) == "" && strings.Count(between, "\n") == 1 && !strings.HasPrefix(earlier.in(source), "/*")
}

func (f *finder) inCommentBlock(source string, comments []span, inSecret bool) []hit {
	var block joined
	var starts []int
	for _, comment := range comments {
		text := strings.TrimLeft(comment.in(source), "#/*")
		starts = append(starts, comment.end-len(text))
		block.add(strings.TrimSuffix(text, "*/"), "\n")
	}
	text := block.String()
	hits := append(shifted(f.inValue(text), 0), f.known.find(text)...)
	if inSecret {
		hits = append(hits, f.inSecretComment(text)...)
	}
	for i := range hits {
		first, firstStart := block.pieceAt(hits[i].start)
		last, lastStart := block.pieceAt(hits[i].end - 1)
		hits[i].span = span{starts[first] + hits[i].start - firstStart, starts[last] + hits[i].end - lastStart}
	}
	return hits
}

var commentedEntry = regexp.MustCompile(`(?m)^[ \t]*([\w.-]+)[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))[ \t\r]*$`)

// inSecretComment finds what may be an old value of a Secret, in a comment beside it.
func (f *finder) inSecretComment(text string) []hit {
	var hits []hit
	for _, match := range commentedEntry.FindAllStringSubmatchIndex(text, -1) {
		if key := text[match[2]:match[3]]; !isAttribute(key) {
			hits = append(hits, f.secretAt(text, firstGroup(match[4:]), SecretData, strong)...)
		}
	}
	for word := range runs(text, isNotSpace) {
		word = withoutPunctuation(text, word)
		if !isPlain(word.in(text)) && !strings.Contains(word.in(text), "://") {
			hits = append(hits, f.secretAt(text, word, SecretData, weak)...)
		}
	}
	return hits
}

var (
	secretKind = regexp.MustCompile(`kind["']?[ \t]*:[ \t]*["']?Secret\b`)
	dataKey    = regexp.MustCompile(`^(?:data|stringData):\s*$`)
	entryKey   = regexp.MustCompile(`^["']?[\w.-]+["']?:(?:\s+|$)`)
)

// inUnparsedSecret finds the data of a Secret by indentation, in a chart's template or in a file that is not valid YAML.
func (f *finder) inUnparsedSecret(text string) (hits []hit) {
	if !strings.Contains(text, "Secret") || !secretKind.MatchString(text) {
		return nil
	}
	dataIndent := -1
	for line := range lines(text) {
		content := line.trimmed(text)
		switch indent := len(strings.ReplaceAll(text[line.start:content.start], "\t", "        ")); {
		case content.start == content.end || strings.HasPrefix(content.in(text), "{{"):
		case dataKey.MatchString(content.in(text)):
			dataIndent = indent
		case dataIndent < 0 || indent <= dataIndent:
			dataIndent = -1
		default:
			content.start += len(entryKey.FindString(content.in(text)))
			if value := content.in(text); len(value) > 1 && isQuote(value[0]) && value[0] == value[len(value)-1] {
				content = span{content.start + 1, content.end - 1}
			}
			hits = append(hits, f.secretAt(text, content, SecretData, certain)...)
		}
	}
	return hits
}
