package scenario

import (
	"context"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// Manifests reads the objects of a file.
func (b *Builder) Manifests(name text) []Manifest {
	file, content, err := b.folder.find(b.at(name), b.subfolder, b.Text(name))
	if b.fail(err) {
		return nil
	}
	manifests, err := ReadManifests(file, content, b.static)
	if !b.fail(err) && len(manifests) == 0 {
		b.failf(b.at(name), "%s holds no object; add one or remove this line", file)
	}
	return manifests
}

// ReadManifests reads the objects of a file. With a nil filler it refuses placeholders.
func ReadManifests(file string, content []byte, filler *condition.Evaluator) ([]Manifest, error) {
	documents, err := yamlfile.Documents(file, content)
	if err != nil {
		return nil, err
	}
	var manifests []Manifest
	for _, document := range documents {
		value, err := plainValue(file, document, filler)
		if err != nil {
			return nil, err
		}
		found, err := objectsIn(yamlfile.Place{File: file, Line: document.Line}, value)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

func objectsIn(place yamlfile.Place, value any) ([]Manifest, error) {
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	if items, isList := fields["items"].([]any); isList && strings.HasSuffix(object.GetKind(), "List") {
		var manifests []Manifest
		for _, item := range items {
			// The API server leaves the kind out of the items of a PodList and the like.
			if item, is := item.(map[string]any); is && item["kind"] == nil && item["apiVersion"] == nil {
				item["apiVersion"], item["kind"] = object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")
			}
			found, err := objectsIn(place, item)
			if err != nil {
				return nil, err
			}
			manifests = append(manifests, found...)
		}
		return manifests, nil
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName()+object.GetGenerateName() == "" {
		return nil, place.Errorf("this object needs apiVersion, kind and metadata.name, each as text; check their spelling and indentation")
	}
	// What else kubectl get adds stays until the step, which needs it to find the object's owners.
	unstructured.RemoveNestedField(fields, "metadata", "managedFields")
	return []Manifest{{Place: place, Object: object}}, nil
}

// plainValue converts YAML to JSON's types. It fills in placeholders, or refuses them when there is no evaluator.
func plainValue(file string, node *yaml.Node, filler *condition.Evaluator) (any, error) {
	filled, err := fillNode(file, node, filler)
	if err != nil {
		return nil, err
	}
	place := yamlfile.Place{File: file, Line: node.Line}
	value, err := yamlfile.Value(filled)
	if err != nil {
		return nil, place.Errorf("%w", err)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, place.Errorf("this has no JSON form (%w); put text that holds braces in quotes", err)
	}
	return condition.Decode(encoded)
}

// fillNode returns a copy of a tree with its placeholders filled in. Every variant starts from the same tree.
func fillNode(file string, node *yaml.Node, filler *condition.Evaluator) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	filled := *node
	filled.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		var err error
		filled.Content[i], err = fillNode(file, child, filler)
		if err != nil {
			return nil, err
		}
		if key := filled.Content[i]; node.Kind == yaml.MappingNode && i%2 == 0 && key.Kind == yaml.ScalarNode && key.ShortTag() != "!!merge" {
			key.Tag = "!!str" // A port number or "true" may be a key.
		}
	}
	if node.ShortTag() == "!!timestamp" {
		filled.Tag = "!!str" // Otherwise 2025-01-01 would gain a time of day.
	}
	if node.Kind != yaml.ScalarNode || !strings.Contains(node.Value, "${{") {
		return &filled, nil
	}
	place := yamlfile.Place{File: file, Line: node.Line}
	if filler == nil {
		return nil, noPlaceholders(place)
	}
	value, err := filler.Fill(context.Background(), node.Value)
	if err != nil {
		return nil, place.Errorf("%w", err)
	}
	filled = yaml.Node{}
	return &filled, filled.Encode(value)
}

// Text fills in the placeholders of a field.
func (b *Builder) Text(field text) string { return b.fill(b.at(field), field.Value, b.static) }

// fill fills in placeholders, or with a nil filler refuses them.
func (b *Builder) fill(place yamlfile.Place, template string, filler *condition.Evaluator) string {
	if !strings.Contains(template, "${{") || b.err != nil || filler == nil && b.fail(noPlaceholders(place)) {
		return template
	}
	filled, err := filler.Text(context.Background(), template)
	b.failAt(place, err)
	return filled
}

// value is plainValue for a builder.
func (b *Builder) value(file string, node *yaml.Node, filler *condition.Evaluator) any {
	if b.err != nil {
		return nil
	}
	value, err := plainValue(file, node, filler)
	b.fail(err)
	return value
}

func noPlaceholders(place yamlfile.Place) error {
	return place.Errorf("${{ }} is not filled in under values or install; write the value itself")
}
