package cleanjson

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func FuzzCleanStrings(f *testing.F) {
	f.Add("a\\\"\u202e\x7f\n")
	f.Fuzz(func(t *testing.T, text string) {
		var before, after []string
		document := Verbatim([]string{text, text})
		require.NoError(t, json.Unmarshal(document, &before))
		require.NoError(t, json.Unmarshal(cleanStrings(document), &after))
		require.Equal(t, []string{ble.CleanText(before[0]), ble.CleanText(before[1])}, after)
	})
}
