package mcpserver

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkNew measures the part of start-up that makes the tools' schemas and gives them to the SDK.
func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		_, err := New(SoleAgent{}, []string{"diagnostics", "control"})
		require.NoError(b, err)
	}
}
