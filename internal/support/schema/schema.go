// Package schema describes requests and results in JSON Schema, and decodes a request's arguments.
// The jsonschema library infers each schema from a Go type. This package narrows the result to what every MCP client
// accepts, and adds a request's defaults and ranges.
package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Schema is the part of JSON Schema that every model vendor's API accepts: one type for each value, no references,
// and no boolean schema but the one that forbids other properties. It is also a plain struct, where the library's type
// has a MarshalJSON method at every level. That matters because the MCP SDK encodes every tool's schemas at start-up,
// and an input schema again for each call of revision 2026-07-28.
type Schema struct {
	Type        string             `json:"type,omitempty"`
	Description string             `json:"description,omitempty"`
	Default     any                `json:"default,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	MaxLength   *float64           `json:"maxLength,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	// AdditionalProperties is a *Schema, or false.
	AdditionalProperties any       `json:"additionalProperties,omitempty"`
	Required             []string  `json:"required,omitempty"`
	AnyOf                []*Schema `json:"anyOf,omitempty"`

	// Order has the names of the properties, in the order of the struct's fields.
	Order []string `json:"-"`
}

// cache maps a type to a function that returns its schema. It shortens start-up, since many tools share a result type.
var cache sync.Map

// Of describes the JSON of a type. The schema is shared, so the caller must not modify it.
func Of(t reflect.Type) *Schema {
	once, _ := cache.LoadOrStore(t, sync.OnceValue(func() *Schema { return infer(t) }))
	return once.(func() *Schema)()
}

// infer panics if the type has no JSON form, which is a mistake in the program.
func infer(t reflect.Type) *Schema {
	inferred, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: specialTypes})
	if err != nil {
		panic(err)
	}
	return portable(inferred)
}

// OfRequest describes the type of a request, which must be a struct. An optional number or boolean gets its value in
// defaults as its default. A number, or each number in a list, gets its range from the field's minimum and maximum
// tags. The range only informs clients: the operation checks its own arguments.
func OfRequest(defaults any) *Schema {
	value := reflect.ValueOf(defaults)
	request := infer(value.Type())
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		parameter := request.Properties[name]
		if parameter == nil {
			continue
		}
		optional := !slices.Contains(request.Required, name)
		numberOrBoolean := slices.Contains([]string{"boolean", "integer", "number"}, parameter.Type)
		if optional && numberOrBoolean && field.Type.Kind() != reflect.Pointer {
			parameter.Default = value.FieldByIndex(field.Index).Interface()
		}
		if parameter.Items != nil {
			parameter = parameter.Items
		}
		parameter.Minimum = numberInTag(field, "minimum")
		parameter.Maximum = numberInTag(field, "maximum")
		parameter.MaxLength = numberInTag(field, "maxLength")
	}
	return request
}

// numberInTag returns nil if the field has no such tag.
func numberInTag(field reflect.StructField, key string) *float64 {
	text, found := field.Tag.Lookup(key)
	if !found {
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Errorf("the %s tag of the field %s: %w", key, field.Name, err))
	}
	return &number
}

// portable narrows an inferred schema to what Schema can say.
//
// The library lets every pointer and list be null, by giving it two types. In our JSON a list is never null, and a
// pointer is null only where it is a required property. That case is written with anyOf.
func portable(inferred *jsonschema.Schema) *Schema {
	if inferred == nil {
		return nil
	}
	s := &Schema{
		Type:        inferred.Type,
		Description: inferred.Description,
		Items:       portable(inferred.Items),
		Required:    inferred.Required,
		Order:       inferred.PropertyOrder,
	}
	for _, name := range inferred.Types {
		if name != "null" {
			s.Type = name
		}
	}
	for _, choice := range inferred.AnyOf {
		s.AnyOf = append(s.AnyOf, portable(choice))
	}
	// The library forbids other properties in a struct with the boolean schema false, which it holds as {"not": {}}.
	isStruct := inferred.AdditionalProperties != nil && inferred.AdditionalProperties.Not != nil
	if !isStruct && inferred.AdditionalProperties != nil {
		s.AdditionalProperties = portable(inferred.AdditionalProperties)
	}
	if isStruct || inferred.Properties != nil {
		s.Properties = make(map[string]*Schema, len(inferred.Properties))
	}
	for name, inferredProperty := range inferred.Properties {
		property := portable(inferredProperty)
		isPointer := slices.Contains(inferredProperty.Types, "null") && property.Type != "array"
		if isPointer && slices.Contains(s.Required, name) {
			property = orNull(property)
		}
		s.Properties[name] = property
	}
	return s
}

func orNull(s *Schema) *Schema {
	nullable := &Schema{Description: s.Description, AnyOf: []*Schema{s, {Type: "null"}}}
	s.Description = ""
	return nullable
}

// specialTypes has the types that the library would describe with the boolean schema true, or that encode themselves.
var specialTypes = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[any](): {AnyOf: []*jsonschema.Schema{
		{Type: "object"}, {Type: "array"}, {Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"},
	}},
	reflect.TypeFor[map[string]any](): {Type: "object"},
	reflect.TypeFor[ble.Hex]():        {Type: "string"},
	reflect.TypeFor[decode.Fields]():  {Type: "object", AdditionalProperties: decodedField},
}

// decodedField describes one entry of decode.Fields.
var decodedField = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
	"value": {AnyOf: []*jsonschema.Schema{
		{Type: "number"},
		{Type: "boolean"},
		{Type: "string"},
		{Type: "array", Items: &jsonschema.Schema{Type: "number"}},
		{Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	}},
	"unit":    {Type: "string"},
	"missing": {Type: "string"},
}}
