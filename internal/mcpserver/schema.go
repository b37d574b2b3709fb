package mcpserver

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// schema is the part of JSON Schema that every model vendor's API accepts: one type
// for each value, no references, and no boolean schemas. The SDK's inference goes
// beyond that, and encoding its schemas would take a third of our start-up.
type schema struct {
	Type                 string             `json:"type,omitempty"`
	Description          string             `json:"description,omitempty"`
	Default              any                `json:"default,omitempty"`
	Minimum              *float64           `json:"minimum,omitempty"`
	Maximum              *float64           `json:"maximum,omitempty"`
	Items                *schema            `json:"items,omitempty"`
	Properties           map[string]*schema `json:"properties,omitzero"`
	AdditionalProperties *schema            `json:"additionalProperties,omitempty"`
	Required             []string           `json:"required,omitempty"`
	AnyOf                []*schema          `json:"anyOf,omitempty"`

	// order is that of the struct's fields, and field the index of a property in its struct.
	order []string
	field []int
}

// inputSchema takes each default from the request given.
func inputSchema(defaults any) *schema {
	input := structSchema(reflect.TypeOf(defaults))
	for name, parameter := range input.Properties {
		if !slices.Contains([]string{"boolean", "integer", "number"}, parameter.Type) {
			continue
		}
		if value := reflect.ValueOf(defaults).FieldByIndex(parameter.field); value.Kind() != reflect.Pointer && !slices.Contains(input.Required, name) {
			parameter.Default = value.Interface()
		}
		if parameter.Type != "boolean" {
			parameter.Minimum = new(0.0)
		}
		if parameter.Type == "number" {
			parameter.Maximum = new(maximumOf(name))
		}
	}
	return input
}

func maximumOf(parameter string) float64 {
	switch {
	case strings.HasSuffix(parameter, "_percent"):
		return 100
	case parameter == "duration_seconds":
		return hub.LongestRunSeconds
	default: // seconds, or a replay's speed
		return hub.MaxAgentSeconds
	}
}

// schemaOf describes the JSON of one of the hub's types. Lists and maps are never
// null there, and a pointer is null only if it is not left out instead.
func schemaOf(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[decode.Fields]():
		return &schema{Type: "object", AdditionalProperties: decodedFieldSchema()}
	case t == reflect.TypeFor[map[string]any]():
		return &schema{Type: "object"}
	case kind == reflect.Interface:
		return &schema{AnyOf: []*schema{{Type: "object"}, {Type: "array"}, {Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case kind == reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case kind == reflect.Map:
		return &schema{Type: "object", AdditionalProperties: schemaOf(t.Elem())}
	case kind == reflect.Struct:
		return sharedStructSchema(t)
	default:
		return &schema{Type: scalarTypes[kind]}
	}
}

var scalarTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number", reflect.Int: "integer", reflect.Int64: "integer",
}

// structSchemas saves start-up time, since most results embed the same few types.
var structSchemas sync.Map

// sharedStructSchema returns a schema whose properties must not be modified.
func sharedStructSchema(t reflect.Type) *schema {
	cached, _ := structSchemas.Load(t)
	object, found := cached.(schema)
	if !found {
		object = *structSchema(t)
		structSchemas.Store(t, object)
	}
	return &object
}

func structSchema(t reflect.Type) *schema {
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		property := schemaOf(field.Type)
		if option != "omitempty" {
			object.Required = append(object.Required, name)
			if field.Type.Kind() == reflect.Pointer {
				property = &schema{AnyOf: []*schema{property, {Type: "null"}}}
			}
		}
		property.Description, property.field = field.Tag.Get("jsonschema"), field.Index
		object.Properties[name], object.order = property, append(object.order, name)
	}
	return object
}

func decodedFieldSchema() *schema {
	text, number := &schema{Type: "string"}, &schema{Type: "number"}
	return &schema{Type: "object", Properties: map[string]*schema{
		"value":   {AnyOf: []*schema{number, {Type: "boolean"}, text, {Type: "array", Items: number}, {Type: "array", Items: text}}},
		"unit":    text,
		"missing": text,
	}}
}
