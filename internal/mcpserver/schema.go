package mcpserver

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gattkeeper/gattkeeper/internal/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// Schemas keep to the subset that every model vendor's API accepts: an object at the
// root, one type for each value, no references, and no boolean schemas.

// inputSchema takes each default from the request given.
func inputSchema[Request any](defaults Request) *jsonschema.Schema {
	schema := infer(reflect.TypeFor[Request](), nil)
	var values map[string]json.RawMessage
	must(json.Unmarshal(encode(defaults), &values))
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // some clients insist on the key
	}
	for name, parameter := range schema.Properties {
		if slices.Contains(schema.Required, name) {
			continue
		}
		parameter.Default = values[name]
		switch parameter.Type {
		case "number": // every one of them is seconds
			parameter.Minimum, parameter.Maximum = new(0.0), new(hub.MaxAgentSeconds)
		case "integer":
			parameter.Minimum, parameter.Default = new(0.0), orJSON(values[name], "0")
		case "boolean":
			parameter.Default = orJSON(values[name], "false")
		}
	}
	return schema
}

func orJSON(value json.RawMessage, zero string) json.RawMessage {
	if value == nil {
		return json.RawMessage(zero)
	}
	return value
}

func outputSchema[Result any]() *jsonschema.Schema {
	of := func(name string) *jsonschema.Schema { return &jsonschema.Schema{Type: name} }
	listOf := func(name string) *jsonschema.Schema { return &jsonschema.Schema{Type: "array", Items: of(name)} }
	field := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"value":   {AnyOf: []*jsonschema.Schema{of("number"), of("boolean"), of("string"), listOf("number"), listOf("string")}},
		"unit":    of("string"),
		"missing": of("string"),
	}}
	return infer(reflect.TypeFor[Result]().Elem(), map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[decode.Fields]():  {Type: "object", AdditionalProperties: field},
		reflect.TypeFor[map[string]any](): of("object"),
	})
}

func infer(t reflect.Type, overrides map[reflect.Type]*jsonschema.Schema) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: overrides})
	must(err)
	return narrow(schema, false)
}

// narrow rewrites the type lists that pointers and slices are given. Of those, only a
// pointer that is always present is ever null.
func narrow(s *jsonschema.Schema, alwaysPresent bool) *jsonschema.Schema {
	for name, property := range s.Properties {
		s.Properties[name] = narrow(property, slices.Contains(s.Required, name))
	}
	if s.Items != nil {
		s.Items = narrow(s.Items, false)
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Not != nil {
		s.AdditionalProperties = nil // it is `false`; decodeArguments does that checking
	} else if extra != nil {
		s.AdditionalProperties = narrow(extra, false)
	}
	if s.Types == nil {
		return s
	}
	s.Type, s.Types = s.Types[len(s.Types)-1], nil
	if alwaysPresent && s.Type != "array" {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
	}
	return s
}

// must is for errors that only a mistake in this program's own types can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
