package fields

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// builtIn caches the result of BuiltIn.
var builtIn sync.Map

// goTypes maps the built-in kinds to their types. It does not use client-go's shared scheme. Helm adds CRDs to that, whose type contains itself.
var goTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	own := runtime.NewScheme()
	_ = scheme.AddToScheme(own) // client-go panics at its start if this can fail.
	return own.AllKnownTypes()
})

// BuiltIn gives the fields of one of Kubernetes' own kinds in the release of client-go, or nil for any other kind.
func BuiltIn(kind schema.GroupVersionKind) *Type {
	goType, known := goTypes()[kind]
	if !known {
		return nil
	}
	if made, found := builtIn.Load(kind); found {
		return made.(*Type)
	}
	made := fromGo(goType)
	builtIn.Store(kind, made)
	return made
}

// BuiltInKinds lists Kubernetes' own kinds, in their stable versions.
func BuiltInKinds() (kinds []schema.GroupVersionKind) {
	for kind, goType := range goTypes() {
		if _, stored := goType.FieldByName("ObjectMeta"); stored && len(kind.Version) == len("v1") {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// OfResource adds what every object has to the schema in a CRD.
func OfResource(t *Type) *Type {
	if t == nil || t.Sort != Map {
		t = &Type{Sort: Map, Open: true, Fields: map[string]*Type{}}
	}
	maps.Copy(t.Fields, Of[metav1.PartialObjectMetadata]().Fields)
	return t
}

// Of gives the fields of a Go type's JSON form. The tag enum lists the values that a string can have.
func Of[T any]() *Type { return fromGo(reflect.TypeFor[T]()) }

func fromGo(t reflect.Type) *Type {
	if t.Kind() == reflect.Pointer {
		return fromGo(t.Elem())
	}
	switch reflect.New(t).Interface().(type) {
	case interface{ OpenAPIV3OneOfTypes() []string }:
		return &Type{Sort: Either}
	case interface{ OpenAPISchemaType() []string }, *[]byte:
		return &Type{Sort: Text}
	case interface{ MarshalJSON() ([]byte, error) }:
		return nil
	}
	switch t.Kind() {
	case reflect.String:
		return &Type{Sort: Text}
	case reflect.Bool:
		return &Type{Sort: Boolean}
	case reflect.Slice:
		return &Type{Sort: List, Item: fromGo(t.Elem())}
	case reflect.Map:
		return &Type{Sort: Map, Open: true, Item: fromGo(t.Elem())}
	case reflect.Struct:
		return fromStruct(t)
	case reflect.Interface:
		return nil
	}
	return &Type{Sort: Number}
}

func fromStruct(t reflect.Type) *Type {
	made := &Type{Sort: Map, Fields: map[string]*Type{}}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			maps.Copy(made.Fields, fromStruct(field.Type).Fields)
		} else if name != "" && name != "-" {
			made.Fields[name] = fromGo(field.Type)
			if choices := field.Tag.Get("enum"); choices != "" {
				made.Fields[name].Enum = strings.Fields(choices)
			}
		}
	}
	return made
}
