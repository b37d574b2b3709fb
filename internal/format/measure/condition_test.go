package measure

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

func TestAConditionHoldsForEachKindOfValue(t *testing.T) {
	for _, tc := range []struct {
		condition  string
		met, unmet any
	}{
		{`{"above": 0}`, 0.1, 0.0},
		{`{"below": 0}`, -0.1, nil},
		{`{"above": 900}`, []float64{800, 901}, []float64{800, 900}},
		{`{"equals": 21.50}`, 21.5, 21.51},
		{`{"equals": true}`, true, false},
		{`{"equals": "FALSE"}`, false, nil},
		{`{"equals": "Double press"}`, "double_press", "press"},
		{`{"equals": "1.4.2"}`, "1.4.2", "1.4_2"},
		{`{"equals": "reed_switch"}`, []string{"a", "reed_switch"}, []string{}},
	} {
		var c Condition
		require.NoError(t, json.Unmarshal([]byte(tc.condition), &c))
		require.True(t, c.Holds(decode.Field{Value: tc.met}), tc.condition)
		require.False(t, c.Holds(decode.Field{Value: tc.unmet}), tc.condition)
	}
	for _, value := range []any{0.0, false, "", []string{""}, nil} {
		require.False(t, Condition{}.Holds(decode.Field{Value: value}), "no condition never holds")
	}
}
