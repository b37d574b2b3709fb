package spelling

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var names = strings.Fields(`u32le u16be min max unpair read write lick vibrate2 high_percent primary_percent
	duration_seconds colour battery_level service_uuid less hex_value on`)

func TestASlipGetsItsWord(t *testing.T) {
	for typed, want := range map[string]string{
		"raed": "read", "reed": "read", "wirte": "write", "writ": "write", "mni": "min", "color": "colour",
		"batery_levl": "battery_level", "serviceUUID": "service_uuid", "Duration-Secnods": "duration_seconds",
		"U32LE": "u32le",
	} {
		require.Equal(t, `Did you mean "`+want+`"?`, Hint(typed, names), typed)
	}
}

func TestANameOfAnotherMeaningIsNeverOffered(t *testing.T) {
	for _, typed := range strings.Fields(`f32le s32le u32be u64le u16le pair repair lock vibrate3 vibrate low_percent
		secondary_percent max_percent duration_minutes mix text_value off no head battery_low _`) {
		_, ok := Nearest(typed, names)
		require.False(t, ok, typed)
		require.Contains(t, Hint(typed, names), "Use one of: u32le, ")
	}
	_, ok := Nearest("stepp", []string{"step", "steps"})
	require.False(t, ok, "a tie is no suggestion")
}

func FuzzNearest(f *testing.F) {
	f.Add("é_a", "e_é")
	f.Fuzz(func(t *testing.T, typed, choice string) {
		if nearest, ok := Nearest(typed, []string{choice}); ok {
			require.Equal(t, choice, nearest)
		}
	})
}
