package schema

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

func TestARequestsRangesComeFromItsTagsAndNotItsNames(t *testing.T) {
	type embedded struct {
		Timeout float64 `json:"timeout,omitempty" minimum:"0.5" maximum:"600"`
	}
	type request struct {
		embedded
		Percent float64   `json:"low_percent"`
		Levels  []float64 `json:"levels" minimum:"0" maximum:"100"`
		Count   *int      `json:"count,omitempty" minimum:"1"`
		Repeat  bool      `json:"repeat,omitempty" jsonschema:"Start again."`
	}
	described := OfRequest(request{embedded: embedded{Timeout: 10}})
	require.JSONEq(t, `{"type": "object", "required": ["low_percent", "levels"], "properties": {
		"timeout": {"type": "number", "default": 10, "minimum": 0.5, "maximum": 600},
		"low_percent": {"type": "number"},
		"levels": {"type": "array", "items": {"type": "number", "minimum": 0, "maximum": 100}},
		"count": {"type": "integer", "minimum": 1},
		"repeat": {"type": "boolean", "default": false, "description": "Start again."}
	}}`, string(cleanjson.Verbatim(described)))
	require.Equal(t, []string{"timeout", "low_percent", "levels", "count", "repeat"}, described.Order)
}

func TestOnlyARequiredPointerMayBeNull(t *testing.T) {
	type result struct {
		MTU     *int           `json:"mtu" jsonschema:"Null if unknown."`
		Empty   *struct{}      `json:"empty,omitempty"`
		Names   []*string      `json:"names"`
		Counts  map[string]int `json:"counts,omitempty"`
		Details map[string]any `json:"details,omitempty"`
	}
	require.JSONEq(t, `{"type": "object", "required": ["mtu", "names"], "properties": {
		"mtu": {"anyOf": [{"type": "integer"}, {"type": "null"}], "description": "Null if unknown."},
		"empty": {"type": "object", "properties": {}},
		"names": {"type": "array", "items": {"type": "string"}},
		"counts": {"type": "object", "additionalProperties": {"type": "integer"}},
		"details": {"type": "object"}
	}}`, string(cleanjson.Verbatim(Of(reflect.TypeFor[result]()))))
}
