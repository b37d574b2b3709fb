// Package yamlschema derives JSON Schemas for editors from the types that yamlfile loads. Tests use it to generate the
// files in schemas/, and to check YAML against them.
package yamlschema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// draft07 is the newest draft of JSON Schema that the YAML support of all common editors understands.
const draft07 = "http://json-schema.org/draft-07/schema#"

// Scalars gives a schema for each type that accepts fewer values than its Go kind suggests, such as an enumeration.
type Scalars map[reflect.Type]*jsonschema.Schema

// For returns the schema for files of type T. Each struct becomes a definition under its Go name, so no two may have
// the same name. Each field must have a description in a jsonschema tag.
func For[T any](t testing.TB, title string, scalars Scalars) *jsonschema.Schema {
	g := generator{t, scalars, map[string]*jsonschema.Schema{}, map[string]reflect.Type{}}
	root := g.object(reflect.TypeFor[T]())
	root.Schema, root.Title, root.Definitions = draft07, title, g.definitions
	return root
}

// Enum returns a schema that accepts only the given words.
func Enum(words []string) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	for _, word := range words {
		s.Enum = append(s.Enum, word)
	}
	return s
}

// DurationPattern matches what yamlfile.Duration reads.
const DurationPattern = `^([0-9.]+ ?(ns|us|µs|ms|s|m|h) ?)+$`

// commonScalars apply to every file. Hex and UUIDs must allow a number, because an editor takes unquoted digits for
// one.
var commonScalars = Scalars{
	reflect.TypeFor[time.Duration](): {
		AnyOf: []*jsonschema.Schema{{Type: "string", Pattern: DurationPattern}, {Enum: []any{0}}},
	},
	reflect.TypeFor[ble.Hex](): {
		Types:   []string{"string", "number"},
		Pattern: `^([\s,:_(){}\[\]-]|0[xX]|\\x|[0-9a-fA-F]{2})*$`,
	},
	reflect.TypeFor[ble.UUID](): {
		Types:   []string{"string", "number"},
		Pattern: `^(0[xX]|urn:uuid:)?\{?[0-9a-fA-F-]{4,36}\}?$`,
	},
}

// Like returns the schema of T, one of commonScalars, for use with another type that is written in the same way.
func Like[T any]() *jsonschema.Schema { return commonScalars[reflect.TypeFor[T]()] }

type generator struct {
	t           testing.TB
	scalars     Scalars
	definitions map[string]*jsonschema.Schema
	// defined has the Go type behind each of the definitions.
	defined map[string]reflect.Type
}

func (g generator) of(t reflect.Type) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case g.scalars[t] != nil:
		return g.scalars[t].CloneSchemas()
	case commonScalars[t] != nil:
		return commonScalars[t].CloneSchemas()
	case kind == reflect.Pointer:
		return g.of(t.Elem())
	case kind == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	case kind == reflect.Bool:
		return anyOf(
			&jsonschema.Schema{Type: "boolean"},
			&jsonschema.Schema{Type: "string", Pattern: "^([Yy]es|[Nn]o|[Oo]n|[Oo]ff)$"},
		)
	case kind == reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case kind == reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case kind == reflect.Slice:
		return anyOf(&jsonschema.Schema{Type: "array", Items: g.of(t.Elem())}, g.of(t.Elem()))
	case kind == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: g.of(t.Elem())}
	default:
		return g.reference(t)
	}
}

func anyOf(choices ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: choices}
}

func (g generator) reference(t reflect.Type) *jsonschema.Schema {
	if g.defined[t.Name()] == nil { // a type may contain itself
		g.defined[t.Name()] = t
		g.definitions[t.Name()] = g.object(t)
	}
	require.True(g.t, g.defined[t.Name()] == t, "%v and %v have the same name", g.defined[t.Name()], t)
	reference := &jsonschema.Schema{Ref: "#/definitions/" + t.Name()}
	for _, field := range yamlfile.Fields(t) {
		if field.Shorthand {
			return anyOf(reference, g.of(field.Type))
		}
	}
	return reference
}

func (g generator) object(t reflect.Type) *jsonschema.Schema {
	object := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, field := range yamlfile.Fields(t) {
		property := g.of(field.Type)
		if property.Ref != "" { // draft 7 ignores a description beside a reference
			property = &jsonschema.Schema{AllOf: []*jsonschema.Schema{property}}
		}
		property.Description = field.Tag.Get("jsonschema")
		require.NotEmpty(g.t, property.Description, "%s.%s has no description", t.Name(), field.Name)
		object.Properties[field.Key] = property
		object.PropertyOrder = append(object.PropertyOrder, field.Key)
		if field.Required {
			object.Required = append(object.Required, field.Key)
		}
	}
	return object
}

// Text returns a schema as it is written to its file.
func Text(t testing.TB, schema *jsonschema.Schema) string {
	text, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	return string(text) + "\n"
}

// Check validates a YAML document as an editor would, against the text of a schema.
func Check(t testing.TB, schemaText, document string) error {
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal([]byte(schemaText), &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	var value any
	require.NoError(t, yaml.Unmarshal([]byte(document), &value))
	return resolved.Validate(withTextKeys(value))
}

// withTextKeys converts the keys of every mapping to strings, as JSON requires.
func withTextKeys(value any) any {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Map:
		object := map[string]any{}
		for key, item := range v.Seq2() {
			object[fmt.Sprint(key.Interface())] = withTextKeys(item.Interface())
		}
		return object
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = withTextKeys(v.Index(i).Interface())
		}
		return list
	default:
		return value
	}
}
