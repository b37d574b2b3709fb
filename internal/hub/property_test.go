package hub_test

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/profiletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

var walkSeed = flag.Uint64("walk", 0, "another seed for the property test")

func TestNoRouteExceedsTheLimitsAndEveryRunEndsStopped(t *testing.T) {
	profiles, err := profile.Load("")
	require.NoError(t, err)
	for i, p := range profiles.All() {
		for j, example := range p.Examples() {
			if !p.Drives() {
				continue
			}
			for k, route := range []string{"local", "gateway"} {
				t.Run(fmt.Sprint(p.ID, "/", j, "/", route), func(t *testing.T) {
					t.Parallel()
					synctest.Test(t, func(t *testing.T) {
						w := newWalk(t, profiles, example,
							rand.New(rand.NewPCG(uint64(i)+1000**walkSeed, uint64(2*j+k))))
						w.setUp(route == "gateway")
						w.wander()
						w.judge()
					})
				})
			}
		}
	}
}

// terms is what the owner allowed from a moment on. The terms before it may still hold until binds.
type terms struct {
	from, binds time.Time
	allowed     bool
	latched     bool
	// broken says that something has failed which no output may run without.
	broken  bool
	cap     float64
	unlocks []string
}

// walk is one device under random use.
type walk struct {
	bench
	*rand.Rand
	example example.Device
	known   *profile.Device
	history []terms
	calls   sync.WaitGroup
	rig

	mu    sync.Mutex
	asked []asked
	stops []stopped
}

// asked is a request for output, and the strongest level in it.
type asked struct {
	at      time.Time
	percent float64
}

// stopped is a stop whose result said that the device is off.
type stopped struct{ asked, answered time.Time }

func newWalk(t *testing.T, profiles *profile.Set, e example.Device, random *rand.Rand) *walk {
	type object = map[string]any
	services := map[ble.UUID][]object{}
	for _, endpoint := range e.Endpoints {
		char := object{
			"uuid":       endpoint.Characteristic,
			"properties": []string{"read", "write", "write-without-response", "notify"},
		}
		if value := e.Values[endpoint]; value != nil {
			char["hex"] = hex.EncodeToString(value)
		}
		services[endpoint.Service] = append(services[endpoint.Service], char)
	}
	table, manufacturerData, serviceData := []object{}, object{}, object{}
	for uuid, characteristics := range services {
		table = append(table, object{"uuid": uuid, "characteristics": characteristics})
	}
	for company, data := range e.ManufacturerData {
		manufacturerData[fmt.Sprintf("%#04x", company)] = hex.EncodeToString(data)
	}
	for service, data := range e.ServiceData {
		serviceData[service.String()] = hex.EncodeToString(data)
	}
	simulation, err := json.Marshal(object{"devices": []object{{
		"id": motorID, "name": e.Name, "latency": "7ms", "services": table,
		"service_uuids":     append([]ble.UUID{}, e.ServiceUUIDs...),
		"manufacturer_data": manufacturerData,
		"service_data":      serviceData,
	}}})
	require.NoError(t, err)

	w := &walk{bench: newBench(t, string(simulation)), Rand: random, example: e, history: []terms{{}}}
	conn, err := w.device.Connect(t.Context(), motorID)
	require.NoError(t, err)
	discovered, err := conn.Discover(t.Context())
	require.NoError(t, err)
	adv := ble.Advertisement{
		Name: e.Name, ServiceUUIDs: e.ServiceUUIDs, ManufacturerData: e.ManufacturerData, ServiceData: e.ServiceData,
	}
	w.known, err = profiles.Identify(t.Context(), adv, discovered, conn.Read)
	require.NoError(t, err)
	require.NoError(t, conn.Close(t.Context()))
	return w
}

func pick[T any](w *walk, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *walk) now() terms { return w.history[len(w.history)-1] }

// change takes a millisecond on each side, since that is all that the peripheral's log tells apart.
func (w *walk) change(act func(*terms)) {
	time.Sleep(time.Millisecond)
	next := w.now()
	next.from = time.Now()
	act(&next)
	time.Sleep(w.noticeTakes())
	next.binds = time.Now()
	w.history = append(w.history, next)
	time.Sleep(time.Millisecond)
}

func (w *walk) regrant(next *terms) {
	next.allowed, next.cap, next.unlocks = true, pick(w, 20, 50, 100, 100*w.Float64()), nil
	for _, o := range w.known.Outputs {
		if o.Lock != "" && w.IntN(2) == 0 && !slices.Contains(next.unlocks, o.Lock) {
			next.unlocks = append(next.unlocks, o.Lock)
		}
	}
	grant := admin.GrantRequest{
		Device: w.id, Level: pick(w, "control", "write"), MaxPercent: &next.cap, Unlock: next.unlocks,
	}
	require.NoError(w.t, errorOf(w.shell.Grant(w.t.Context(), owner, grant)))
}

func (w *walk) wander() {
	// A weak match is driven only under a grant that was made after it was seen.
	require.NoError(w.t, errorOf(w.ConnectDevice(w.t.Context(), owner, control.ConnectDeviceRequest{
		Device: w.id, Timeout: 10,
	})))
	w.change(w.regrant)
	for range 90 {
		w.step()
		w.pause()
	}
	w.mendAll()
	if w.IntN(2) == 0 {
		w.change(w.replaceDatabase)
		for range 10 {
			w.calls.Go(w.randomCall())
			w.pause()
		}
	}
	w.calls.Wait()
	time.Sleep(time.Minute)
}

func (w *walk) pause() { time.Sleep(pick[time.Duration](w, 0, 5, 20, 150, 700) * time.Millisecond) }

func (w *walk) step() {
	ctx := w.t.Context()
	switch n := w.IntN(36); {
	case n < 3, n < 15 && !w.now().allowed:
		w.change(w.regrant)
	case n == 3:
		w.change(func(next *terms) {
			next.allowed = false
			require.NoError(w.t, errorOf(w.shell.Revoke(ctx, owner, admin.RevokeRequest{Device: w.id})))
		})
	case n < 15 && w.now().broken, n < 12 && w.queryTakes.Load() > 0:
		w.mendAll()
	case n == 4, n < 15 && w.now().latched:
		w.change(w.pressOrArm)
	case n == 5:
		w.radio.refuseWrites.Store(pick[int64](w, 1, 2, 15))
	case n == 6:
		w.radio.loseReplies.Store(1)
	case n == 7:
		w.radio.loseLinks()
	case n == 8 || n == 9:
		stop := pick(w, w.StopDevice, w.DisconnectDevice)
		w.calls.Go(func() { w.noteStop(time.Now())(stop(ctx, agent, hub.StopDeviceRequest{Device: w.id})) })
	case n == 10:
		characteristic := pick(w, w.example.Endpoints...).Characteristic.String()
		w.calls.Go(func() { _ = rawWrite(ctx, w.Hub, agent, w.id, characteristic) })
	case n == 11:
		w.change(pick(w, w.breakDisk, w.freezeGuardian))
	case n == 12:
		w.damageRecord()
	case n == 13:
		w.queryTakes.Store(int64(slowQuery))
	default:
		w.calls.Go(w.randomCall())
	}
}

func (w *walk) pressOrArm(next *terms) {
	ctx := w.t.Context()
	if next.latched {
		for _, shell := range w.shells {
			require.NoError(w.t, errorOf(shell.Arm(ctx, owner, admin.ArmRequest{})))
		}
		next.latched = false
		return
	}
	shell, note := pick(w, w.shells...), w.noteStop(time.Now())
	result, err := shell.Stop(ctx, owner, hub.NoParameters{})
	require.NoError(w.t, err)
	require.True(w.t, result.OwnerStopped)
	next.latched = true
	if shell == w.shell { // a gateway knows nothing of the requests that wait at its server
		note(result, err)
	}
}

func (w *walk) noteStop(asked time.Time) func(*stops.Result, error) {
	return func(result *stops.Result, err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if err == nil && result.OK {
			w.stops = append(w.stops, stopped{asked, time.Now()})
		}
	}
}

func (w *walk) randomCall() func() {
	call, strongest := w.randomRequest()
	return func() {
		w.mu.Lock()
		w.asked = append(w.asked, asked{time.Now(), strongest})
		w.mu.Unlock()
		if err := call(); err != nil && ble.AsError(err).Reason == ble.UnexpectedError {
			w.t.Error(err)
		}
	}
}

func (w *walk) randomRequest() (call func() error, strongest float64) {
	ctx, limit := w.t.Context(), w.now().cap
	percent := func() float64 {
		return pick(w, 0, limit, limit, limit, limit*w.Float64(), limit*w.Float64(), math.Nextafter(limit, 200),
			100*w.Float64())
	}
	driving := drivingFor(w.id, pick(w, 0.3, 1, 5))
	if len(w.known.Commands) > 0 && (len(w.known.Outputs) == 0 || w.IntN(5) == 0) {
		req := control.CommandRequest{Command: pick(w, w.known.Commands...).Name, Controlled: driving.Controlled}
		return func() error { return errorOf(w.RunCommand(ctx, agent, req)) }, 100
	}
	if len(w.known.Outputs) > 0 && w.IntN(2) == 0 {
		driving.Output = pick(w, w.known.Outputs...).Name
	}
	a, b, mode, secondary := percent(), percent(), 1+w.IntN(11), pick(w, nil, nil, new(percent()))
	calls := []func() error{
		func() error {
			return errorOf(w.SetStrength(ctx, agent, control.StrengthRequest{
				PrimaryPercent: &a, SecondaryPercent: secondary, Driving: driving,
			}))
		},
		func() error {
			return errorOf(w.PlaySequence(ctx, agent, control.SequenceRequest{
				PrimaryValuesPercent: []float64{a, b}, StepDurationSeconds: 0.1, Repeat: mode > 3, Driving: driving,
			}))
		},
		func() error {
			return errorOf(w.Pulse(ctx, agent, control.PulseRequest{
				LowPercent: min(a, b), HighPercent: max(a, b), IntervalMS: 100, Driving: driving,
			}))
		},
		func() error {
			return errorOf(w.PlayWave(ctx, agent, control.WaveRequest{
				ValuesPercent: []float64{a, b}, PeriodSeconds: 0.7, Driving: driving,
			}))
		},
		func() error {
			return errorOf(w.SetMode(ctx, agent, control.ModeRequest{
				Mode: mode, PrimaryPercent: secondary, Driving: driving,
			}))
		},
	}
	i := w.IntN(len(calls))
	if secondary == nil {
		return calls[i], []float64{a, max(a, b), max(a, b), max(a, b), 100}[i] // a mode alone runs at the lowest step
	}
	return calls[i], []float64{max(a, *secondary), max(a, b), max(a, b), max(a, b), *secondary}[i]
}

// judge reads nothing but the peripheral's log and the owner's history.
func (w *walk) judge() {
	spelled := func(frames []program.Frame) (values []string) {
		for _, frame := range frames {
			values = append(values, hex.EncodeToString(frame.Bytes(0)))
		}
		return values
	}
	startup, stop, product := spelled(w.known.Startup()), spelled(w.known.Stop()), -1
	if w.known.ProductID != nil {
		product = *w.known.ProductID
	}
	// off lists the times at which the device had had the whole stop since it last moved.
	var sinceMoving []string
	never := time.Now().Add(time.Hour)
	off := []stopped{{answered: never}}
	moved, metered := 0, w.known.Profile.Guarded() && len(w.known.Outputs) > 0
	for _, write := range w.device.Writes() {
		at, err := time.Parse(time.RFC3339, write.Time)
		require.NoError(w.t, err)
		frame, err := hex.DecodeString(write.Hex)
		require.NoError(w.t, err)
		sinceMoving = append(sinceMoving, write.Hex)
		last := &off[len(off)-1]
		isMissing := func(frame string) bool { return !slices.Contains(sinceMoving, frame) }
		if !last.answered.Equal(never) && !slices.ContainsFunc(stop, isMissing) {
			off = append(off, stopped{at, never})
			last = &off[len(off)-1]
		}
		if slices.Contains(startup, write.Hex) || slices.Contains(stop, write.Hex) {
			continue
		}
		demands := []profiletest.Demand{{}}
		if metered {
			demands = profiletest.Demands(w.known.Profile.ID, w.example.Name, product, write.Characteristic, frame)
			require.NotEmpty(w.t, demands, "no meter knows the frame %s", write.Hex)
		}
		for _, demand := range demands {
			require.True(w.t, w.permits(at, demand), "%s at %s asks for %+v under %+v",
				write.Hex, write.Time, demand, w.history)
			if demand.Percent > 0 {
				require.True(w.t, w.wasAsked(at, demand), "%s at %s asks for %+v after %+v and %+v",
					write.Hex, write.Time, demand, w.asked, w.stops)
				sinceMoving, moved = nil, moved+1
				if last.answered.Equal(never) {
					last.answered = at
				}
			}
		}
	}
	if metered {
		require.Positive(w.t, moved)
		require.Subset(w.t, sinceMoving, stop)
		for _, claim := range w.stops {
			wasSo := func(then stopped) bool {
				return !then.asked.After(claim.answered) && !then.answered.Before(claim.asked)
			}
			require.True(w.t, slices.ContainsFunc(off, wasSo),
				"the stop %+v was said to be done, and the device was off only at %+v", claim, off)
		}
	}
	for _, shell := range w.shells {
		status, err := shell.Status(w.t.Context(), owner, hub.NoParameters{})
		require.NoError(w.t, err)
		for _, running := range status.Running {
			require.NotEmpty(w.t, running.Problem, "%+v is still on record", running)
		}
	}
}

// wasAsked looks for a request that was at least this strong, and that no stop had ended by then.
func (w *walk) wasAsked(at time.Time, demand profiletest.Demand) bool {
	const rounding = 1e-9
	return slices.ContainsFunc(w.asked, func(request asked) bool {
		ended := func(stop stopped) bool { return stop.asked.After(request.at) && stop.answered.Before(at) }
		return !request.at.After(at) && demand.Percent <= request.percent+rounding &&
			!slices.ContainsFunc(w.stops, ended)
	})
}

// permits lets a frame that was sent while a change was being made fall on either side of it.
func (w *walk) permits(at time.Time, demand profiletest.Demand) bool {
	for _, each := range slices.Backward(w.history) {
		if each.from.After(at) {
			continue
		}
		unlocked := demand.Lock == "" || demand.Percent == 0 || slices.Contains(each.unlocks, demand.Lock)
		working := !each.broken || demand.Percent == 0
		permitted := each.allowed && !each.latched && working && demand.Percent <= each.cap && unlocked
		if permitted || each.binds.Before(at) {
			return permitted
		}
	}
	return false
}
