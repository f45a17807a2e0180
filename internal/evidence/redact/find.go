package redact

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxNesting is how many texts inside texts are read, such as JSON in base64 in YAML.
const maxNesting = 8

// finder looks for secrets in one file.
type finder struct {
	// inScenario is set for the files that a person wrote. They are searched on less suspicion than logs.
	inScenario bool
	terraform  bool
	patterns   []rule
	// known is set when the values that were found elsewhere are looked for too.
	known *forms
	// vocabulary, if set, receives the file's keys and names.
	vocabulary vocabulary
	// variables has the scenario's values and Terraform's variables that hold secrets. The finder adds to it.
	variables variables

	// keys receives the keys that are themselves secrets, and conditions the scenario's CEL.
	keys, conditions []string

	depth int
	// A log repeats itself, so the answers for names and values are kept.
	levels map[string]level
	values map[string][]hit
}

func newFinder(patterns []rule) *finder {
	return &finder{patterns: patterns, variables: variables{}, levels: map[string]level{}, values: map[string][]hit{}}
}

// inFile returns the secrets in a file of a cell's folder, or in a text without a name.
func (f *finder) inFile(name, text string) []hit {
	f.inScenario = strings.HasPrefix(name, "scenario/") || strings.HasPrefix(name, "plain/")
	extension := path.Ext(strings.TrimSuffix(name, ".json"))
	f.terraform = extension == ".tf" || extension == ".tofu" || extension == ".tfvars" || extension == ".hcl"
	hits := f.inFormat(name, text, scope{variables: extension == ".tfvars"})
	if f.inScenario && !strings.Contains(trim(text), "\n") && !strings.ContainsAny(trim(text), " ={") {
		hits = append(hits, f.secretAt(text, whole(text), password, f.levelOf(strings.TrimSuffix(name, ".txt")))...)
	}
	return slices.Concat(hits, f.byPatterns(text), f.known.find(text))
}

func (f *finder) inFormat(name, text string, at scope) []hit {
	if root := parseJSON(text); root != nil {
		return f.inDocument(text, document{root: root}, at)
	}
	switch extension := path.Ext(name); {
	case f.terraform:
		if parsed, ok := parseHCL(text); ok {
			return f.inDocument(text, parsed, at)
		}
	case extension == ".yaml" || extension == ".yml":
		return f.inSections(text, true)
	case extension == ".log" || extension == ".jsonl":
		return f.inLog(text)
	}
	return f.inValue(text)
}

// inLog reads the lines that are JSON by their structure, and the stretches between them as text.
func (f *finder) inLog(text string) (hits []hit) {
	read := 0
	for start := 0; start < len(text); {
		end := endOfLine(text, start)
		if root := parseJSON(text[start:end]); root != nil {
			hits = append(hits, shifted(f.inText(text[read:start]), read)...)
			hits = append(hits, shifted(f.inDocument(text[start:end], document{root: root}, scope{}), start)...)
			read = end
		}
		start = end + 1
	}
	return append(hits, shifted(f.inText(text[read:]), read)...)
}

var sectionBreak = regexp.MustCompile("^(?:---(?:[ \t\r]|$)|[ \t]*(?:```|~~~))")

// inSections reads each YAML document by itself, and in other text each block of code too.
func (f *finder) inSections(text string, isYAML bool) (hits []hit) {
	start := 0
	for line := range lines(text) {
		marker := sectionBreak.FindString(text[line.start:min(line.end, line.start+40)])
		if marker != "" && (!isYAML || marker[0] == '-') {
			hits = append(hits, shifted(f.inSection(text[start:line.start], isYAML), start)...)
			start = line.start + len(marker)
			if marker[0] != '-' {
				start = skip(text, start, isLetter)
			}
		}
	}
	return append(hits, shifted(f.inSection(text[start:], isYAML), start)...)
}

func (f *finder) inSection(text string, isYAML bool) []hit {
	if !isYAML && !strings.Contains(text, ":") && !strings.HasPrefix(trim(text), "- ") {
		return nil
	}
	parsed, ok := parseYAML(text)
	switch {
	case !ok && isYAML:
		return append(f.inUnparsedSecret(text), f.inText(text)...)
	case !ok:
		return f.inUnparsedSecret(text)
	}
	return f.inDocument(text, parsed, scope{})
}

// inValue searches a text of any format. The caller must not change the result.
func (f *finder) inValue(text string) []hit {
	if len(text) < minLength {
		return nil
	}
	hits, done := f.values[text]
	if done {
		return hits
	}
	// What is inside a value is no part of any manifest.
	outer := f.vocabulary
	f.vocabulary = nil
	f.depth++
	hits = f.inAnyFormat(text)
	f.depth--
	f.vocabulary = outer
	f.values[text] = hits
	return hits
}

func (f *finder) inAnyFormat(text string) (hits []hit) {
	if f.depth > maxNesting {
		return f.inFlatText(text)
	}
	if root := parseJSON(text); root != nil {
		return f.inDocument(text, document{root: root}, scope{})
	}
	// Other formats can pass for YAML, so it is read as text as well.
	if trimmed := trim(text); strings.Contains(trimmed, "\n") || strings.HasPrefix(trimmed, "{") {
		hits = f.inSections(text, false)
	}
	return dedupe(append(hits, f.inText(text)...))
}

// dedupe drops the hits that two ways of reading both gave.
func dedupe(hits []hit) []hit {
	if len(hits) < 2 {
		return hits
	}
	type identity struct {
		span
		level
		plain bool
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(hits, func(h hit) bool {
		id := identity{h.span, h.level, h.encoded == nil}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

func (f *finder) inText(text string) []hit {
	if len(text) < minLength {
		return nil
	}
	return slices.Concat(f.inFlatText(text), f.inEscapedStrings(text), f.inBase64(text))
}

func (f *finder) inFlatText(text string) []hit {
	hits := slices.Concat(f.byRules(text), f.inURLs(text), f.inSettings(text))
	if f.depth > 0 {
		hits = append(hits, f.byPatterns(text)...)
	}
	if f.inScenario {
		hits = slices.Concat(hits, f.inTables(text), f.inInsertions(text), randomWords(text, hits))
	}
	return hits
}

// inEscapedStrings reads the JSON or the file that a log has quoted.
func (f *finder) inEscapedStrings(text string) (hits []hit) {
	if !strings.Contains(text, `\`) {
		return nil
	}
	for quoted := range stringsIn(text, `"`) {
		if !strings.Contains(quoted.in(text), `\`) {
			continue
		}
		if value, err := strconv.Unquote(text[quoted.start-1 : quoted.end+1]); err == nil {
			n := node{value: value, at: quoted, quoting: doubleQuoted}
			hits = append(hits, n.locate(text, slices.Concat(f.inValue(value), f.known.find(value)))...)
		}
	}
	return hits
}

func (f *finder) inBase64(text string) (hits []hit) {
	for at, inner := range encodedTexts(text) {
		if isBasicLogin(text[:at.start], inner.text) {
			hits = append(hits, encodedHit(at, inner.encoding, inner.text, token, certain))
			continue
		}
		inner.hits = slices.Concat(f.inValue(inner.text), f.known.find(inner.text))
		if len(inner.hits) > 0 {
			hits = append(hits, hit{span: at, encoded: &inner})
		}
	}
	return hits
}

func (f *finder) levelOf(name string) level {
	if len(name) < 2 || len(name) > 200 {
		return none
	}
	found, done := f.levels[name]
	if !done {
		found = levelOfName(name)
		f.levels[name] = found
	}
	return found
}
