package decode

import (
	"encoding/json"
	"testing"
)

func TestValueAsJSON(t *testing.T) {
	for want, value := range map[string]*Value{
		`{"format":"f","fields":{}}`: {Format: "f"},
		`{"format":"f","fields":{"z":{"value":0},"b":{"value":false},"a":{"value":""},"c":{"value":[]}}}`: {
			Format: "f",
			Fields: Fields{{Name: "z", Value: 0.0}, {Name: "b", Value: false}, {Name: "a", Value: ""}, {Name: "c", Value: []string{}}},
		},
		`{"format":"temperature","fields":{"temperature":{"value":25.06,"unit":"°C"}}}`:                characteristic(0x2a6e, fromHex("ca09")),
		`{"format":"temperature","fields":{"temperature":{"unit":"°C","missing":"not available"}}}`:    characteristic(0x2a6e, fromHex("0080")),
		`{"format":"temperature","fields":{},"error":"too short: temperature needs 2 bytes, found 1"}`: characteristic(0x2a6e, fromHex("ca")),
	} {
		if got, err := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}
