package importer

import (
	"regexp"
	"slices"
	"strings"
)

const (
	maxQuotes = 5
	// maxQuoteWords is how much of a message has to match, and minQuoteWords how much it takes to tell one from another.
	maxQuoteWords, minQuoteWords = 60, 3
	// maxQuoteLine keeps dumps from being searched.
	maxQuoteLine = 10_000
)

type quoteKind int

const (
	// errorQuote is in the form in which kubectl, Helm or Terraform fail.
	errorQuote quoteKind = iota
	// messageQuote is a warning, an Event or a line of a log.
	messageQuote
	panicQuote
)

// quote is a message in the report, without what a program puts in front of every such message.
type quote struct {
	kind quoteKind
	text string
	from *block
	line int
}

// quoteForms are the programs' own formats. The last group of each is the message.
var quoteForms = []struct {
	kind quoteKind
	form *regexp.Regexp
}{
	{panicQuote, regexp.MustCompile(`(^panic: |Observed a panic)(.*)`)},
	{errorQuote, regexp.MustCompile(`^(?:(?:Error from server(?: \(\w+\))?|[Ee]rror): (?:\w+ FAILED: )?(?:error when \w+ "[^"]*": )?(.*)|The (\S+ (?:".*" )?is invalid.*))`)},
	{messageQuote, regexp.MustCompile(`^(?:Warning: |[EWF]\d{4} \S+ +\d+ \S+\] |(?:\S+\s+)?Warning\s+[A-Z]\w+\s+(?:\d\w*(?: \(.*?\))?\s+)?\S+\s+)(.*)`)},
	{messageQuote, regexp.MustCompile(`\berr(?:or)?(?:": ?|=)"((?:\\.|[^"\\])*)"`)},
}

// quotesIn finds the messages in a block.
func quotesIn(b *block) (found []quote) {
	for i, line := range b.lines {
		if len(found) == maxQuotes {
			break
		}
		line = strings.TrimSpace(strings.TrimLeft(line, " \t│"))
		if len(line) > maxQuoteLine || !strings.ContainsAny(line, `:="]`) && !strings.Contains(line, "Warning") {
			continue
		}
		for _, known := range quoteForms {
			if match := known.form.FindStringSubmatch(line); match != nil {
				groups := slices.DeleteFunc(match, func(group string) bool { return group == "" })
				found = append(found, quote{known.kind, groups[len(groups)-1] + detail(b.lines[i+1:]), b, b.at.first + i})
				break
			}
		}
	}
	return found
}

// detail returns the paragraph that Terraform prints below an error's summary, past the indented lines that say where the error is.
func detail(lines []string) string {
	var paragraph []string
	pastSummary := false
	for _, line := range lines[:min(len(lines), maxQuoteWords)] {
		inner, inBox := strings.CutPrefix(strings.TrimLeft(line, " \t"), "│")
		if !inBox {
			inner = " " + line
		}
		switch {
		case isBlank(inner) && paragraph == nil:
			pastSummary = pastSummary || inBox
		case isBlank(inner) || strings.HasPrefix(inner, " ╵") || strings.HasPrefix(inner, " Error: "):
			return strings.Join(paragraph, "")
		case paragraph == nil && indentOf(inner) > 1:
			word, _, _ := strings.Cut(strings.TrimSpace(inner), " ")
			pastSummary = pastSummary || word == "on" || word == "with"
		case !pastSummary:
			return ""
		default:
			paragraph = append(paragraph, inner)
		}
	}
	return strings.Join(paragraph, "")
}

// findQuotes looks in the prose and the output, and not in the files that the steps use.
func (r *reader) findQuotes() {
	for _, b := range r.blocks {
		if b.kind != proseBlock && b.kind != textBlock || b.used || b.name != "" {
			continue
		}
		for _, q := range quotesIn(b) {
			at := place{file: b.at.file, first: q.line}
			switch {
			case q.kind != panicQuote && q.pattern("") == "":
				r.notes.remark(at, "this message is not looked for, since it has fewer than %d words of its own", minQuoteWords)
			case len(r.quotes) == maxQuotes:
				r.notes.remark(at, "this message is not looked for, since only the first %d are", maxQuotes)
			default:
				b.used = true
				r.quotes = append(r.quotes, q)
				r.notes.remark(at, "this message is looked for")
			}
		}
	}
}

func (r *reader) quotesError() bool {
	return slices.ContainsFunc(r.quotes, func(q quote) bool { return q.kind == errorQuote })
}

// pattern matches the message's words, in order. It is empty if too few are left.
// Anything stands for a dump in braces, for a file, and for a quoted name, a path or a number that the scenario does not have.
func (q quote) pattern(scenario string) string {
	text := strings.ReplaceAll(q.text, `\"`, `"`)
	if open := strings.Index(text, "{"); open >= 0 {
		text = text[:strings.LastIndex(text[:open], " ")+1] + "... " + text[max(open, strings.LastIndex(text, "}"))+1:]
	}
	var runs [][]string
	var run []string
	count := 0
	for part := range strings.FieldsSeq(text) {
		bare := strings.TrimFunc(part, func(r rune) bool { return !isWordRune(r) })
		varies := strings.ContainsAny(part, `"/0123456789`) && (scenario == "" || !strings.Contains(scenario, bare))
		if varies || strings.Contains(part, "...") || strings.Contains(part, "…") || fileName.MatchString(part) {
			runs, run = append(runs, run), nil
			continue
		}
		words := strings.FieldsFunc(bare, func(r rune) bool { return !isWordRune(r) })
		run = append(run, words...)
		if count += len(words); count >= maxQuoteWords {
			break
		}
	}
	var parts []string
	for _, words := range append(runs, run) {
		if words != nil {
			parts = append(parts, `\b`+strings.Join(words, `\W+`)+`\b`)
		}
	}
	if count < minQuoteWords {
		return ""
	}
	return strings.Join(parts, ".*")
}
