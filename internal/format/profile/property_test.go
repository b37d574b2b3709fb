package profile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/profiletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

func randomRequest(r *rand.Rand, d *Device) (Request, Limits) {
	limits := Limits{
		MaxPercent: []float64{0, 20, 100, float64(r.IntN(101)), 100 * r.Float64(), math.Nextafter(20, 0)}[r.IntN(6)],
	}
	percent := func() float64 {
		within := limits.MaxPercent * r.Float64()
		return []float64{0, within, within, within, within / 100, limits.MaxPercent, limits.MaxPercent, math.Nextafter(limits.MaxPercent, 200), 100 * r.Float64()}[r.IntN(9)]
	}
	req := Request{BuiltInMode: r.IntN(6) == 0}
	for _, o := range d.Outputs {
		if r.IntN(2) == 0 {
			limits.Unlocks = append(limits.Unlocks, o.Lock)
		}
		if r.IntN(2) == 0 {
			req.Previous = append(req.Previous, o.Name)
		}
		if r.IntN(3) == 0 {
			req.Output, req.Mode = o.Name, r.IntN(o.Modes+1)
		}
	}
	for range r.IntN(4) {
		point := Point{Primary: percent()}
		if r.IntN(3) == 0 {
			point.Secondary = new(percent())
		}
		req.Points = append(req.Points, point)
	}
	return req, limits
}

func TestNoCompiledFrameExceedsTheCap(t *testing.T) {
	set := shippedSet(t)
	for _, p := range set.All() {
		for n, e := range p.Examples() {
			d := identified(t, set, e)
			if len(d.Outputs) > 0 && p.Guarded() {
				t.Run(
					fmt.Sprint(p.ID, "/", n),
					func(t *testing.T) { checkRandomRequests(t, d, e, rand.New(rand.NewPCG(462, uint64(n)))) },
				)
			}
		}
	}
}

func checkRandomRequests(t *testing.T, d *Device, e example.Device, r *rand.Rand) {
	within := func(frames []program.Frame, limits Limits) (moved bool) {
		for _, frame := range frames {
			demands := profiletest.Demands(
				d.Profile.ID, e.Name, productNumber(d.ProductID), frame.Characteristic, frame.Bytes(0))
			require.NotEmpty(t, demands, "no meter knows the frame %x", frame.Value)
			for _, asked := range demands {
				locked := asked.Lock != "" && !slices.Contains(limits.Unlocks, asked.Lock)
				if asked.Percent > limits.MaxPercent || locked && asked.Percent > 0 {
					t.Fatalf("%x asks for %+v under %+v", frame.Value, asked, limits)
				}
				moved = moved || asked.Percent > 0
			}
		}
		return moved
	}
	running := 0
	for range 2000 {
		req, limits := randomRequest(r, d)
		plan, err := d.Compile(req, limits)
		if err != nil {
			require.Contains(t, []ble.Reason{ble.GuardDenied, ble.ConfigError}, ble.AsError(err).Reason)
			continue
		}
		within(slices.Concat(plan.Program.Prelude, plan.Program.Stop), Limits{})
		moved := false
		for _, step := range plan.Program.Steps {
			moved = within(step.Frames, limits) || moved
		}
		require.Equal(t, !moved, plan.Off, "%+v", req)
		for _, applied := range plan.Applied {
			require.LessOrEqual(t, applied.PeakPercent, limits.MaxPercent)
		}
		if moved {
			running++
		}
	}
	require.Greater(t, running, 20) // few requests reach an output that is only on or off
}
