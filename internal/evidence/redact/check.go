package redact

import (
	"fmt"
	"html"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Leftover is a secret that is still in a text.
type Leftover struct {
	Kind string
	// Wordlike is set when the value reads like a name or a word, so that it may stand there by chance.
	Wordlike bool
}

// Leftovers searches a redacted text for every value that should be gone from everywhere, plain and encoded.
func (r *Redactor) Leftovers(text string) (left []Leftover) {
	r.search(html.UnescapeString(text), 0, func(h hit) {
		if h.level != certain {
			return // The middle of a value in base64 may be that of a similar one.
		}
		kind := r.kindOf(h)
		found := Leftover{kind, isWordlike(h.value) || only(h.value, isDigit) || kind == custom || kind == userName}
		if r.replacesEverywhere(kind, h.value) && !slices.Contains(left, found) {
			left = append(left, found)
		}
	})
	return left
}

// search visits the known secrets in a text and in its base64. It parses no format, so a bug in a parser cannot hide one from it.
func (r *Redactor) search(text string, depth int, visit func(hit)) {
	eachValue(r.known().find(text), visit)
	if depth == maxNesting {
		return
	}
	for _, inner := range encodedTexts(text) {
		r.search(inner.text, depth+1, visit)
	}
}

// WeakPasswords counts the passwords that were too short or too ordinary to be replaced everywhere.
func (r *Redactor) WeakPasswords() (total int) {
	for _, kind := range r.inPlace {
		if kind == password {
			total++
		}
	}
	return total
}

var (
	inspection   = regexp.MustCompile(`\b(?:size|startsWith|endsWith|contains|matches|split|substring|indexOf|charAt)\(`)
	secretsData  = regexp.MustCompile(`(?is)['"]secrets?['"].*\bdata(?:\.\??[\w-]+|\[)`)
	selectedKey  = regexp.MustCompile(`(?:\.\??|\[['"])([\w-]+)`)
	comparedText = regexp.MustCompile(`[=!]=\s*['"]([^'"\n]+)['"]`)
)

// ReplayRisks says why a file of a scenario that redaction has changed may no longer do what it did.
func (r *Redactor) ReplayRisks(dir, name, before, after string) (risks []string) {
	if after == unsearchable {
		return []string{"it is an archive that cannot be searched for secrets, so it was left out; unpack it, or pack it as tar.gz"}
	}
	f := r.finderFor(dir)
	f.inFile(name, after)
	for _, condition := range f.conditions {
		if readsSecret(condition) && inspection.MatchString(condition) || r.comparesWithReplaced(condition) {
			risks = append(risks, "a condition looks at a value that was replaced: "+strings.Join(strings.Fields(condition), " "))
		}
	}
	if parseJSON(before) != nil && parseJSON(after) == nil {
		risks = append(risks, "it is no longer valid JSON")
	}
	if f.terraform && path.Ext(name) != ".json" {
		risks = append(risks, r.terraformRisks(f, before, after)...)
	}
	return risks
}

func readsSecret(condition string) bool {
	return secretsData.MatchString(condition) || slices.ContainsFunc(selectedKey.FindAllStringSubmatch(condition, -1), func(match []string) bool {
		return levelOfName(match[1]) == certain
	})
}

func (r *Redactor) comparesWithReplaced(code string) bool {
	return slices.ContainsFunc(comparedText.FindAllStringSubmatch(code, -1), func(match []string) bool {
		kind := r.inPlace[match[1]]
		return kind != "" && kind != SecretData && !r.vocabulary.has(match[1])
	})
}

func (r *Redactor) terraformRisks(f *finder, before, after string) (risks []string) {
	parsed, valid := parseHCL(after)
	if !valid {
		if _, wasValid := parseHCL(before); wasValid {
			return []string{"it is no longer valid HCL"}
		}
		return nil
	}
	if r.comparesWithReplaced(after) {
		risks = append(risks, "an expression compares with a value that was replaced")
	}
	for _, block := range parsed.root.fields {
		if block.key != "variable" || len(block.node.fields) == 0 {
			continue
		}
		variable := block.node.fields[0]
		isSecret := max(f.levelOf(variable.key), f.variables[variable.key].level) >= marked
		if isSecret && slices.ContainsFunc(variable.node.fields, func(inner field) bool { return inner.key == "validation" }) {
			risks = append(risks, fmt.Sprintf("the validation of the variable %s may refuse its placeholder", variable.key))
		}
	}
	return risks
}
