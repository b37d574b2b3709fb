package follow

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseCursor(f *testing.F) {
	f.Add(" abc.12.7.0\n")
	f.Add("abc.99999999999999999999.7.0")
	f.Fuzz(func(t *testing.T, text string) {
		if cursor, err := ParseCursor(text); err == nil {
			again, err := ParseCursor(cursor.String())
			require.NoError(t, err)
			require.Equal(t, cursor, again)
		}
	})
}
