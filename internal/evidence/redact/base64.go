package redact

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

type encoding int

const (
	padded encoding = iota
	unpadded
	gzipped
	// partOfBase64 is some groups of four characters inside a longer text.
	partOfBase64
)

const (
	// shortestLine is the least width at which tools wrap base64.
	shortestLine = 60
	// maxInflation bounds how many times larger than its gzip a text is read.
	maxInflation = 200
)

func (e encoding) encode(text string) string {
	switch e {
	case unpadded:
		return base64.RawStdEncoding.EncodeToString([]byte(text))
	case partOfBase64:
		text += "  "[:(3-len(text)%3)%3]
	case gzipped:
		text = compress(text)
	}
	return base64.StdEncoding.EncodeToString([]byte(text))
}

func compress(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text) // Memory takes any write.
	_ = writer.Close()
	return packed.String()
}

func isText(content []byte) bool {
	return !bytes.ContainsFunc(content, func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}

// decodeText reads base64, which may be wrapped or hold gzip, if it stands for text.
func decodeText(text string) (string, encoding, bool) {
	var first [6]byte
	if len(text) < wordLength {
		return "", padded, false
	}
	// Most words fail on their first bytes.
	size, err := base64.StdEncoding.Decode(first[:], []byte(text[:wordLength]))
	isGzip := strings.HasPrefix(text, "H4sI")
	if err != nil || !isGzip && bytes.ContainsFunc(first[:size], func(r rune) bool { return r < '\t' }) {
		return "", padded, false
	}
	text = strings.Join(strings.Fields(text), "")
	how := padded
	if len(text)%4 != 0 {
		how = unpadded
	}
	decoded, err := base64.RawStdEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
	if err == nil && isGzip {
		how = gzipped
		decoded, err = gunzip(decoded)
		// A tar file is texts with zeros between them.
		return string(decoded), how, err == nil && isText(bytes.ReplaceAll(decoded, []byte{0}, nil))
	}
	return string(decoded), how, err == nil && isText(decoded)
}

func gunzip(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: reader, N: int64(len(packed)) * maxInflation}
	content, err := io.ReadAll(limited)
	if limited.N == 0 {
		return nil, io.ErrShortBuffer
	}
	return content, err
}

// encodedTexts yields each stretch of base64 that stands for text.
func encodedTexts(text string) iter.Seq2[span, encoded] {
	return func(yield func(span, encoded) bool) {
		// Up to tried, the lines are known not to be one text together.
		done, tried := 0, 0
		for run := range runs(text, isBase64) {
			if run.start < done || run.end-run.start < 6 {
				continue
			}
			ends := []int{run.end}
			if run.start >= tried {
				tried = endOfWrapped(text, run)
				if tried > run.end {
					ends = []int{tried, run.end}
				}
			}
			for _, end := range ends {
				end = skip(text[:min(len(text), end+2)], end, func(c byte) bool { return c == '=' })
				if decoded, how, is := decodeText(text[run.start:end]); is {
					if !yield(span{run.start, end}, encoded{encoding: how, text: decoded}) {
						return
					}
					done = end
					break
				}
			}
		}
	}
}

func endOfWrapped(text string, line span) int {
	for width := line.end - line.start; width >= shortestLine && line.end-line.start == width; {
		start := skip(text, line.end, isSpace)
		end := skip(text, start, isBase64)
		if end == start || end-start > width || end < len(text) && text[end] == ':' {
			break
		}
		line = span{start, end}
	}
	return line.end
}
