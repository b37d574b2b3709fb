package decode

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFieldsComeBackFromJSON(t *testing.T) {
	fields := Fields{
		{Name: "z", Value: 1.5, Unit: "%"},
		{Name: "list", Value: []float64{1, 2}},
		{Name: "words", Value: []string{"a", "b"}},
		{Name: "flag", Value: false},
		{Name: "absent", Missing: "not available"},
	}
	encoded, err := json.Marshal(Value{Format: "f", Fields: fields})
	require.NoError(t, err)
	var back Value
	require.NoError(t, json.Unmarshal(encoded, &back))
	require.Equal(t, fields, back.Fields)
}
