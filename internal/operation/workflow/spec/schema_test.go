package spec

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile/yamlschema"
)

func schemaText(t *testing.T) string {
	schema := yamlschema.For[Workflow](t, "Gattkeeper workflow", yamlschema.Scalars{
		reflect.TypeFor[Action]():       yamlschema.Enum(actionNames()),
		reflect.TypeFor[HexBytes]():     yamlschema.Like[ble.Hex](),
		reflect.TypeFor[Count]():        {Type: "integer", Minimum: new(0.0)},
		reflect.TypeFor[DeviceReason](): yamlschema.Enum(DeviceReasons),
		reflect.TypeFor[LineEnding]():   yamlschema.Enum(lineEndingNames()),
		reflect.TypeFor[ATTCode]():      {Types: []string{"integer", "string"}, Minimum: new(1.0), Maximum: new(255.0)},
		reflect.TypeFor[Seconds](): {
			Types:   []string{"number", "string"},
			Minimum: new(0.0),
			Pattern: `^[0-9.]+$|` + yamlschema.DurationPattern,
		},
	})
	for _, name := range []string{"Expect", "Until", "ByteChecks", "Bound", "ExpectedError", "FieldCheck", "FinalChecks", "CleanupChecks", "Payload"} {
		schema.Definitions[name].MinProperties = new(1)
	}
	payload := schema.Definitions["Payload"]
	for _, spelling := range []string{"hex", "text", "base64"} {
		payload.OneOf = append(payload.OneOf, &jsonschema.Schema{Required: []string{spelling}})
	}
	payload.DependencyStrings = map[string][]string{"line_ending": {"text"}}
	step := schema.Definitions["Step"]
	for _, name := range actionNames() {
		g := keysByAction[Action(name)]
		rules := &jsonschema.Schema{
			Required:      g.required,
			PropertyNames: yamlschema.Enum(slices.Concat(commonKeys, g.required, g.optional)),
		}
		rules.Properties = map[string]*jsonschema.Schema{"expect": {PropertyNames: yamlschema.Enum(g.expectable())}}
		step.AllOf = append(step.AllOf, &jsonschema.Schema{
			If: &jsonschema.Schema{
				Required:   []string{"action"},
				Properties: map[string]*jsonschema.Schema{"action": yamlschema.Enum([]string{name})},
			},
			Then: rules,
		})
	}
	return yamlschema.Text(t, schema)
}

func TestSchemaIsCurrent(t *testing.T) {
	testenv.Generated(t, "../../../../schemas/workflow.schema.json", schemaText(t))
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	with := func(step string) string { return "name: 1\ndevice: d\nsteps: {id: 1, " + step + "}" }
	const reading = "action: read, characteristic: 2901, "
	documents := map[string]bool{
		with(reading + "expect: {equals_hex: 0100, decoded: {a: 1, b: [x, y], c: {min: -0.5}, d: []}}"):           true,
		with("action: subscribe, characteristic: 2a37, duration: 500ms, expect: {notification_contains_hex: 64}"): true,
		with("action: reconnect, deadline: 2.5, continue_on_failure: yes"):                                        true,
		with(reading + "expect: {error: timeout}"):                                                                true,
		with(reading + "expect: {error: {att_error: 0x80}}"):                                                      true,
		with("action: repeat, times: 2, steps: {id: 2, action: sleep, duration: 1}"):                              true,

		with(reading + "expect: {error: guard_denied}"):                 false,
		with(reading + "expect: {duration_ms: {}}"):                     false,
		with("action: repeat, times: 2, steps: {id: 2, action: sleep}"): false,
		"name: a\ndevice: d":                                       false,
		with("action: raed"):                                       false,
		with("action: read"):                                       false,
		with(reading + "duration: 1"):                              false,
		with(reading + "expect: {}"):                               false,
		with(reading + "expect: {equal_hex: 01}"):                  false,
		with(reading + "expect: {equals_hex: }"):                   false,
		with(reading + "expect: {equals_hex: xyz}"):                false,
		with(reading + "expect: {notification_count: 1}"):          false,
		with(reading + "expect: {decoded: {a: {least: 1}}}"):       false,
		with("action: reconnect, deadline: soon"):                  false,
		with("action: write, characteristic: a, value: {hex: 01}"): false,
	}
	examples, err := filepath.Glob("../../../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, path := range examples {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		documents[string(text)] = true
	}
	schema := schemaText(t)
	for text, valid := range documents {
		loaded, checked := yamlfile.Decode("f", []byte(text), &Workflow{}), yamlschema.Check(t, schema, text)
		require.Equal(t, valid, loaded == nil, "%s: %v", text, loaded)
		require.Equal(t, valid, checked == nil, "%s: %v", text, checked)
	}
}
