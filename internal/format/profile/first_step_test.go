package profile

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func wave(percents ...float64) drive.Request {
	return drive.Request{
		Points: lists.Map(percents, func(percent float64) drive.Point { return drive.Point{Primary: percent} }),
	}
}

func TestARequestBelowTheFirstStepIsRefused(t *testing.T) {
	d := shippedDevice(t, st462a)
	inMode := drive.Request{BuiltInMode: true, Mode: 2, Points: []drive.Point{{Primary: 5}}}
	for _, req := range []drive.Request{wave(5), wave(3, 12), wave(0, 19.9), wave(math.SmallestNonzeroFloat64), both(20, 5), inMode} {
		_, err := d.Compile(req, defaultCap)
		failure := refusal(t, err, ble.GuardDenied, "which is 20%")
		require.Equal(t, 20.0, failure.Details["first_step_percent"])
		require.NotContains(t, failure.Details, "max_percent", "a higher cap would not help")
	}
	require.Equal(t, "55030000020100", sent(compiled(t, d, drive.Request{BuiltInMode: true, Mode: 2}, defaultCap)))
}

func TestTheFigureNamedForTheFirstStepWorks(t *testing.T) {
	for _, percent := range []float64{33, 33.3} {
		d := shippedDevice(t, st462a)
		_, err := d.Compile(steady("suck_steps", percent), d.Unlimited())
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

	secondVaries := drive.Request{
		Points: []drive.Point{{Primary: 20, Secondary: new(20.0)}, {Primary: 30, Secondary: new(40.0)}},
	}
	for _, req := range []drive.Request{wave(20), wave(20, 20), wave(0, 0), wave(0, 20), wave(3, 40), secondVaries} {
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
	require.Equal(t, 20.0, compiled(t, d, drive.Request{BuiltInMode: true}, noCap).Percent)
	require.Zero(t, compiled(t, shippedDevice(t, "triones"), wave(100), noCap).Percent)
	require.Zero(t, compiled(t, xhtkj(t, 10), drive.Request{BuiltInMode: true}, xhtkj(t, 10).Unlimited()).Percent)
}
