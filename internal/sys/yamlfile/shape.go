package yamlfile

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// CheckShape compares a part of a document with the type that it is about to fill. Messages call the part by name.
// The library's own strict mode names Go types, gives no suggestion, and stops at custom unmarshalers.
func CheckShape(file string, node *yaml.Node, target reflect.Type, name string) error {
	node = resolve(node)
	for target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	place := Place{file, node.Line}
	switch {
	case target == reflect.TypeFor[yaml.Node]() || target.Kind() == reflect.Interface:
		return nil
	case target.Implements(reflect.TypeFor[interface{ wrapsValue() }]()):
		return CheckShape(file, node, target.Field(0).Type, name)
	case node.ShortTag() == "!!null":
		return place.Errorf("%s has no value; give it one ({} for an empty mapping) or remove it", name)
	case target.Implements(reflect.TypeFor[interface{ isMapping() }]()):
		return checkValues(file, node, target.Elem().Field(0).Type, name)
	case node.Kind == yaml.ScalarNode && reflect.PointerTo(target).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
		return nil
	case target == reflect.TypeFor[Text]():
		return place.Errorf("%s must be a single value; put it in quotes if it holds brackets or \": \"", name)
	}
	switch target.Kind() {
	case reflect.Struct:
		return checkFields(file, node, target, name)
	case reflect.Map:
		return checkValues(file, node, target.Elem(), name)
	case reflect.Slice:
		return checkItems(file, node, target.Elem(), name)
	default:
		if node.Kind != yaml.ScalarNode || node.Decode(reflect.New(target).Interface()) != nil {
			wanted := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.String: "text"}
			return place.Errorf("%s must be %s", name, wanted[target.Kind()])
		}
		return nil
	}
}

func checkItems(file string, node *yaml.Node, item reflect.Type, name string) error {
	if node.Kind != yaml.SequenceNode {
		return Place{file, node.Line}.Errorf("%s must be a list; start each item with \"- \"", name)
	}
	for _, child := range node.Content {
		if err := CheckShape(file, child, item, "an item of "+name); err != nil {
			return err
		}
	}
	return nil
}

func checkValues(file string, node *yaml.Node, value reflect.Type, name string) error {
	if node.Kind != yaml.MappingNode {
		return Place{file, node.Line}.Errorf("%s must be a mapping of \"name: value\" lines", name)
	}
	for key, child := range pairs(node) {
		if err := CheckShape(file, child, value, key.Value); err != nil {
			return err
		}
	}
	return nil
}

func checkFields(file string, node *yaml.Node, target reflect.Type, name string) error {
	fields := fieldsOf(target)
	names := slices.Sorted(maps.Keys(fields))
	if node.Kind != yaml.MappingNode {
		return Place{file, node.Line}.Errorf("%s must be a mapping, with fields among: %s", name, strings.Join(names, ", "))
	}
	for key, child := range pairs(node) {
		field, known := fields[key.Value]
		if !known {
			return Place{file, key.Line}.Errorf("%w", suggest.Unknown("field", key.Value, names))
		}
		if err := CheckShape(file, child, field.Type, key.Value); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(target reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(target) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			fields[name] = field
		}
	}
	return fields
}

// pairs yields the keys and values of a mapping, followed by those it merges in with "<<".
func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		seen := map[string]bool{}
		for queue := []*yaml.Node{mapping}; len(queue) > 0; queue = queue[1:] {
			node := resolve(queue[0])
			if node.Kind == yaml.SequenceNode {
				queue = append(queue, node.Content...)
				continue
			}
			for pair := range slices.Chunk(node.Content, 2) {
				key := resolve(pair[0])
				if key.ShortTag() == "!!merge" {
					queue = append(queue, pair[1])
				} else if !seen[key.Value] && !yield(key, pair[1]) {
					return
				}
				seen[key.Value] = true
			}
		}
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// WithoutAliases returns a copy in which aliases and merges are written out, so that any part of it can be removed.
func WithoutAliases(node *yaml.Node) *yaml.Node {
	node = resolve(node)
	copied := *node
	copied.Anchor, copied.Content = "", nil
	if node.Kind == yaml.MappingNode {
		for key, value := range pairs(node) {
			copied.Content = append(copied.Content, WithoutAliases(key), WithoutAliases(value))
		}
		return &copied
	}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, WithoutAliases(child))
	}
	return &copied
}
