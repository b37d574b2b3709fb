// Package schema describes requests and results in JSON Schema, from their Go types.
package schema

import (
	"reflect"
	"strings"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Schema is the part of JSON Schema that every model vendor's API accepts: one type
// for each value, no references, and no boolean schemas. The SDK's inference goes
// beyond that, and encoding its schemas would take a third of our start-up.
type Schema struct {
	Type                 string             `json:"type,omitempty"`
	Description          string             `json:"description,omitempty"`
	Default              any                `json:"default,omitempty"`
	Minimum              *float64           `json:"minimum,omitempty"`
	Maximum              *float64           `json:"maximum,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitzero"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	Required             []string           `json:"required,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`

	// Order is that of the struct's fields, and Field the index of a property in its struct.
	Order []string `json:"-"`
	Field []int    `json:"-"`
}

// Of describes the JSON of a type. Lists and maps are never
// null there, and a pointer is null only if it is not left out instead.
func Of(t reflect.Type) *Schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[decode.Fields]():
		return &Schema{Type: "object", AdditionalProperties: decodedFieldSchema()}
	case t == reflect.TypeFor[map[string]any]():
		return &Schema{Type: "object"}
	case kind == reflect.Interface:
		return &Schema{AnyOf: []*Schema{{Type: "object"}, {Type: "array"}, {Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}}
	case kind == reflect.Pointer:
		return Of(t.Elem())
	case kind == reflect.Slice:
		return &Schema{Type: "array", Items: Of(t.Elem())}
	case kind == reflect.Map:
		return &Schema{Type: "object", AdditionalProperties: Of(t.Elem())}
	case kind == reflect.Struct:
		return sharedStructSchema(t)
	default:
		return &Schema{Type: scalarTypes[kind]}
	}
}

var scalarTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number", reflect.Int: "integer", reflect.Int64: "integer",
}

// structSchemas saves start-up time, since most results embed the same few types.
var structSchemas sync.Map

// sharedStructSchema returns a schema whose properties must not be modified.
func sharedStructSchema(t reflect.Type) *Schema {
	cached, _ := structSchemas.Load(t)
	object, found := cached.(Schema)
	if !found {
		object = *OfStruct(t)
		structSchemas.Store(t, object)
	}
	return &object
}

// OfStruct is Of for a caller that will modify the properties.
func OfStruct(t reflect.Type) *Schema {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		property := Of(field.Type)
		if option != "omitempty" {
			object.Required = append(object.Required, name)
			if field.Type.Kind() == reflect.Pointer {
				property = &Schema{AnyOf: []*Schema{property, {Type: "null"}}}
			}
		}
		property.Description, property.Field = field.Tag.Get("jsonschema"), field.Index
		object.Properties[name], object.Order = property, append(object.Order, name)
	}
	return object
}

func decodedFieldSchema() *Schema {
	text, number := &Schema{Type: "string"}, &Schema{Type: "number"}
	return &Schema{Type: "object", Properties: map[string]*Schema{
		"value":   {AnyOf: []*Schema{number, {Type: "boolean"}, text, {Type: "array", Items: number}, {Type: "array", Items: text}}},
		"unit":    text,
		"missing": text,
	}}
}
