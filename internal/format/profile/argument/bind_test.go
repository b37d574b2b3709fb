package argument

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzArguments(f *testing.F) {
	f.Add("rgb(1, 2,3)")
	f.Add("#f80")
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range Types {
			if values, ok := (&Spec{Type: Type(kind), Min: new(0.0), Max: new(255.0)}).parse(text); ok {
				if n, isInt := values[0].(int); isInt {
					require.True(t, n >= 0 && n <= 255, "%v", kind)
				}
			}
		}
	})
}
