package redact

import (
	"html"
	"maps"
	"net/url"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// LearnIdentity adds the home folder and the name of the user.
func (r *Redactor) LearnIdentity() {
	if dir, err := os.UserHomeDir(); err == nil && len(dir) >= minLength {
		r.add(home, strings.TrimSuffix(dir, "/"))
	}
	if current, err := user.Current(); err == nil {
		r.add(userName, current.Username)
	}
	r.add(userName, os.Getenv("USER"))
}

// Learn looks for secrets in a file. Its name, which may be empty, is its path from a cell's folder.
func (r *Redactor) Learn(name string, content []byte) { r.learn("", name, string(content)) }

// LearnScenario looks for secrets in the files of a scenario, which are named by their paths from its folder.
func (r *Redactor) LearnScenario(files map[string][]byte) {
	r.learnVariables("", files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		r.Learn("scenario/"+name, Text(files[name]))
	}
}

// learnVariables finds the variables that hold secrets. One file says that a variable does, and another gives its value, which may be a variable again.
func (r *Redactor) learnVariables(dir string, scenario map[string][]byte) {
	known := variables{}
	r.variables[dir] = known
	for range maxNesting {
		before := maps.Clone(known)
		for _, name := range slices.Sorted(maps.Keys(scenario)) {
			r.finderFor(dir).inFile("scenario/"+name, string(Text(scenario[name])))
		}
		if maps.Equal(before, known) {
			return
		}
	}
}

func (r *Redactor) learn(dir, name, text string) {
	if name != "" && isArchive(text) {
		r.repack(name, text, func(name, text string) string {
			r.learn(dir, name, text)
			return text
		})
		return
	}
	f := r.finderFor(dir)
	f.vocabulary, r.forms = r.vocabulary, nil
	eachValue(f.inFile(name, text), func(h hit) {
		r.addFound(h.kind, h.value)
		if h.kind == password {
			r.noteWord(h.value, h.level)
		}
	})
	for _, key := range f.keys {
		r.add(token, key)
	}
}

// noteWord remembers a short word that stands where only a password does.
func (r *Redactor) noteWord(value string, l level) {
	if l == certain && len(value) >= minLength && len(value) < wordLength && only(value, isLetter) {
		r.words[strings.Clone(value)] = true
	}
}

// addFound adds a value as it was written, and as it reads without its escapes.
func (r *Redactor) addFound(kind, value string) {
	if !r.isNew(kind, value) {
		return
	}
	r.Add(kind, value)
	if plain, err := strconv.Unquote(`"` + value + `"`); err == nil {
		r.Add(kind, plain)
	}
	if plain, err := url.PathUnescape(value); err == nil {
		r.Add(kind, plain)
	}
	r.Add(kind, html.UnescapeString(value))
}

// AddEntry adds one entry of a Secret. Its key says whether the value is a mere setting, such as a user's name.
func (r *Redactor) AddEntry(key, value string) {
	r.vocabulary.add(key, true)
	if isSettingKey(key) && isPlain(value) {
		r.vocabulary.add(value, false)
	}
	r.forms = nil
	r.Add(SecretData, value)
	r.noteWord(value, levelOfName(key))
}

// Add marks a value as secret. If it is a whole file, the secrets in that count too, but not its other lines.
func (r *Redactor) Add(kind, value string) {
	if !r.isNew(kind, value) {
		return
	}
	r.add(kind, value)
	if !isText([]byte(value)) || kind == custom {
		return
	}
	eachValue(newFinder(nil).inValue(value), func(h hit) {
		r.add(kind, h.value)
		r.addParts(kind, h.value)
	})
	r.addParts(kind, value)
}

// login is a user's name and password, as in Basic authentication.
var login = regexp.MustCompile(`^[\w.@-]+:([^\s/:]{6,})\s*$`)

func (r *Redactor) addParts(kind, value string) {
	if match := login.FindStringSubmatch(value); match != nil {
		r.add(kind, match[1])
	}
	for word := range runs(value, isInWord) {
		if isGenerated(word.in(value)) {
			r.add(kind, word.in(value))
		}
	}
	for line := range strings.Lines(value) {
		line = trim(line)
		if len(line) >= 12 && !strings.ContainsAny(line, ":=<>{}[]#") && !strings.HasPrefix(line, "-") {
			r.add(kind, line)
		}
	}
}

// isNew reports whether a value should be recorded under this kind.
// Any kind replaces random, which is only a suspicion, and the user's own pattern replaces any kind.
func (r *Redactor) isNew(kind, value string) bool {
	was := r.kinds[value]
	return was == "" || was != kind && (was == random || kind == custom)
}

func (r *Redactor) add(kind, value string) {
	if trim(value) != "" && r.isNew(kind, value) && placeholderAtStart.FindString(trim(value)) != trim(value) {
		r.kinds[strings.Clone(value)] = kind
		r.forms = nil
	}
}

// vocabulary holds the keys, kinds and names that the files use. A key maps to true.
// A secret that equals one cannot be replaced everywhere without damage.
type vocabulary map[string]bool

// add does nothing on a nil vocabulary.
func (v vocabulary) add(word string, isKey bool) {
	if wasKey, has := v[word]; v == nil || len(word) > 100 || has && (wasKey || !isKey) {
		return
	}
	word = strings.Clone(word) // It is part of a whole file.
	v[word] = isKey
	for part := range runs(word, isAlphanumeric) {
		if !v.has(part.in(word)) {
			v[part.in(word)] = false
		}
	}
}

func (v vocabulary) has(word string) bool {
	_, has := v[word]
	return has
}
