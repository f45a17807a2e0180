package importer

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/action/importer/repair"
	"github.com/kuberepro/kuberepro/internal/action/importer/shell"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// maxRepairs is how many broken pieces of code are tried, since each try parses its piece many times.
const maxRepairs = 20

var errCutShort = errors.New("this code is cut short with ...; paste it whole")

// object is a manifest, kept as the tree that was typed.
type object struct {
	*yaml.Node
	at place
}

// field returns the node at a path of keys, or an empty one.
func field(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return field(node.Content[i+1], keys[1:]...)
		}
	}
	return &yaml.Node{}
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

func (o object) get(keys ...string) string { return field(o.Node, keys...).Value }

func (o object) group() string { return strings.Trim(path.Dir(o.get("apiVersion")), ".") }

func (o object) name() string {
	return cmp.Or(o.get("metadata", "name"), o.get("metadata", "generateName"))
}

func (o object) String() string { return o.get("kind") + " " + o.name() }

// identity is equal for two forms of one object.
func (o object) identity() string {
	return strings.Join([]string{o.group(), cmp.Or(o.get("metadata", "namespace"), "default"), o.String()}, " ")
}

// parseObjects returns the objects of some documents, with each list written out.
func parseObjects(at place, text string) (objects []object, err error) {
	nodes, err := yamlfile.Documents(at.file, []byte(text))
	for len(nodes) > 0 {
		node := nodes[0]
		nodes = nodes[1:]
		switch items := field(node, "items"); {
		case node.Kind == yaml.SequenceNode:
			nodes = slices.Concat(node.Content, nodes)
		case strings.HasSuffix(field(node, "kind").Value, "List") && items.Kind == yaml.SequenceNode:
			nodes = slices.Concat(items.Content, nodes)
		default:
			objects = append(objects, object{yamlfile.WithoutAliases(node), at})
		}
	}
	return objects, err
}

// readManifests returns the whole objects of a block. It repairs or leaves out each document by itself.
func (r *reader) readManifests(b *block) (objects []object) {
	whole, start := region{at: b.at, lines: b.lines}, 0
	for end := 0; end <= len(b.lines); end++ {
		if end < len(b.lines) && strings.TrimSpace(b.lines[end]) != "---" || end < len(b.lines) && indentOf(b.lines[end]) > indentOf(b.lines[0]) {
			continue
		}
		if document := whole.cut(manifestBlock, start, end); document != nil {
			found, err := r.readDocument(document)
			if err != nil {
				r.saveUnused(document, "%v", err)
			}
			objects = append(objects, found...)
		}
		start = end + 1
	}
	return objects
}

func isEllipsis(text string) bool {
	return slices.Contains([]string{"...", "…", "[...]", "- ..."}, strings.TrimSpace(text))
}

func (r *reader) readDocument(b *block) ([]object, error) {
	objects, err := parseObjects(b.at, b.text())
	if err != nil {
		if slices.ContainsFunc(b.lines, isEllipsis) {
			return nil, errCutShort
		}
		if objects = r.repairIndent(b); objects == nil {
			return nil, errors.New("it is no valid YAML, and no single repair of its indentation mends it")
		}
	}
	for _, o := range objects {
		walk(o.Node, func(node *yaml.Node) {
			if node.Style == 0 && isEllipsis(node.Value) {
				err = errCutShort
			}
		})
		switch {
		case errors.Is(err, errCutShort):
			return nil, err
		case isInstallSettings(o):
		case o.get("apiVersion") == "" || o.get("kind") == "" || o.name() == "":
			return nil, errors.New("it is no whole manifest, which has apiVersion, kind and metadata.name")
		}
		r.fillNames(o)
	}
	return objects, nil
}

func (r *reader) repairIndent(b *block) []object {
	if r.repairs++; r.repairs > maxRepairs {
		return nil
	}
	repaired, found := repair.Indent(b.lines)
	objects, err := parseObjects(b.at, strings.Join(repaired.Lines, "\n"))
	if !found || err != nil {
		return nil
	}
	r.notes.guess(place{file: b.at.file, first: b.at.first + repaired.Line}, "the YAML does not parse, so as a guess %s", repaired.What)
	return objects
}

// fillNames fills each name or namespace that is written as <words>.
func (r *reader) fillNames(o object) {
	walk(o.Node, func(node *yaml.Node) {
		for _, key := range []string{"name", "namespace"} {
			if hole := field(node, key); hole.Value != "" && shell.Hole.FindString(hole.Value) == hole.Value {
				r.notes.guess(o.at, "%s was not filled in, so %s is a guess", hole.Value, NameOf(hole.Value))
				hole.Value = NameOf(hole.Value)
			}
		}
	})
}

// addManifests applies each manifest that no command has used, where it stands.
// A second form of an object follows the first only if the report quotes an error that it could cause.
func (r *reader) addManifests() {
	first := map[string]bool{}
	for position, b := range r.blocks {
		if b.kind != manifestBlock || b.used {
			continue
		}
		b.used = true
		var objects []object
		for _, o := range r.readManifests(b) {
			switch {
			case isInstallSettings(o):
				r.takeInstallSettings(o)
			case first[o.identity()] && o.get("metadata", "name") != "" && (!r.quotesError() || len(r.steps) >= maxCommands):
				r.saveUnused(&block{at: o.at, lines: []string{encode([]object{o})}}, "it is a second form of %s", o)
			default:
				first[o.identity()] = true
				objects = append(objects, o)
			}
		}
		if objects != nil {
			r.objects = append(r.objects, objects...)
			r.steps = append(r.steps, &step{position: position, at: b.at, objects: objects})
		}
	}
}

// encode writes objects as a file of a scenario, with namespaces and CRDs first.
func encode(objects []object) string {
	rank := func(o object) int {
		return slices.Index([]string{"CustomResourceDefinition", "Namespace"}, o.get("kind"))
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, o := range slices.SortedStableFunc(slices.Values(objects), func(a, b object) int { return rank(b) - rank(a) }) {
		walk(o.Node, func(node *yaml.Node) { node.Value = escape(node.Value) })
		o.Style &^= yaml.FlowStyle // An object on one line is hard to edit.
		_ = encoder.Encode(o.Node) // It has been parsed.
	}
	_ = encoder.Close()
	return out.String()
}

// escape keeps a report's own ${{ from being a placeholder.
func escape(text string) string { return strings.ReplaceAll(text, "${{", "${{ '${{' }}") }

// dropClusterFields takes out the metadata with which kubectl could not create a pasted object. The apply step does so itself.
func (o object) dropClusterFields() {
	metadata := field(o.Node, "metadata")
	for i := len(metadata.Content) - 2; i >= 0; i -= 2 {
		if slices.Contains([]string{"uid", "resourceVersion", "managedFields"}, metadata.Content[i].Value) {
			metadata.Content = slices.Delete(metadata.Content, i, i+2)
		}
	}
}
