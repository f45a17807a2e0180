package redact

import (
	"regexp"
	"strings"
)

// isBlob reports whether a word is base64 or too long to be a password.
func isBlob(word string) bool {
	_, _, isEncoded := decodeText(word)
	isLine := len(word) >= shortestLine && only(word, isBase64) && !only(word, isAlphanumeric) && !strings.HasPrefix(word, "/")
	return isEncoded || isLine || len(word) > 200
}

// interleaved is how people make a password of words and numbers. A digest has only the letters of hex.
var interleaved = regexp.MustCompile(`^[a-z]+\d+[a-z]+\d+[a-z\d]*$`)

func isInterleaved(word string) bool {
	return len(word) >= 12 && interleaved.MatchString(word) && strings.Trim(word, "0123456789abcdef") != ""
}

// isSeparateWord is true for a word of a command or a sentence, and false for a whole value or a part of an address.
func isSeparateWord(text string, word span) bool {
	return word.start > 0 && isBlank(text[word.start-1]) && (word.end == len(text) || isSpace(text[word.end]))
}

// randomWords finds what looks generated, whatever stands beside it. Certificates and other base64 are data.
func randomWords(text string, named []hit) (hits []hit) {
	// starts has the start of each secret that has a name, by its end.
	starts := map[int]int{}
	for _, h := range named {
		starts[h.end] = h.start
	}
	inPEM := false
	for run := range runs(text, isInWord) {
		if run.start > 0 && text[run.start-1] == '\\' {
			run.start++
		}
		word := run.in(text)
		if strings.HasSuffix(word, "-----BEGIN") || strings.HasSuffix(word, "-----END") {
			inPEM = strings.HasSuffix(word, "BEGIN")
		}
		if inPEM || isBlob(word) {
			continue
		}
		if isInterleaved(word) && isSeparateWord(text, run) {
			hits = append(hits, hit{span: run, kind: random, value: word, level: marked})
			continue
		}
		for part := range runs(word, isAlphanumeric) {
			at := span{run.start + part.start, run.start + part.end}
			// In -pSECRET the first letter is a flag.
			if starts[at.end] != at.start+1 && isRandom(at.in(text)) {
				hits = append(hits, hit{span: at, kind: random, value: at.in(text), level: marked})
			}
		}
	}
	return hits
}
