package redact

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// variables maps a name to the place in which its value ends up.
type variables map[string]scope

var variablePath = regexp.MustCompile(`\b(?:values|var|local)((?:\.\??[\w-]+|\[["'][\w-]+["']\])+)(\(?)`)

// noteReferences marks the variables that an expression puts in a secret's place.
func (f *finder) noteReferences(expression, kind string, l level) {
	if l < marked {
		return
	}
	if kind == SecretData {
		l = marked
	}
	for _, match := range variablePath.FindAllStringSubmatch(expression, -1) {
		names := strings.FieldsFunc(match[1], func(r rune) bool { return strings.ContainsRune(`.?["']`, r) })
		// The last name is a method if a parenthesis follows.
		names = names[:len(names)-len(match[2])]
		if len(names) > 0 {
			f.noteVariable(names[len(names)-1], kind, min(l, strong))
		}
	}
}

func (f *finder) noteVariable(name, kind string, l level) {
	if l > f.variables[name].level {
		f.variables[name] = scope{kind: kind, level: l}
	}
}

var (
	// selectedName finds NAME in a patch's path, as in /env[name=NAME]/value.
	selectedName = regexp.MustCompile(`=([^\]]+)\]/value$`)
	// listItem finds the list and the position in a path such as /env/1/value or /args/3.
	listItem = regexp.MustCompile(`([\w-]+/\d+)(?:/value)?$`)
)

// levelOfPath judges the place to which a patch writes. Only a manifest can say what stands at a position in a list.
func (f *finder) levelOfPath(patched string) level {
	if selected := selectedName.FindStringSubmatch(patched); selected != nil {
		return f.levelOf(selected[1])
	}
	if item := listItem.FindStringSubmatch(patched); item != nil {
		return f.variables[item[1]].level
	}
	return f.levelOf(path.Base(strings.ReplaceAll(strings.TrimSuffix(patched, "/value"), "~1", "/")))
}

// notePosition remembers which item of a manifest's list holds a secret, for patches that address it by index.
// Another object may have a list of that name, so the level is only weak.
func (f *finder) notePosition(list string, index int, l level) {
	if f.inScenario && l >= weak {
		f.noteVariable(fmt.Sprintf("%s/%d", list, index), password, weak)
	}
}

// argument returns the word of a command that an item of a list is, or that it adds as an operation of a patch.
func argument(item *node) *node {
	if item.text("op") == "" {
		return item
	}
	for _, f := range item.fields {
		if f.key == "value" {
			return f.node
		}
	}
	return item
}
