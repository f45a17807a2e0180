// Package fields says which fields the objects of a kind can have, and of what type.
package fields

import (
	"fmt"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Sort is what kind of JSON value something is, in the words of a message.
type Sort string

// The sorts. Either is a number or a text, as a port or a quantity is.
const (
	Text    Sort = "text"
	Number  Sort = "a number"
	Boolean Sort = "true or false"
	List    Sort = "a list"
	Map     Sort = "a map"
	Either  Sort = "a number or text"
)

// SortOf gives the sort of a decoded JSON value, or "" for null.
func SortOf(value any) Sort {
	switch value.(type) {
	case string:
		return Text
	case int64, uint64, float64:
		return Number
	case bool:
		return Boolean
	case []any:
		return List
	case map[string]any:
		return Map
	}
	return ""
}

// Type is a schema without its prose and its limits. A nil Type allows anything.
type Type struct {
	Sort Sort `json:"sort"`
	// Fields are those of a Map. It can have no others, unless it is Open.
	Fields map[string]*Type `json:"fields,omitempty"`
	Open   bool             `json:"open,omitempty"`
	// Item is the type of a List's items, or of an Open Map's other values.
	Item *Type    `json:"item,omitempty"`
	Enum []string `json:"enum,omitempty"`
}

// Field returns the type of a field, and whether there can be one.
func (t *Type) Field(name string) (_ *Type, possible bool) {
	if t == nil {
		return nil, true
	}
	if field, declared := t.Fields[name]; declared {
		return field, true
	}
	if t.Open {
		return t.Item, true
	}
	return nil, false
}

// FromOpenAPI converts a schema whose references have been resolved.
func FromOpenAPI(schema *spec.Schema) *Type {
	if schema == nil {
		return nil
	}
	intOrString, _ := schema.Extensions.GetBool("x-kubernetes-int-or-string")
	switch {
	case intOrString || schema.Format == "int-or-string" || len(schema.Type) == 0 && len(schema.OneOf) > 0:
		return &Type{Sort: Either}
	case schema.Type.Contains("string"):
		t := &Type{Sort: Text}
		for _, choice := range schema.Enum {
			t.Enum = append(t.Enum, fmt.Sprint(choice))
		}
		return t
	case schema.Type.Contains("integer") || schema.Type.Contains("number"):
		return &Type{Sort: Number}
	case schema.Type.Contains("boolean"):
		return &Type{Sort: Boolean}
	case schema.Type.Contains("array") && schema.Items != nil:
		return &Type{Sort: List, Item: FromOpenAPI(schema.Items.Schema)}
	case schema.Type.Contains("object"):
		return objectType(schema)
	}
	return nil
}

func objectType(schema *spec.Schema) *Type {
	keepsUnknown, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	embedded, _ := schema.Extensions.GetBool("x-kubernetes-embedded-resource")
	t := &Type{Sort: Map, Fields: map[string]*Type{}, Open: keepsUnknown || embedded || len(schema.Properties) == 0}
	for name, property := range schema.Properties {
		t.Fields[name] = FromOpenAPI(&property)
	}
	if schema.AdditionalProperties != nil {
		t.Open, t.Item = true, FromOpenAPI(schema.AdditionalProperties.Schema)
	}
	return t
}
