// Package mutation breaks scenarios one way at a time, and judges the mutants on recorded evidence. Only tests use it.
package mutation

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Mutant is a scenario with one mistake.
type Mutant struct {
	// Sort is the kind of mistake, and Where the condition, step or file that has it.
	Sort, Where, Change string
	Files               map[string][]byte
}

func (m Mutant) String() string { return fmt.Sprintf("%s in %s: %s", m.Sort, m.Where, m.Change) }

// rule changes the first group of each match of its pattern.
type rule struct {
	sort    string
	pattern *regexp.Regexp
	change  func(string) string
}

const (
	calls = `\b(?:object|exists|objects|creations|recreations|deletions|deletedBy|noopWrites|changes|rejected)\(`
	// named is a call up to the name in it.
	named = calls + `(?:'[\w.]+'|values\.\w+), `
)

func conditionRules() []rule {
	return []rule{
		{"kind", regexp.MustCompile(calls + `'([\w.]+)'`), misspell},
		{"name", regexp.MustCompile(named + `'([\w.-]+)'`), misspell},
		{"name", regexp.MustCompile(`terraform\('(\w+)'`), misspell},
		{"namespace", regexp.MustCompile(named + `('[\w.-]+'|[\w.]+)`), func(name string) string { return "'kube-public/' + " + name }},
		{"namespace", regexp.MustCompile(`\b(?:objects|rejected)\(('\w+')\)`), func(kind string) string { return kind + ", {'namespace': 'kube-public'}" }},
		{"variable", regexp.MustCompile(`\bvalues\.(\w+)`), misspell},
		{"type", regexp.MustCompile(`[=<>]=? (\d+)\b`), func(number string) string { return "'" + number + "'" }},
		{"type", regexp.MustCompile(`[=!]= ('[^']*')`), retype},
		{"literal", regexp.MustCompile(`[=!]= '([^']{3,})'`), misspell},
		{"literal", regexp.MustCompile(`\[\??'([^']{3,})'\]`), misspell},
	}
}

func manifestRules() []rule {
	return []rule{
		{"kind", regexp.MustCompile(`(?m)^kind: (\w+)`), misspell},
		{"name", regexp.MustCompile(`(?m)^metadata:\s+\{?name: ([a-z][\w-]+)`), misspell},
		{"namespace", regexp.MustCompile(`(?m)^metadata:\s+\{?(name): `), func(string) string { return "namespace: kube-public, name" }},
		{"field", regexp.MustCompile(`(?m)^  ([a-z]\w+):`), misspell},
		{"variable", regexp.MustCompile(`\bvalues\.(\w+)`), misspell},
		{"variable", regexp.MustCompile(`\bvar(?:iable "|\.)(\w+)`), misspell},
	}
}

// misspell swaps the last two letters that differ.
func misspell(word string) string {
	letters := []byte(word)
	isLetter := func(b byte) bool { return 'a' <= b && b <= 'z' }
	for i := len(letters) - 1; i > 0; i-- {
		if isLetter(letters[i]) && isLetter(letters[i-1]) && letters[i] != letters[i-1] {
			letters[i], letters[i-1] = letters[i-1], letters[i]
			return string(letters)
		}
	}
	return word + "x"
}

func retype(literal string) string {
	if truth := strings.ToLower(strings.Trim(literal, "'")); truth == "true" || truth == "false" {
		return truth
	}
	return "1"
}

// span is a part of a text that a rule would change.
type span struct {
	rule
	from, to int
}

func (r rule) spans(text string) (spans []span) {
	for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		spans = append(spans, span{r, match[2], match[3]})
	}
	return spans
}

var selection = regexp.MustCompile(`'[^']*'|\b(?:values|cell|cel)\.\w+|\.\??\w+\(|\.\??([a-zA-Z]\w*)`)

func conditionSpans(text string) (spans []span) {
	for _, r := range conditionRules() {
		spans = append(spans, r.spans(text)...)
	}
	// The other branches of the pattern use up what only looks like a field.
	fields := rule{"field", selection, misspell}.spans(text)
	return append(spans, slices.DeleteFunc(fields, func(s span) bool { return s.from < 0 })...)
}

// mutator collects the mutants of one scenario.
type mutator struct {
	files   map[string][]byte
	root    yaml.Node
	mutants []Mutant
	seen    map[string]bool
}

// Mutants makes every mutant of a scenario's files. Manifests are taken only from the folder itself and one subfolder.
func Mutants(files map[string][]byte, subfolder string) ([]Mutant, error) {
	m := &mutator{files: files, seen: map[string]bool{}}
	if err := yaml.Unmarshal(files[scenario.FileName], &m.root); err != nil {
		return nil, err
	}
	unfold(&m.root)
	m.seen[fmt.Sprint(m.edited())] = true
	top := m.root.Content[0]
	for i, step := range child(top, "steps").Content {
		if judge := child(step, "judge"); judge != nil {
			m.mutateJudge(judge)
		} else if precondition := child(child(step, "require"), "cel"); precondition != nil {
			m.mutateConditions(fmt.Sprint("step ", i+1), precondition)
		}
		m.misspellKeys(fmt.Sprint("step ", i+1), child(child(step, "terraform"), "vars"))
	}
	m.misspellKeys("terraform", child(child(top, "terraform"), "vars"))
	m.misspellKeys("control", child(child(top, "control"), "values"))
	m.dropTrigger(top)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != scenario.FileName && (path.Dir(name) == "." || path.Dir(name) == subfolder || path.Ext(name) == ".tf") {
			m.mutateFile(name)
		}
	}
	return m.mutants, nil
}

// unfold changes the style of folded texts, because the YAML library adds line breaks when it writes them.
func unfold(node *yaml.Node) {
	if node.Style == yaml.FoldedStyle {
		node.Style = yaml.LiteralStyle
	}
	for _, inner := range node.Content {
		unfold(inner)
	}
}

func child(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

func (m *mutator) edited() map[string][]byte {
	files := maps.Clone(m.files)
	files[scenario.FileName], _ = yaml.Marshal(&m.root) // It was read from YAML.
	return files
}

func (m *mutator) add(sort, where, change string, files map[string][]byte) {
	if id := fmt.Sprint(files); !m.seen[id] {
		m.seen[id] = true
		m.mutants = append(m.mutants, Mutant{sort, where, change, files})
	}
}

func (m *mutator) mutateJudge(judge *yaml.Node) {
	var all []*yaml.Node
	conditions := append([]*yaml.Node{{Value: "healthy"}, child(judge, "healthy")}, child(judge, "symptoms").Content...)
	for pair := range slices.Chunk(conditions, 2) {
		condition := pair[1]
		if condition.Kind == yaml.MappingNode {
			condition = child(condition, "cel")
		}
		all = append(all, condition)
		m.mutateConditions(pair[0].Value, condition)
	}
	m.mutateConditions("every condition", all...)
}

// mutateConditions makes each mistake wherever the same word has the same use, as a person would.
func (m *mutator) mutateConditions(where string, conditions ...*yaml.Node) {
	var before []string
	for _, condition := range conditions {
		before = append(before, condition.Value)
	}
	for _, text := range before {
		for _, chosen := range conditionSpans(text) {
			word := text[chosen.from:chosen.to]
			for i, condition := range conditions {
				for _, s := range slices.Backward(conditionSpans(before[i])) {
					if s.pattern.String() == chosen.pattern.String() && before[i][s.from:s.to] == word {
						condition.Value = condition.Value[:s.from] + s.change(word) + condition.Value[s.to:]
					}
				}
			}
			m.add(chosen.sort, where, word+" to "+chosen.change(word), m.edited())
			for i, condition := range conditions {
				condition.Value = before[i]
			}
		}
	}
}

func (m *mutator) misspellKeys(where string, mapping *yaml.Node) {
	for i := 0; mapping != nil && i < len(mapping.Content); i += 2 {
		key, name := mapping.Content[i], mapping.Content[i].Value
		key.Value = misspell(name)
		m.add("variable", where, name+" to "+key.Value, m.edited())
		key.Value = name
	}
}

// dropTrigger writes the control's value in place of each use of it outside the conditions, and drops the steps of single variants.
func (m *mutator) dropTrigger(top *yaml.Node) {
	steps := child(top, "steps")
	all := steps.Content
	defer func() { steps.Content = all }()
	steps.Content = slices.DeleteFunc(slices.Clone(all), func(step *yaml.Node) bool { return child(child(step, "when"), "variant") != nil })
	m.add("trigger", "the steps", "those of single variants are dropped", m.edited())

	files := m.edited()
	values := child(child(top, "control"), "values")
	for i := 0; values != nil && i < len(values.Content); i += 2 {
		use, literal := regexp.MustCompile(`\bvalues\.`+values.Content[i].Value+`\b`), values.Content[i+1].Value
		if values.Content[i+1].ShortTag() == "!!str" {
			literal = "'" + literal + "'"
		}
		for name, content := range files {
			before, judge, _ := bytes.Cut(content, []byte("- judge:"))
			files[name] = use.ReplaceAll(before, []byte("dyn("+literal+")"))
			if judge != nil {
				files[name] = slices.Concat(files[name], []byte("- judge:"), judge)
			}
		}
	}
	m.add("trigger", "the steps", "they use the control's values", files)
}

func (m *mutator) mutateFile(name string) {
	text := string(m.files[name])
	for _, r := range manifestRules() {
		for _, s := range r.spans(text) {
			word := text[s.from:s.to]
			changed := s.change(word)
			if text[s.from-1] != '{' {
				changed = strings.Replace(changed, ", ", "\n  ", 1)
			}
			files := m.edited()
			files[name] = []byte(text[:s.from] + changed + text[s.to:])
			m.add(s.sort, name, fmt.Sprintf("%s to %s on line %d", word, s.change(word), strings.Count(text[:s.from], "\n")+1), files)
		}
	}
}
