package expression

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{"n", "floor(255 * n / 7)", "[10, 20, 40][n]", "n in [1, 2] ? 7 : 9", "1 % n", "len(1..9)"} {
		f.Add(seed, 2)
	}
	f.Fuzz(func(t *testing.T, text string, n int) {
		var e Expr
		err := e.UnmarshalText([]byte(text))
		if err == nil {
			_, err = e.Eval(Variables{"n": n})
		}
		if err != nil {
			require.Equal(t, ble.ConfigError, ble.AsError(err).Reason, err)
		}
	})
}
