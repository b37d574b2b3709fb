package drive

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestLevelsRoundDownWithoutFloatError(t *testing.T) {
	for steps := 1; steps <= maxSteps; steps++ {
		for percent := range 101 {
			if got := stepAt(float64(percent), steps); got != percent*steps/100 {
				t.Fatalf("%d%% of %d steps is %d", percent, steps, got)
			}
		}
	}
	for tenths := range 1001 {
		require.Equal(t, tenths, stepAt(float64(tenths)/10, 1000))
	}
	five := Output{Class: Body, Steps: 5}
	for limit, want := range map[float64]int{20: 1, math.Nextafter(20, 0): 0, 100: 5, 250: 5, -1: 0, math.NaN(): 0} {
		require.Equal(t, want, five.Reachable(limit), limit)
	}
	require.Equal(t, 5, Output{Class: Benign, Steps: 5}.Reachable(0))
}

func TestTheFigureNamedForTheFirstStepSelectsIt(t *testing.T) {
	for steps := 1; steps <= maxSteps; steps++ {
		o, exact := &outputSpec{Name: "spin", Class: Body, Steps: steps}, percentOf(1, steps)
		for _, limits := range []Limits{{MaxPercent: 100}, {MaxPercent: exact}} {
			_, err := limits.levelsOf(&track{output: o, percents: []float64{exact * 0.999}})
			named := ble.AsError(err).Details["first_step_percent"].(float64)
			require.ErrorContains(t, err, fmt.Sprintf("which is %v%%", named))
			levels, err := limits.levelsOf(&track{output: o, percents: []float64{named}})
			require.NoError(t, err)
			require.Equal(t, []int{1}, levels, steps)
		}
	}
}
