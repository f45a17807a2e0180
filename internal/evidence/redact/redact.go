// Package redact finds secrets in evidence, and puts the same placeholder wherever one appears, in any encoding.
//
// It reads YAML, JSON and HCL by their structure, and the texts inside them in turn. It works in two passes. Learn and Add
// gather values, so that one found beside the word "password" in a manifest also goes where a log prints it bare.
// Clean then replaces them. A short or ordinary value is replaced only in the places that mark it as a secret.
package redact

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// The kinds of value that are not found by a rule.
const (
	SecretData = "secret-data"
	Sensitive  = "terraform-sensitive"
)

const (
	custom     = "custom"
	password   = "password"
	token      = "token"
	kubeconfig = "kubeconfig"
	random     = "random"
	home       = "home"
	userName   = "user"

	prefix = "redacted-"
)

// Redactor holds the values to hide. It is not safe for concurrent use.
type Redactor struct {
	patterns   []rule
	kinds      map[string]string
	vocabulary vocabulary
	// variables has those of each cell's scenario, by the cell's folder.
	variables map[string]variables
	// forms is built when it is first needed, from kinds.
	forms        *forms
	placeholders map[string]string
	// taken has the placeholders, and replaced the values that have been counted.
	taken, replaced set
	counts          map[string]Count
	numbers         int
	// words has the passwords that are short words. They are replaced in sentences, but not in files, which that could damage.
	words set
	// archiveDepth counts the archives that are open.
	archiveDepth int
	// inPlace has the kind of each value that was replaced only where it stood.
	inPlace map[string]string
}

// Count is how much of one kind has been replaced.
type Count struct {
	Values int `json:"values"`
	Places int `json:"places"`
}

// New returns a redactor that also hides what these regular expressions match, or their first group if they have one.
func New(patterns ...string) (*Redactor, error) {
	r := &Redactor{
		kinds: map[string]string{}, vocabulary: vocabulary{}, variables: map[string]variables{},
		placeholders: map[string]string{}, taken: set{}, replaced: set{}, words: set{}, counts: map[string]Count{}, inPlace: map[string]string{},
	}
	for _, pattern := range patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("--redact %s: %w", pattern, err)
		} else if compiled.MatchString("") {
			return nil, fmt.Errorf("--redact %s matches the empty text; make it match the secret itself", pattern)
		}
		r.patterns = append(r.patterns, rule{kind: custom, pattern: compiled})
	}
	return r, nil
}

// isCommon reports whether a value is an everyday word, or the name of something.
func (r *Redactor) isCommon(value string) bool {
	lower := strings.ToLower(value)
	return commonWords[lower] || onOffWords[lower] || measure.MatchString(value) || r.vocabulary.has(value) && isPlain(value)
}

// replacesEverywhere reports whether a value is unusual enough to be replaced wherever it occurs, and not only where it is marked as a secret.
func (r *Redactor) replacesEverywhere(kind, value string) bool {
	switch value = trim(value); kind {
	case custom, home:
		return true
	case userName:
		return len(value) >= minLength && !commonWords[value] && !r.vocabulary[value]
	case random:
		return !r.vocabulary[value]
	}
	return !isOrdinary(value) && !r.isCommon(value)
}

// Clean replaces the secrets in a text, such as a sentence or the end of a log.
func (r *Redactor) Clean(text string) string {
	hits := r.secretsIn("", "", text)
	for word := range runs(text, isAlphanumeric) {
		if value := word.in(text); r.words[value] && !r.isCommon(value) {
			hits = append(hits, hit{span: word, kind: password, value: value})
		}
	}
	return rewrite(text, hits, r.placeholder, false)
}

// CleanFile replaces the secrets in a file, which is named by its path from the cell's folder.
func (r *Redactor) CleanFile(dir, name, text string) string {
	// An archive that a Secret holds goes whole, like any other value.
	if isArchive(text) && r.kinds[text] != SecretData {
		return r.repack(name, text, func(name, text string) string { return r.CleanFile(dir, name, text) })
	}
	// The page and the findings refer to the lines of a log by number.
	return rewrite(text, r.secretsIn(dir, name, text), r.placeholder, strings.HasPrefix(name, "logs/"))
}

func (r *Redactor) secretsIn(dir, name, text string) []hit {
	f := r.finderFor(dir)
	f.known = r.known()
	return filter(f.inFile(name, text), r.mustReplace)
}

// CleanName replaces the known values in the name of a file.
func (r *Redactor) CleanName(name string) string {
	return rewrite(name, r.known().find(name), r.placeholder, false)
}

func (r *Redactor) finderFor(dir string) *finder {
	f := newFinder(r.patterns)
	if known := r.variables[dir]; known != nil {
		f.variables = known
	}
	return f
}

func (r *Redactor) kindOf(h hit) string {
	return cmp.Or(r.kinds[h.value], r.kinds[trim(h.value)], h.kind)
}

// mustReplace reports whether a hit is replaced. A doubtful one is not, if its value is a common word or a name.
func (r *Redactor) mustReplace(h hit) bool {
	return h.level == certain || h.level == strong && !r.isCommon(trim(h.value)) || r.replacesEverywhere(r.kindOf(h), h.value)
}

// placeholder returns the replacement for a hit, which is the same wherever its value occurs, and counts it.
func (r *Redactor) placeholder(h hit) string {
	kind, value := r.kindOf(h), trim(h.value)
	count := r.counts[kind]
	count.Places++
	if r.placeholders[value] == "" {
		r.placeholders[value] = r.newPlaceholder(kind, value, count.Values+1)
		r.taken[r.placeholders[value]] = true
	}
	if !r.replaced[value] {
		r.replaced[value] = true
		count.Values++
		if !r.replacesEverywhere(kind, value) {
			r.inPlace[value] = kind
		}
	}
	r.counts[kind] = count
	return r.placeholders[value]
}

// newPlaceholder makes a replacement that is a valid name in Kubernetes and needs no quotes. It is numbered, because a hash would let a guess be checked.
// A number stays a number, and a JSON object stays one, since the API server checks both.
func (r *Redactor) newPlaceholder(kind, value string, index int) string {
	switch {
	case kind != password && kind != SecretData && kind != Sensitive:
	case value[0] == '{' && json.Valid([]byte(value)):
		return "{}"
	case only(value, isDigit):
		for {
			r.numbers++
			if number := fmt.Sprintf("1%0*d", min(len(value), 18)-1, r.numbers); number != value && r.kinds[number] == "" && !r.taken[number] {
				return number
			}
		}
	}
	for r.taken[fmt.Sprint(prefix, kind, "-", index)] {
		index++
	}
	return fmt.Sprint(prefix, kind, "-", index)
}

// Counts says what has been replaced so far, by kind.
func (r *Redactor) Counts() map[string]Count { return maps.Clone(r.counts) }

// CleanValue is Clean for a value that stands alone. A password or a Secret's value is replaced whole, however short it is.
func (r *Redactor) CleanValue(value string) string {
	switch kind := cmp.Or(r.kinds[value], r.kinds[trim(value)]); {
	case onOffWords[value]:
		return value // kubeadm's Secret holds "true".
	case kind == SecretData || kind == Sensitive:
		return prefix + kind
	case kind == password && !r.isCommon(trim(value)):
		return r.placeholder(hit{kind: kind, value: value})
	}
	return r.Clean(value)
}
