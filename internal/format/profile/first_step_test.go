package profile

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func wave(percents ...float64) Request {
	return Request{Points: lists.Map(percents, func(percent float64) Point { return Point{Primary: percent} })}
}

func TestARequestBelowTheFirstStepIsRefused(t *testing.T) {
	d := shippedDevice(t, st462a)
	inMode := Request{BuiltInMode: true, Mode: 2, Points: []Point{{Primary: 5}}}
	for _, req := range []Request{wave(5), wave(3, 12), wave(0, 19.9), wave(math.SmallestNonzeroFloat64), both(20, 5), inMode} {
		_, err := d.Compile(req, defaultCap)
		failure := refusal(t, err, ble.GuardDenied, "which is 20%")
		require.Equal(t, 20.0, failure.Details["first_step_percent"])
		require.NotContains(t, failure.Details, "max_percent", "a higher cap would not help")
	}
	require.Equal(t, "55030000020100", sent(compiled(t, d, Request{BuiltInMode: true, Mode: 2}, defaultCap)))
}

func TestTheFigureNamedForTheFirstStepWorks(t *testing.T) {
	for steps := 1; steps <= maxSteps; steps++ {
		o, exact := &outputSpec{Name: "spin", Class: Body, Steps: steps}, percentOf(1, steps)
		for _, limits := range []Limits{noCap, {MaxPercent: exact}} {
			_, err := limits.levelsOf(&track{output: o, percents: []float64{exact * 0.999}})
			named := refusal(t, err, ble.GuardDenied, "below").Details["first_step_percent"].(float64)
			require.ErrorContains(t, err, fmt.Sprintf("which is %v%%", named))
			levels, err := limits.levelsOf(&track{output: o, percents: []float64{named}})
			require.NoError(t, err)
			require.Equal(t, []int{1}, levels, steps)
		}
	}
	for _, percent := range []float64{33, 33.3} {
		d := shippedDevice(t, st462a)
		_, err := d.Compile(steady("suck_steps", percent), d.unlimited())
		refusal(t, err, ble.GuardDenied, "which is 33.4%")
	}
}

func TestLowPointsOfAPatternGetTheFirstStepAndAFlatResultIsReported(t *testing.T) {
	d := shippedDevice(t, st462a)
	plan := compiled(t, d, wave(3, 20, 39), noCap)
	for _, step := range plan.Program.Steps {
		require.Equal(t, "55030000010100", hexOf(step.Frames))
	}
	require.True(t, plan.Flat)

	secondVaries := Request{Points: []Point{{Primary: 20, Secondary: new(20.0)}, {Primary: 30, Secondary: new(40.0)}}}
	for _, req := range []Request{wave(20), wave(20, 20), wave(0, 0), wave(0, 20), wave(3, 40), secondVaries} {
		require.False(t, compiled(t, d, req, noCap).Flat, "%+v", req)
	}
}

func TestAProfileWhoseTestAsksForLessThanAStepStillLoads(t *testing.T) {
	d := deviceFrom(t, strings.Replace(motor, "percent: 50, sends: A0 05", "percent: 1, sends: A0 01", 1))
	_, err := d.Compile(wave(1), noCap)
	refusal(t, err, ble.GuardDenied, "which is 10%")
}

func TestAPlanGivesItsStrongestLevel(t *testing.T) {
	d := shippedDevice(t, st462a)
	require.Equal(t, 60.0, compiled(t, d, both(20, 70), noCap).Percent)
	require.Equal(t, 20.0, compiled(t, d, Request{BuiltInMode: true}, noCap).Percent)
	require.Zero(t, compiled(t, shippedDevice(t, "triones"), wave(100), noCap).Percent)
	require.Zero(t, compiled(t, xhtkj(t, 10), Request{BuiltInMode: true}, xhtkj(t, 10).unlimited()).Percent)
}
