package redact

import (
	"iter"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

// A value under minLength cannot be told from ordinary text, and one under wordLength counts only as a whole word.
const (
	minLength  = 4
	wordLength = 8
)

type set map[string]bool

func setOf(words string) set {
	all := set{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

// onOffWords turn a password on or off, and are not one.
var onOffWords = setOf(`true false yes no on off null nil none required optional enabled disabled auto string empty unset redacted`)

// commonWords are in Secrets all the time, and in everything else too.
var commonWords = setOf(`default root admin user test demo example password passwd secret secrets token username database
	redis mysql mariadb postgres postgresql mongodb rabbitmq elasticsearch kubernetes kuberepro hashicorp
	kube-system cluster.local localhost example.invalid example.com production development staging
	metadata template container containers selector replicas resource resources variable variables provider sensitive
	namespace configmap deployment statefulset daemonset replicaset endpoints application scenario controller operator
	clusterip nodeport loadbalancer onfailure ifnotpresent recreate rollingupdate readwriteonce immediate standard internal external
	succeeded available progressing completed terminated terminating reproduced inconclusive converge creations recreations deletions rejected
	contains bearer basic opaque always never running pending failed ready data name type value key http https` + programWords())

var (
	// wordPart is a word in one of the usual cases, a number with its unit, an API version or a piece of a time.
	wordPart = regexp.MustCompile(`^(?:(?:[A-Z]?[a-z]+(?:[A-Z][a-z]{2,}|[A-Z]{2,})*|[A-Z]+(?:[a-z]{2,}(?:[A-Z][a-z]+)*)?)\d{0,4}|` +
		`\d{1,5}[A-Za-z]{0,2}|v\d+(?:alpha|beta)\d+|k8s|\d\dT\d\d)$`)
	// measure is a port, a quantity, a version or an IP address.
	measure = regexp.MustCompile(`^(?:\d{1,5}[A-Za-z]{0,2}|v?\d{1,4}(?:\.\d{1,3}){1,3}(?:[:/]\d{1,5})?)$`)
	caseRun = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
)

func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isUpper(c byte) bool        { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool        { return c >= 'a' && c <= 'z' }
func isLetter(c byte) bool       { return isUpper(c) || isLower(c) }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
func isSpace(c byte) bool        { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
func isBase64(c byte) bool       { return isAlphanumeric(c) || c == '+' || c == '/' }
func isInWord(c byte) bool       { return isBase64(c) || c == '-' || c == '_' }
func isInName(c byte) bool       { return isAlphanumeric(c) || c == '-' || c == '_' || c == '.' }

func count(text string, is func(byte) bool) (total int) {
	for i := range len(text) {
		if is(text[i]) {
			total++
		}
	}
	return total
}

func only(text string, is func(byte) bool) bool { return text != "" && count(text, is) == len(text) }

// skip returns the first offset from at whose byte is not of a class.
func skip(text string, at int, is func(byte) bool) int {
	for at < len(text) && is(text[at]) {
		at++
	}
	return at
}

// runs yields each longest stretch of bytes of a class.
func runs(text string, is func(byte) bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; at < len(text); at++ {
			end := skip(text, at, is)
			if end > at && !yield(span{at, end}) {
				return
			}
			at = end
		}
	}
}

// isWordlike reports whether a person would write this as a name, a path or a sentence.
func isWordlike(value string) bool {
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("-_./:=,{}[]\"' \t\r\n", r) }) {
		if len(part) > 40 || !wordPart.MatchString(part) {
			return false
		}
	}
	return true
}

// isPlain reports whether a value is wordlike and has at most one digit, since people also make passwords from a word and a number.
func isPlain(value string) bool { return count(value, isDigit) < 2 && isWordlike(value) }

// isGenerated reports whether a word mixes letters and digits as no name does.
func isGenerated(word string) bool {
	return len(word) >= wordLength && count(word, isDigit) > 0 && count(word, isLetter) > 0 && !isWordlike(word)
}

// isRandom reports whether a word changes so often between cases and digits that it needs no name to be suspect.
func isRandom(word string) bool {
	if len(word) < 10 || count(word, isDigit) == 0 || count(word, isUpper) == 0 || count(word, isLower) == 0 {
		return false
	}
	return 2*len(word) < 5*len(caseRun.FindAllStringIndex(word, -1))
}

// isOrdinary reports whether the shape of a value makes it likely to stand elsewhere with another meaning.
func isOrdinary(value string) bool {
	switch {
	case len(value) < minLength || measure.MatchString(value):
		return true
	case len(value) < wordLength && only(value, isLetter):
		return isWordlike(value)
	case strings.Contains(value, "/") && isPlain(value) && !strings.ContainsAny(value, " \n"):
		return true
	}
	isSetting := strings.Contains(value+" ", ": ") || strings.ContainsAny(strings.TrimRight(value, "="), "={\n")
	return isSetting && len(value) < 48 && isPlain(value)
}

// programWords gives the names and namespaces of the built-in programs.
func programWords() (words string) {
	for name, definition := range program.BuiltIn() {
		words += " " + name + " " + definition.Namespace
	}
	return words
}

func isNotSpace(c byte) bool { return !isSpace(c) }

func endOfLine(text string, at int) int {
	if length := strings.IndexByte(text[at:], '\n'); length >= 0 {
		return at + length
	}
	return len(text)
}

// lines yields each line that is not empty.
func lines(text string) iter.Seq[span] { return runs(text, func(c byte) bool { return c != '\n' }) }
