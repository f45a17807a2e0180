package redact

import (
	"slices"
	"strings"
)

// scope is what the keys above a value say about it.
type scope struct {
	kind  string
	level level
	// all is set where every value below is secret, whatever its key. plural is set below a key such as "passwords".
	all, plural bool
	// inBase64 is set for a Secret's data, and for binary fields.
	inBase64 bool
	// object is set inside a Secret, outside its data. resource is set as well if Terraform's resource makes it.
	object, resource bool
	// scenario is set in scenario.yaml, condition in its CEL, and schema in a CRD's schema.
	scenario, condition, schema bool
	// variables is set where keys are the names of a scenario's values or of Terraform's variables.
	variables bool
	// labels counts the levels of keys below that only name something, and section is the key above them.
	labels  int
	section string
}

var (
	labelsOf        = map[string]int{"resource": 2, "variable": 1, "output": 1, "variants": 1, "symptoms": 1, "record": 1}
	variableHolders = setOf(`values shared vars locals variables module`)
	conditionKeys   = setOf(`judge require if record`)
	binaryKeys      = setOf(`binaryData binary_data caBundle`)
	kubeconfigKeys  = setOf(`client-key-data client-certificate-data`)
	// passThroughFunctions are the functions whose result holds their arguments.
	passThroughFunctions = setOf(`base64encode() base64decode() base64gzip() jsonencode() yamlencode() nonsensitive() trimspace() chomp() tostring() tomap()
		tolist() toset() merge() concat() coalesce() try() bcrypt() md5() sha1() sha256() urlencode()`)
	fileFunctions = setOf(`file() filebase64() templatefile() condition()`)
	// identityKeys have a value that names something, as do the keys that end in one of identitySuffixes.
	identityKeys     = setOf(`kind apiVersion namespace image op operator effect phase status reason resource protocol`)
	identitySuffixes = strings.Fields(`name Name type Type policy Policy mode Mode modes Modes`)
)

// walker finds the secrets in a parsed text.
type walker struct {
	*finder
	source  string
	hits    []hit
	visited map[visit]bool
	// sawSecret is set once the text is known to hold a Secret.
	sawSecret bool
}

type visit struct {
	node *node
	at   scope
}

func (f *finder) inDocument(text string, parsed document, at scope) []hit {
	w := &walker{finder: f, source: text}
	w.walk(parsed.root, "", at)
	return append(w.hits, f.inComments(text, parsed.comments, w.sawSecret)...)
}

func (w *walker) walk(n *node, key string, at scope) {
	if n.shared {
		if w.visited[visit{n, at}] {
			return
		} else if w.visited == nil {
			w.visited = map[visit]bool{}
		}
		w.visited[visit{n, at}] = true
	}
	switch n.shape {
	case mapping:
		w.mapping(n, at)
	case list:
		w.list(n, key, at)
	case reference:
		w.vocabulary.add(n.value, true)
		w.noteReferences(n.value, at.kind, at.level)
	case scalar:
		w.noteIdentity(key, n.value, at)
		w.hits = append(w.hits, n.locate(w.source, w.scalar(n, at))...)
	}
}

// siblings is what the fields of a mapping say about its field "value".
type siblings struct {
	name, path string
	sensitive  bool
}

func (w *walker) mapping(n *node, at scope) {
	about := siblings{n.text("name"), n.text("path"), n.text("sensitive") == "true"}
	if about.name == "" {
		about.name = n.text("key") + n.text("Name") + n.text("ParameterKey")
	}
	switch kind := strings.ToLower(n.text("kind")); {
	case kind == "secret" || kind == "secrets" || kind == "secretlist":
		at.object = true
	case kind == "scenario":
		at.scenario = true
	case strings.HasPrefix(n.text("type"), "kubernetes_secret"):
		at.object, at.resource = true, true
	}
	w.sawSecret = w.sawSecret || at.object
	for _, f := range n.fields {
		// Managed fields and a plan's references repeat the names of fields, without their values.
		if f.key == "fieldsV1" || f.key == "references" && at.kind == SecretData {
			continue
		}
		if at.level >= marked && !at.all && isRandom(f.key) {
			w.keys = append(w.keys, f.key)
		} else {
			w.vocabulary.add(f.key, true)
		}
		w.walk(f.node, f.key, w.below(at, f, about))
	}
}

func (w *walker) below(at scope, f field, about siblings) scope {
	switch {
	case strings.HasSuffix(f.key, "()"):
		return inCall(at, f.key)
	case at.labels > 0:
		return w.belowLabel(at, f)
	case at.all:
		if isSettingKey(f.key) {
			w.noteSetting(f.node.value, at)
		}
		return at
	}
	if inSecret, is := belowSecret(at, f.key, about.path); is {
		return inSecret
	}
	next := w.belowKey(at, f.key)
	if f.key == "value" || f.key == "default" || f.key == "Value" || f.key == "ParameterValue" {
		next = w.belowValue(next, at, about)
	}
	if variable := w.variables[f.key]; at.variables && variable.level > none {
		next.kind, next.level, next.all = variable.kind, max(next.level, variable.level), true
	}
	return next
}

func inCall(at scope, function string) scope {
	at.inBase64 = function == "base64decode()"
	switch {
	case function == "sensitive()":
		at.kind, at.level, at.all = Sensitive, strong, true
	case fileFunctions[function]:
		return scope{}
	case !passThroughFunctions[function]:
		at.level = min(at.level, marked)
	}
	return at
}

func (w *walker) belowLabel(at scope, f field) scope {
	at.labels--
	switch at.section {
	case "resource":
		if at.labels == 1 && strings.HasPrefix(f.key, "kubernetes_secret") {
			at.object, at.resource = true, true
		}
	case "variable", "output":
		at.kind, at.level = password, w.levelOf(f.key)
		if at.section == "variable" && f.node.text("sensitive") == "true" {
			w.noteVariable(f.key, Sensitive, strong)
		}
		if variable := w.variables[f.key]; variable.level > at.level {
			at.kind, at.level = variable.kind, variable.level
		}
	}
	return at
}

// belowSecret leads to the values of a Secret, in a manifest, a patch or a Terraform resource.
func belowSecret(at scope, key, patched string) (scope, bool) {
	if key == "value" && at.object {
		key, _, _ = strings.Cut(strings.TrimPrefix(patched, "/"), "/")
	}
	isBlob := at.object && (key == "data" || key == "binary_data" || key == "data_wo")
	if at.schema || !isBlob && key != "stringData" {
		return at, false
	}
	return scope{kind: SecretData, level: certain, all: true, inBase64: key == "binary_data" || key == "data" && !at.resource}, true
}

func (w *walker) belowKey(at scope, key string) scope {
	next := at
	next.kind, next.level, next.section = password, w.levelOf(key), ""
	next.plural = next.level >= strong && strings.HasSuffix(key, "s")
	next.inBase64 = at.inBase64 || binaryKeys[key]
	next.schema = at.schema || key == "openAPIV3Schema"
	next.variables = at.variables || variableHolders[key]
	next.condition = at.scenario && !at.variables && (conditionKeys[key] || at.condition && key != "say" && key != "that")
	if labelsOf[key] > 0 && !at.variables && (at.scenario || w.terraform) {
		next.labels, next.section = labelsOf[key], key
	}
	if kubeconfigKeys[key] {
		next.kind, next.level, next.inBase64 = kubeconfig, certain, true
	} else if at.level > none {
		next.level = max(next.level, inherited(at, key))
	}
	return next
}

// inherited is what a secret's name says about the fields below it.
func inherited(at scope, key string) level {
	switch {
	case valueFields[key]:
		return at.level
	case isAttribute(key) || slices.ContainsFunc(wordsOf(key), func(word string) bool { return referenceWords[word] }) || at.schema || at.section != "":
		return none
	case at.plural:
		return marked
	case key == "key":
		return faint
	}
	return min(at.level, weak)
}

func (w *walker) belowValue(next, at scope, about siblings) scope {
	if at.section != "" {
		next.kind, next.all = at.kind, at.level >= marked
	}
	if about.sensitive {
		next.kind, next.level, next.all = Sensitive, max(next.level, strong), true
	}
	if about.path != "" {
		next.level = max(next.level, w.levelOfPath(about.path))
	} else {
		next.level = max(next.level, w.levelOf(about.name))
	}
	return next
}

// list walks a list. It also reads the items as a command line, since a flag and its value may be two items.
func (w *walker) list(n *node, key string, at scope) {
	var words []*node
	hasFlag := false
	for i, item := range n.fields {
		word := argument(item.node)
		if i > 0 && !at.all && isFlag(argument(n.fields[i-1].node).value) {
			hasFlag = true
			flagged := w.levelOf(argument(n.fields[i-1].node).value)
			w.notePosition(key, i, flagged)
			inner := at
			inner.kind, inner.level = password, max(at.level, flagged)
			w.walk(word, key, inner)
			if word != item.node {
				w.walk(item.node, key, at)
			}
		} else {
			w.notePosition(key, i, w.levelOf(item.node.text("name")))
			w.walk(item.node, key, at)
		}
		if word.shape == scalar && len(word.value) < 200 {
			words = append(words, word)
		}
	}
	if hasFlag {
		w.command(words)
	}
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") && only(word, isInName) }

func (w *walker) command(words []*node) {
	var line joined
	for _, word := range words {
		line.add(word.value, " ")
	}
	for _, h := range w.byRules(line.String()) {
		if index, at := line.pieceAt(h.start); h.end <= at+len(words[index].value) {
			w.hits = append(w.hits, words[index].locate(w.source, shifted([]hit{h}, -at))...)
		}
	}
}

func (w *walker) noteIdentity(key, value string, at scope) {
	if w.vocabulary != nil && at.level == none && (identityKeys[key] || slices.ContainsFunc(identitySuffixes, func(suffix string) bool { return strings.HasSuffix(key, suffix) })) {
		w.vocabulary.add(value, false)
	}
}

// noteSetting keeps a user's name or the like, which is also in a Secret, from being replaced elsewhere.
func (w *walker) noteSetting(value string, at scope) {
	if decoded, _, is := decodeText(value); is && at.inBase64 {
		value = decoded
	}
	if isPlain(value) {
		w.vocabulary.add(value, false)
	}
}
