package sim

import (
	"os"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile/yamlschema"
)

func schemaText(t *testing.T) string {
	return yamlschema.Text(t, yamlschema.For[Spec](t, "Gattkeeper simulation", yamlschema.Scalars{
		reflect.TypeFor[property]():      yamlschema.Enum(ble.KnownProperties),
		reflect.TypeFor[pairingMethod](): yamlschema.Enum(pairingMethods),
		reflect.TypeFor[arrival]():       yamlschema.Enum(arrivals),
		reflect.TypeFor[writeNumber]():   {Type: "integer", Minimum: new(1.0)},
		reflect.TypeFor[frameHex](): {AnyOf: []*jsonschema.Schema{
			yamlschema.Like[ble.Hex](), {Type: "string", Pattern: "counter|sum|xor|crc"},
		}},
		reflect.TypeFor[backendAddress](): {Type: "string", Pattern: `^(127\.[0-9.]+|localhost|\[::1\]):[0-9]+$`},
		reflect.TypeFor[hangTime](): {AnyOf: []*jsonschema.Schema{
			{Type: "string", Pattern: yamlschema.DurationPattern}, yamlschema.Enum([]string{untilDisconnectWord}),
		}},
		reflect.TypeFor[mtu](): {AnyOf: []*jsonschema.Schema{
			{
				Type:    "integer",
				Minimum: new(float64(ble.MinMTU)),
				Maximum: new(float64(ble.MaxMTU)),
			},
			yamlschema.Enum([]string{"unknown"}),
		}},
	}))
}

func TestSchemaIsCurrent(t *testing.T) {
	testenv.Generated(t, "../../../schemas/simulation.schema.json", schemaText(t))
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	reference, err := os.ReadFile("../../ble/bletest/reference.yaml")
	require.NoError(t, err)
	schema := schemaText(t)
	for text, valid := range map[string]bool{
		string(demoFile):  true,
		string(reference): true,
		"devices: {id: 7, service_uuids: 1809, manufacturer_data: {0x0499: 0512}, connectable: no, mtu: unknown}":            true,
		"devices: [{id: a, services: {uuid: 1809, characteristics: {uuid: 2a19, properties: read, hex: 0100, latency: 0}}}]": true,
		"devices: [{id: a, pairing: {method: passkey, passkey: 012345}, latency: 1.5 s}]":                                    true,

		"devices: {id: a, write_faults: [{writes: 1, hang: until_disconnect}, {from: 2, hang: 1s, received: never}]}": true,
		"devices: {id: a, advertisement_changes: {after: 1s, rssi: -70}}":                                             true,

		"devices: {id: a, write_faults: {writes: 0, error: 1}}": false,
		"devices: {id: a, write_faults: {writes: 1, hang: 5}}":  false,

		"log: writes.jsonl":                             false,
		"devices: [{name: a}]":                          false,
		"devices: [{id: a, label: b}]":                  false,
		"devices: [{id: a, latency: 5}]":                false,
		"devices: [{id: a, mtu: 22}]":                   false,
		"devices: [{id: a, service_uuids: [zz]}]":       false,
		"devices: [{id: a, service_data: {180f: abc}}]": false,
		"devices: [{id: a, services: [{uuid: 180f, characteristics: [{uuid: 2a19, properties: [raed]}]}]}]": false,
	} {
		loaded, checked := yamlfile.Decode("f", []byte(text), &Spec{}), yamlschema.Check(t, schema, text)
		require.Equal(t, valid, loaded == nil, "%s: %v", text, loaded)
		require.Equal(t, valid, checked == nil, "%s: %v", text, checked)
	}
}
