package report

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPercentilesAreCloseAndTheirMemoryIsBounded(t *testing.T) {
	h := &histogram{counts: map[float64]int{}, least: 0.1}
	for i := 1; i <= 100_000; i++ {
		h.add(float64(i) / 10)
	}
	want := Percentiles{Count: 100_000, Min: 0.1, P50: 5000, P90: 9000, P95: 9500, P99: 9900, Max: 10_000}
	require.Equal(t, want, h.percentiles())
	require.Less(t, len(h.counts), 3000)
}
