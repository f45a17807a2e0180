package redact

import (
	"iter"
	"regexp"
	"strings"
)

const (
	// longValue is the length from which a value that was not taken is not searched for more names.
	longValue = 256
	// In a sentence, a secret comes within this many words and bytes of the word for it.
	proseWords = 6
	proseBytes = 300
)

var (
	assignment = regexp.MustCompile(`^(?:["'\]*` + "`" + `]{0,2}(?:[ \t]*(?::=|=>|[=!]=|\?=|=)|:-|[ \t]*:\*{0,2})[ \t]*)`)
	lineStart  = regexp.MustCompile(`(?:^|\n)[ \t]*(?:(?:[#;*-]+|//|export|set|ENV|ARG)[ \t]*)?$`)
	// nextPair ends a value in a query or a connection string.
	nextPair = regexp.MustCompile(`^(?:[&,][\w.-]+|; ?[A-Za-z][\w .-]*)=`)
	// command tells PASSWORD=x ./run from a password with spaces in it.
	command         = regexp.MustCompile(`\s[-/$&|\\<>]|\s\./|\s[\w.-]+=|;\s*[\w ]+=|[,;]\s+["']?[\w.-]+["']?:`)
	opensCollection = regexp.MustCompile(`^(?:\[|\{(?:[\s"'\\]|[\w-]+ ?[:=]))`)
	// beforeString is a string's prefix or type in code, up to its quote.
	beforeString  = regexp.MustCompile(`^(?:[NEbru@]|(?i:str|string) *= *)["']`)
	endingComment = regexp.MustCompile(`\s+(?:#|//|;)`)
)

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }
func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// inSettings finds the value after a secret's name, in env files, properties, INI, TOML, flags, queries, code and sentences.
func (f *finder) inSettings(text string) (hits []hit) {
	done, lineEnd := 0, 0
	for name := range runs(text, isInName) {
		if name.start < done || isDigit(text[name.start]) || isTestResult(text, name) {
			continue
		}
		l := f.levelOf(name.in(text))
		if f.variables[strings.TrimPrefix(name.in(text), "TF_VAR_")].level > none {
			l = max(l, weak)
		}
		if l == none {
			continue
		}
		if name.end >= lineEnd {
			lineEnd = endOfLine(text, name.end)
		}
		value, found := f.afterName(text[:lineEnd], name, l)
		hits = append(hits, found...)
		if len(found) > 0 || value.end-value.start > longValue {
			done = value.end
		}
	}
	return hits
}

// isTestResult is true of the word with which go test starts the line of a test that passed.
func isTestResult(text string, name span) bool {
	return strings.HasSuffix(text[:name.end], "--- PASS") && strings.HasPrefix(text[name.end:], ": ")
}

// afterName finds the value that follows a name, and the secrets in it. The text ends with the name's line.
func (f *finder) afterName(text string, name span, l level) (span, []hit) {
	before := text[max(0, name.start-60):name.start]
	startsLine := lineStart.MatchString(before)
	if strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&") {
		l = max(l, weak) // In a query, a key is an API's.
	}
	separator := assignment.FindString(text[name.end:min(len(text), name.end+60)])
	start := skip(text, name.end+len(separator), isBlank)
	if start == len(text) || separator == "" && start == name.end {
		return span{}, nil
	}
	if lead := beforeString.FindString(text[start:min(len(text), start+20)]); lead != "" {
		start += len(lead) - 1
	}
	if text[start] == '[' && separator != "" {
		return f.inArray(text, start, l)
	}
	value, quoted := valueAt(text, start, strings.HasSuffix(before, "${"))
	switch {
	case separator == "":
		return f.afterSpace(text, name, value, quoted, startsLine, l)
	case quoted:
	case isComparison(separator) || strings.HasPrefix(text[start:], "//"):
		return span{}, nil
	case startsLine:
		value = restOfLine(text, value)
	case strings.Contains(separator, ": ") && only(value.in(text), isLetter) && (value.end < len(text) || !f.inScenario):
		l = min(l, weak) // As in "invalid token: expired".
	}
	return value, f.secretAt(text, value, password, l)
}

func isComparison(separator string) bool {
	return strings.Contains(separator, "==") || strings.Contains(separator, "!=")
}

// inArray takes each string of a list, as TOML and code write it.
func (f *finder) inArray(text string, start int, l level) (all span, hits []hit) {
	all = span{start, skip(text, start, func(c byte) bool { return c != ']' })}
	for item := range stringsIn(all.in(text), `"'`) {
		hits = append(hits, f.secretAt(text, span{start + item.start, start + item.end}, password, min(l, strong))...)
	}
	return all, hits
}

func (f *finder) afterSpace(text string, name, value span, quoted, startsLine bool, l level) (span, []hit) {
	endsLine := strings.Trim(text[value.end:min(len(text), value.end+8)], "\"'`;\r \t") == ""
	if isFlag(name.in(text)) || quoted && l == certain || startsLine && endsLine && (l == certain || quoted || !only(name.in(text), isLetter)) {
		if !quoted && !isFlag(name.in(text)) && isWordlike(name.in(text)+" "+value.in(text)) && strings.EqualFold(name.in(text), "password") {
			l = marked // As in "Password rotation".
		}
		return value, f.secretAt(text, value, password, l)
	}
	if !f.inScenario || l == faint {
		return value, nil
	}
	return value, f.inSentence(text, value.start, l)
}

// inSentence takes the first unusual word, as in "the password was hunter22".
func (f *finder) inSentence(text string, start int, l level) []hit {
	window, seen := text[start:min(len(text), start+proseBytes)], 0
	for word := range runs(window, isNotSpace) {
		seen++
		if seen > proseWords || word.end == proseBytes {
			break
		}
		word = withoutPunctuation(text, span{start + word.start, start + word.end})
		if value := word.in(text); isPlain(value) || strings.ContainsAny(value, `=("'`) || strings.Contains(value, "://") {
			continue
		}
		suspicion := faint
		if l >= strong {
			suspicion = weak
		}
		if hits := f.secretAt(text, word, password, suspicion); len(hits) > 0 {
			return hits
		}
	}
	return nil
}

func withoutPunctuation(text string, word span) span {
	word.start = word.end - len(strings.TrimLeft(word.in(text), "\"'`(*"))
	word.end = word.start + len(strings.TrimRight(word.in(text), "\"'`)*.,;:"))
	return word
}

// valueAt reads a string in quotes, or else one word.
func valueAt(text string, start int, inBraces bool) (value span, quoted bool) {
	if opening := text[start:min(len(text), start+3)]; opening == `"""` || opening == `'''` {
		start += 2
	}
	if isQuote(text[start]) {
		if end := closingQuote(text, start); end >= 0 {
			return span{start + 1, start + 1 + len(strings.TrimRight(text[start+1:end], "'"))}, true
		}
		return span{start, start}, true
	}
	if opensCollection.MatchString(text[start:min(len(text), start+40)]) {
		return span{start, start}, false
	}
	end := start
	for end < len(text) && !endsWord(text, end, inBraces) {
		end++
	}
	if strings.HasSuffix(text[start:end], "{{") {
		if length := strings.Index(text[end:min(len(text), end+longValue)], "}}"); length >= 0 {
			return span{start, end + length + 2}, false
		}
	}
	word := strings.TrimRight(text[start:end], ";,")
	if !strings.ContainsAny(word, "([{") {
		word = strings.TrimRight(word, ";,)]}")
	}
	return span{start, start + len(word)}, false
}

func endsWord(text string, at int, inBraces bool) bool {
	switch c := text[at]; c {
	case '&', ';', ',':
		return nextPair.MatchString(text[at:min(len(text), at+40)]) || strings.HasPrefix(text[at:], "&amp;")
	case '<':
		return strings.HasPrefix(text[at:], "</")
	case '\\':
		return at+1 == len(text) || strings.IndexByte(`"n`, text[at+1]) >= 0
	case '}':
		return inBraces
	case '"', '\'', '`':
		return at+1 == len(text) || !isAlphanumeric(text[at+1])
	default:
		return isSpace(c)
	}
}

// restOfLine extends the value of a setting that has its line to itself, where spaces need no quotes.
func restOfLine(text string, word span) span {
	rest := span{word.start, len(text)}
	if comment := endingComment.FindStringIndex(rest.in(text)); comment != nil {
		rest.end = rest.start + comment[0]
	}
	if command.MatchString(rest.in(text)) {
		return word
	}
	rest = rest.trimmed(text)
	rest.end = rest.start + len(strings.TrimRight(rest.in(text), ",;"))
	return rest
}

// stringsIn yields what stands between each pair of quotes.
func stringsIn(text, quotes string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; at < len(text); at++ {
			next := strings.IndexAny(text[at:], quotes)
			if next < 0 {
				return
			}
			at += next
			end := closingQuote(text, at)
			if end < 0 {
				end = endOfLine(text, at)
			} else if !yield(span{at + 1, end}) {
				return
			}
			at = end
		}
	}
}
