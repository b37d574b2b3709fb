package profile_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/profiletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func TestNoCompiledFrameExceedsTheCap(t *testing.T) {
	for _, subject := range profiletest.Shipped(t) {
		if len(subject.Device.Outputs) == 0 {
			continue
		}
		t.Run(subject.Name, func(t *testing.T) {
			t.Parallel()
			c := newChecker(t, subject)
			for _, o := range subject.Drivable() {
				c.checkAlone(o)
			}
			c.checkAllTogether()
			random, ran := subject.Random(0), 0
			for range 200 {
				if c.check(randomRequest(random, subject.Device)) {
					ran++
				}
			}
			require.Positive(t, ran)
		})
	}
}

func randomRequest(r *rand.Rand, d *profile.Device) (drive.Request, drive.Limits) {
	limit := []float64{0, 20, 100, 100, float64(r.IntN(101)), 100 * r.Float64(), math.Nextafter(20, 0)}[r.IntN(7)]
	percent := func() float64 {
		within, above := limit*r.Float64(), math.Nextafter(limit, 200)
		return []float64{0, within, within, within / 100, limit, limit, limit, above, 100 * r.Float64()}[r.IntN(9)]
	}
	limits, req := drive.Limits{MaxPercent: limit}, drive.Request{}
	byName := r.IntN(2) == 0
	if byName {
		req.Levels = map[string]float64{}
	}
	for _, o := range d.Outputs {
		if r.IntN(2) == 0 {
			limits.Unlocks = append(limits.Unlocks, o.Lock)
		}
		if r.IntN(2) == 0 {
			req.Previous = append(req.Previous, o.Name)
		}
		if r.IntN(2) == 0 {
			continue
		}
		req.Mode = r.IntN(o.Modes + 1)
		req.Reverse = o.Reversible && r.IntN(2) == 0
		if byName {
			req.Levels[o.Name] = percent()
		} else {
			req.Output = o.Name
		}
	}
	if len(req.Levels) > 0 {
		return req, limits
	}
	req.BuiltInMode = r.IntN(6) == 0
	for range r.IntN(4) {
		point := drive.Point{Primary: percent()}
		if r.IntN(4) == 0 {
			point.Secondary = new(percent())
		}
		req.Points = append(req.Points, point)
	}
	return req, limits
}

// checker judges one device's programs by their bytes.
type checker struct {
	t *testing.T
	profiletest.Subject
	decoder *profiletest.Decoder
	// off has the frames that turn off each output.
	off map[string][]profiletest.FrameID
}

func newChecker(t *testing.T, s profiletest.Subject) checker {
	c := checker{t, s, profiletest.NewDecoder(t, s), map[string][]profiletest.FrameID{}}
	for _, o := range s.Device.Outputs {
		c.off[o.Name] = c.framesOf(profiletest.Alone(o, 0, false))
	}
	return c
}

func (c checker) framesOf(req drive.Request) []profiletest.FrameID {
	plan, err := c.Device.Compile(req, c.Unlimited())
	require.NoError(c.t, err)
	return lists.Map(plan.Program.Steps[0].Frames, profiletest.IDOf)
}

// checkAlone checks that the bytes tell an output's states apart. The decoder could not otherwise see it run.
func (c checker) checkAlone(o drive.Output) {
	top := max(o.Steps, 1)
	for _, reverse := range profiletest.Directions(o) {
		lastSentAt := map[string]int{}
		for step := range top + 1 {
			frames := fmt.Sprint(c.framesOf(profiletest.Alone(o, step, reverse)))
			if earlier, isRepeat := lastSentAt[frames]; isRepeat && earlier != step-1 {
				const problem = "steps %d and %d of %s both send %s, and those between do not"
				c.t.Fatalf(problem, earlier, step, o.Name, frames)
			}
			lastSentAt[frames] = step
		}
		strongest := profiletest.Alone(o, top, reverse)
		require.True(c.t, c.check(strongest, c.Unlimited()), "%s does not run", o.Name)
		if o.Lock != "" {
			require.False(c.t, c.check(strongest, drive.Limits{MaxPercent: 100}), "%s runs while locked", o.Name)
		}
	}
	if o.Reversible {
		require.NotEqual(c.t, c.framesOf(profiletest.Alone(o, top, false)), c.framesOf(profiletest.Alone(o, top, true)))
	}
}

// checkAllTogether runs every output that has a level at once, unless the device has no time for all their frames.
func (c checker) checkAllTogether() {
	req := drive.Request{Levels: map[string]float64{}}
	for _, o := range c.Drivable() {
		if o.Steps > 0 {
			req.Levels[o.Name] = 100
			req.Reverse = req.Reverse || o.Reversible
		}
	}
	if len(req.Levels) > 0 && !c.check(req, c.Unlimited()) {
		_, err := c.Device.Compile(req, c.Unlimited())
		require.Regexp(c.t, "leave no time|cannot run together", err)
	}
}

// check compiles a request, and judges every frame of the program. It reports whether any output ran.
func (c checker) check(req drive.Request, limits drive.Limits) bool {
	plan, err := c.Device.Compile(req, limits)
	if err != nil {
		require.Contains(c.t, []ble.Reason{ble.GuardDenied, ble.ConfigError}, ble.AsError(err).Reason)
		return false
	}
	c.decoder.Expect(req)
	p := plan.Program
	if ran := c.decode(slices.Concat(c.Device.StartUpFrames(), p.Prelude, p.Stop), drive.Limits{}); len(ran) > 0 {
		c.t.Fatalf("the start-up, prelude or stop of %+v runs %v", req, ran)
	}
	ran := map[string]float64{}
	for i, step := range p.Steps {
		for name, percent := range c.decode(step.Frames, limits) {
			if percent > mostAllowed(req, plan, name, i) {
				c.t.Fatalf("point %d of %+v runs %s at %v%%", i, req, name, percent)
			}
			ran[name] = percent
		}
	}
	if plan.Off && len(ran) > 0 {
		c.t.Fatalf("%+v is said to be off, and so gets no timer, but it runs %v", req, ran)
	}
	stop := lists.Map(p.Stop, profiletest.IDOf)
	for name := range ran {
		if !containsAll(stop, c.off[name]) {
			c.t.Fatalf("the stop of %+v is %v, which does not turn %s off", req, stop, name)
		}
	}
	c.checkPreviousGoOff(req, plan)
	return len(ran) > 0
}

// checkPreviousGoOff checks that each output that was left on gets its off frames, unless it shares the frames of an
// output that the request sets.
func (c checker) checkPreviousGoOff(req drive.Request, plan drive.Plan) {
	prelude := lists.Map(plan.Program.Prelude, profiletest.IDOf)
	for _, name := range req.Previous {
		shares := func(a drive.Applied) bool { return slices.Equal(c.off[a.Output], c.off[name]) }
		if !slices.ContainsFunc(plan.Applied, shares) && !containsAll(prelude, c.off[name]) {
			c.t.Fatalf("%+v leaves %s on", req, name)
		}
	}
}

// decode returns the highest level of each output that frames turn on. It fails if one is beyond the limits.
func (c checker) decode(frames []program.Frame, limits drive.Limits) map[string]float64 {
	ran := map[string]float64{}
	for _, f := range frames {
		// A counter is not always at 0, and must not change what a frame means.
		value := f.Bytes(7)
		meaning := c.decoder.Decode(f.Characteristic, value)
		if meaning == nil {
			c.t.Fatalf("%x belongs to no state that was asked for", value)
		}
		for _, demand := range c.decoder.Demands(meaning, value) {
			isLocked := demand.Lock != "" && !slices.Contains(limits.Unlocks, demand.Lock)
			if isLocked || !(demand.Percent <= limits.MaxPercent) {
				c.t.Fatalf("%x asks for %+v under %+v", value, demand, limits)
			}
		}
		for name, percent := range meaning.Percents {
			ran[name] = max(ran[name], percent)
		}
	}
	return ran
}

// mostAllowed returns the highest percentage at which an output may run at one point of a request. The plan says which
// outputs are the primary and the secondary.
func mostAllowed(req drive.Request, plan drive.Plan, output string, point int) float64 {
	position := slices.IndexFunc(plan.Applied, func(a drive.Applied) bool { return a.Output == output })
	if len(req.Levels) > 0 || position < 0 {
		return req.Levels[output]
	}
	firstStep := 100 / float64(max(plan.Applied[position].Steps, 1))
	if len(req.Points) == 0 {
		return firstStep // a mode alone runs at the first step
	}
	asked := lists.Map(req.Points, func(p drive.Point) float64 {
		return []float64{p.Primary, *cmp.Or(p.Secondary, new(0.0))}[position]
	})
	if asked[point] > 0 && slices.Max(asked) >= firstStep {
		return max(asked[point], firstStep) // the low points of a pattern that reaches the first step get that step
	}
	return asked[point]
}

func containsAll(frames, wanted []profiletest.FrameID) bool {
	return !slices.ContainsFunc(wanted, func(id profiletest.FrameID) bool { return !slices.Contains(frames, id) })
}
