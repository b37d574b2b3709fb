package profile

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
)

const st462a = "svakom-st462a"

func TestARequestAboveTheCapIsRefused(t *testing.T) {
	d := shippedDevice(t, st462a)
	late := drive.Request{Points: []drive.Point{{Primary: 5}, {Primary: 21}, {Primary: 0}}}
	for _, req := range []drive.Request{steady("", 20.001), steady("suck", 100), both(20, 21), late} {
		_, err := d.Compile(req, defaultCap)
		failure := refusal(t, err, ble.GuardDenied, "above the cap of 20%")
		require.Equal(t, 20.0, failure.Details["max_percent"])
		require.NotContains(t, failure.Details, "lock")
	}
	for _, limit := range []float64{0, -5, math.NaN()} {
		_, err := d.Compile(steady("", 1), drive.Limits{MaxPercent: limit})
		refusal(t, err, ble.GuardDenied, "cap of 0%")
	}
}

func TestTheFirstStepNeedsACapThatAllowsIt(t *testing.T) {
	d := shippedDevice(t, st462a)
	plan := compiled(t, d, steady("", 20), defaultCap)
	require.Equal(t, "55030000010100", sent(plan))
	require.Equal(
		t,
		[]drive.Applied{{Output: "vibrate", Class: drive.Body, Mode: 1, PeakPercent: 20, PeakLevel: 1, Steps: 5}},
		plan.Applied,
	)

	for _, req := range []drive.Request{steady("", 3), steady("", 19), {BuiltInMode: true, Mode: 2}} {
		_, err := d.Compile(req, drive.Limits{MaxPercent: 19})
		require.Equal(t, 19.0, refusal(t, err, ble.GuardDenied, "needs a cap of 20%").Details["max_percent"])
	}
	unlocked := drive.Limits{MaxPercent: 20, Unlocks: []string{"suck_steps"}}
	_, err := d.Compile(steady("suck_steps", 10), unlocked)
	unlocked.MaxPercent = refusal(t, err, ble.GuardDenied, "needs a cap of 33.4%").Details["needed_percent"].(float64)
	require.Equal(t, "55090000010000", sent(compiled(t, d, steady("suck_steps", 33.4), unlocked)))
}

func TestZeroNeedsNoCapAndNoUnlock(t *testing.T) {
	plan := compiled(t, shippedDevice(t, st462a), steady("suck_steps", 0), drive.Limits{})
	require.Equal(t, "55090000000000", sent(plan))
	require.True(t, plan.Off)
	require.Zero(t, plan.Program.Keepalive)

	require.Equal(
		t,
		"031200"+zeros(17)+" 0312f007"+zeros(16),
		sent(compiled(t, xhtkj(t, 10), steady("modes", 0), drive.Limits{})),
	)
	require.False(t, compiled(t, xhtkj(t, 1), both(10, 0), defaultCap).Off)
}

func zeros(n int) string { return strings.Repeat("00", n) }

func TestAHazardNeedsItsOwnUnlockAndStillObeysTheCap(t *testing.T) {
	for _, c := range []struct {
		product int
		req     drive.Request
		lock    string
	}{{1, both(10, 10), "heat"}, {1, steady("heat", 10), "heat"}, {94, both(0, 10), "impact"}, {10, drive.Request{BuiltInMode: true, Mode: 3}, "modes"}} {
		d := xhtkj(t, c.product)
		_, err := d.Compile(c.req, drive.Limits{MaxPercent: 100, Unlocks: []string{"raw", "firmware"}})
		require.Equal(t, c.lock, refusal(t, err, ble.GuardDenied, "locked").Details["lock"])
		require.Equal(
			t,
			drive.Hazard,
			compiled(t, d, c.req, drive.Limits{MaxPercent: 20, Unlocks: []string{c.lock}}).Class,
		)
		_, err = d.Compile(c.req, drive.Limits{Unlocks: []string{c.lock}})
		refusal(t, err, ble.GuardDenied, "cap of 0%")
	}
}

func TestAnUndrivableOutputIsRefusedWhateverIsUnlocked(t *testing.T) {
	for _, product := range []int{87, 0x3001, 4} {
		d := xhtkj(t, product)
		require.True(t, d.Outputs[1].Undrivable)
		for _, req := range []drive.Request{both(10, 1), steady(d.Outputs[1].Name, 1)} {
			_, err := d.Compile(req, d.Unlimited())
			require.NotContains(t, refusal(t, err, ble.GuardDenied, "cannot be driven").Details, "lock")
		}
	}
}

func TestABenignOutputHasNoCap(t *testing.T) {
	plan := compiled(t, shippedDevice(t, "triones"), steady("", 100), drive.Limits{})
	require.Equal(t, "56000000ff0faa", sent(plan))
	require.Equal(t, drive.Benign, plan.Class)
}

func TestBadRequestsAreConfigErrors(t *testing.T) {
	for _, c := range []struct {
		device  *Device
		req     drive.Request
		message string
	}{
		{shippedDevice(t, st462a), steady("", -1), "not a level"},
		{shippedDevice(t, st462a), steady("", 100.5), "not a level"},
		{shippedDevice(t, st462a), steady("", math.NaN()), "not a level"},
		{shippedDevice(t, st462a), both(90, math.Inf(1)), "not a level"},
		{shippedDevice(t, st462a), steady("vibrat", 1), "no output"},
		{shippedDevice(t, st462a), drive.Request{}, "no level is given"},
		{shippedDevice(t, st462a), drive.Request{Points: []drive.Point{{Hold: -1}}}, "cannot last"},
		{shippedDevice(t, st462a), drive.Request{BuiltInMode: true, Mode: 11}, "no mode 11"},
		{shippedDevice(t, st462a), drive.Request{BuiltInMode: true, Mode: -1}, "no mode -1"},
		{shippedDevice(t, st462a), drive.Request{Output: "suck", Mode: 1, Points: []drive.Point{{}}}, "no modes"},
		{shippedDevice(t, "mizzzee"), drive.Request{BuiltInMode: true, Mode: 1}, "no modes"},
		{shippedDevice(t, "mizzzee"), both(1, 1), "no second output"},
		{shippedDevice(t, "switchbot-bot"), steady("", 1), "no outputs"},
		{xhtkj(t, 10), both(1, 1), "no second output"},
		{xhtkj(t, 10), drive.Request{BuiltInMode: true, Mode: 0xf3}, "no mode 243"},
		{xhtkj(t, 10), drive.Request{BuiltInMode: true, Mode: 1, Points: []drive.Point{{Primary: 5}}}, "no level"},
	} {
		_, err := c.device.Compile(c.req, defaultCap)
		require.NotContains(t, refusal(t, err, ble.ConfigError, c.message).Hint, "file")
	}
}

func TestBuiltInModes(t *testing.T) {
	d := shippedDevice(t, st462a)
	require.Equal(t, "55030000070100", sent(compiled(t, d, drive.Request{BuiltInMode: true, Mode: 7}, noCap)))
	require.Equal(
		t,
		"55140000070300",
		sent(
			compiled(
				t,
				d,
				drive.Request{Output: "Lick", BuiltInMode: true, Mode: 7, Points: []drive.Point{{Primary: 60}}},
				noCap,
			),
		),
	)

	plan := compiled(
		t,
		xhtkj(t, 10),
		drive.Request{BuiltInMode: true, Mode: 7},
		drive.Limits{MaxPercent: 20, Unlocks: []string{"modes"}},
	)
	require.Equal(t, "031207"+zeros(17), sent(plan))
	require.Equal(t, []drive.Applied{{Output: "modes", Class: drive.Hazard, Mode: 7}}, plan.Applied)
	require.False(t, plan.Off)
	require.Zero(t, plan.Program.Keepalive, "repeating the frame could restart the pattern")
}

func TestEachStepGivesTheWholeState(t *testing.T) {
	req := drive.Request{Output: "lick", Mode: 2, Loop: true, Points: []drive.Point{
		{
			Primary: 20,
			Hold:    time.Second,
		},
		{Secondary: new(40.0), Hold: 2 * time.Second},
		{Primary: 20, Hold: 3 * time.Second},
	}}
	plan := compiled(t, shippedDevice(t, st462a), req, noCap)
	require.True(t, plan.Program.Loop)
	require.Len(t, plan.Program.Steps, 3)
	for i, want := range []string{"55140000020100 55030000000000", "55140000000000 55030000010200", "55140000020100 55030000000000"} {
		require.Equal(t, want, hexOf(plan.Program.Steps[i].Frames))
		require.Equal(t, req.Points[i].Hold, plan.Program.Steps[i].Hold)
	}
	require.Equal(t, "55140000000000 55030000000000 55090000000000 550400000000aa", hexOf(plan.Program.Stop))
	require.Zero(t, plan.Program.Duration)
}

func TestThePreludeTurnsOffWhatIsNoLongerNamed(t *testing.T) {
	prelude := func(d *Device, previous ...string) string {
		req := steady("", 20)
		req.Previous = previous
		return hexOf(compiled(t, d, req, defaultCap).Program.Prelude)
	}
	d := shippedDevice(t, st462a)
	require.Empty(t, prelude(d, "vibrate"))
	require.Equal(t, "550400000000aa 55140000000000", prelude(d, "suck", "vibrate", "lick", "suck"))
	require.Equal(t, hexOf(d.Stop()), prelude(d, "unheard_of"))
	require.Empty(t, prelude(xhtkj(t, 1), "heat"), "the step's own frame turns it off")
	require.Equal(t, "031200"+zeros(17)+" 0312f007"+zeros(16), prelude(xhtkj(t, 1), "modes"))
}

func TestGapsComeOutOfTheKeepalive(t *testing.T) {
	d := shippedDevice(t, st462a)
	pace := func(req drive.Request) []time.Duration {
		p := compiled(t, d, req, defaultCap).Program
		return []time.Duration{p.Keepalive, p.Gap}
	}
	require.Equal(t, []time.Duration{1500 * time.Millisecond, 0}, pace(steady("", 20)))
	require.Equal(t, []time.Duration{time.Second, 500 * time.Millisecond}, pace(both(20, 20)))
	require.Equal(t, []time.Duration{0, 0}, pace(both(0, 0)), "frames that only turn things off are not spaced")
}

func BenchmarkCompile1200Points(b *testing.B) {
	d, req := xhtkj(b, 2153), drive.Request{}
	for i := range 1200 {
		req.Points = append(
			req.Points,
			drive.Point{Primary: float64(i) / 12, Secondary: new(100 - float64(i)/12), Hold: time.Second},
		)
	}
	for b.Loop() {
		compiled(b, d, req, noCap)
	}
}
