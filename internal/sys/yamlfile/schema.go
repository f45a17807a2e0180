package yamlfile

import (
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v3"
)

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Const       string             `json:"const,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	// Others is false, or the schema of the values of a mapping.
	Others json.RawMessage `json:"additionalProperties,omitempty"`
}

// Schema describes for editors the shapes that Decode accepts for a type. A field's doc tag is its description.
// The map gives the shape of each top-level field that is read in a second pass.
func Schema[T any](kind string, secondPass map[string]reflect.Type, required ...string) ([]byte, error) {
	root := schemaOf(reflect.TypeFor[T]())
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Title = "kuberepro " + kind
	root.Required = append([]string{"apiVersion", "kind"}, required...)
	root.Properties["apiVersion"] = &schema{Const: APIVersion}
	root.Properties["kind"] = &schema{Const: kind}
	for name, shape := range secondPass {
		description := root.Properties[name].Description
		root.Properties[name] = schemaOf(shape)
		root.Properties[name].Description = description
	}
	return json.MarshalIndent(root, "", "  ")
}

func schemaOf(target reflect.Type) *schema {
	described := &schema{}
	switch {
	case target.Kind() == reflect.Pointer:
		return schemaOf(target.Elem())
	case target == reflect.TypeFor[yaml.Node]():
		return described
	case target.Implements(reflect.TypeFor[interface{ wrapsValue() }]()):
		return schemaOf(target.Field(0).Type)
	case target.Implements(reflect.TypeFor[interface{ isMapping() }]()):
		values, _ := json.Marshal(schemaOf(target.Elem().Field(0).Type)) // A schema is JSON.
		return &schema{Type: []string{"object"}, Others: values}
	case target == reflect.TypeFor[Text]():
	case target.Kind() == reflect.Struct:
		described = &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: json.RawMessage("false")}
		for name, field := range fieldsOf(target) {
			described.Properties[name] = schemaOf(field.Type)
			described.Properties[name].Description = field.Tag.Get("doc")
		}
	case target.Kind() == reflect.Slice:
		described = &schema{Type: []string{"array"}, Items: schemaOf(target.Elem())}
	default:
		described.Type = []string{map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int: "integer", reflect.String: "string"}[target.Kind()]}
	}
	// A type that reads itself takes any scalar as it was typed.
	if reflect.PointerTo(target).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		described.Type = append(described.Type, "string", "number", "boolean")
	}
	return described
}
