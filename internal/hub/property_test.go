package hub_test

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/profiletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/startup"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

var walkSeed = flag.Uint64("walk", 0, "give every variant the property test's long walk, with this seed")

// zeros gives a start-up the random bytes that a profile's tests assume, so that its frames can be recognised.
type zeros struct{}

func (zeros) Read(data []byte) (int, error) {
	clear(data)
	return len(data), nil
}

func init() { startup.Randomness = zeros{} }

// Every variant gets a short tour. A long walk with faults takes ten times as long, and what it tests is the same for
// devices of one kind, so by default only the first of each kind gets one.
func TestNoRouteExceedsTheLimitsAndEveryRunEndsStopped(t *testing.T) {
	run := func(subject profiletest.Subject, name string, seed uint64, viaGateway bool, use func(*walk)) {
		t.Run(subject.Name+"/"+name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				w := newWalk(t, subject, subject.Random(seed))
				w.setUp(viaGateway)
				w.connect()
				use(w)
				w.judge()
			})
		})
	}
	walked := map[string]bool{}
	for _, subject := range profiletest.Shipped(t) {
		if subject.Repeats {
			continue
		}
		run(subject, "tour", *walkSeed, false, (*walk).tour)
		if kind := kindOf(t, subject); !walked[kind] || *walkSeed != 0 {
			walked[kind] = true
			run(subject, "local", 2**walkSeed, false, (*walk).wander)
			run(subject, "gateway", 2**walkSeed+1, true, (*walk).wander)
		}
	}
}

// kindOf describes the things about a device that change how its frames are timed, sent and stopped.
func kindOf(t *testing.T, s profiletest.Subject) string {
	d := s.Device
	if len(d.Outputs) == 0 || !d.Profile.Guarded() {
		return fmt.Sprint(d.Profile.Guarded(), len(d.Outputs) > 0)
	}
	plan, err := d.Compile(profiletest.Alone(s.Drivable()[0], 1, false), s.Unlimited())
	require.NoError(t, err)
	p := plan.Program
	isReversible := func(o drive.Output) bool { return o.Reversible }
	return fmt.Sprint(
		p.Keepalive > 0, p.Gap > 0,
		len(p.Stop) > 1, p.Stop[0].CounterAt != nil, p.Stop[0].Reply != nil,
		len(d.StartUpFrames()) > 0, d.HasHandshake(),
		len(s.Unlimited().Unlocks) > 0, slices.ContainsFunc(d.Outputs, isReversible),
	)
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
	profiletest.Subject
	decoder *profiletest.Decoder
	// mustRun lists the outputs that the device must be seen to run.
	mustRun []string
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

func newWalk(t *testing.T, subject profiletest.Subject, random *rand.Rand) *walk {
	type object = map[string]any
	e := subject.Example
	services := map[ble.UUID][]object{}
	for _, endpoint := range e.Endpoints {
		char := object{
			"uuid":       endpoint.Characteristic,
			"properties": []string{"read", "write", "write-without-response", "notify"},
		}
		if value := e.Values[endpoint]; value != nil {
			char["hex"] = hex.EncodeToString(value)
		}
		var onSubscribing []string
		var replies []object
		for _, n := range e.Notices {
			value := hex.EncodeToString(n.Value)
			if n.After == nil && n.From == endpoint {
				onSubscribing = append(onSubscribing, value)
			} else if n.After != nil && n.WrittenTo == endpoint {
				prefix, fragments := object{"hex": hex.EncodeToString(n.After)}, []string{value}
				if last := len(replies) - 1; last >= 0 && maps.Equal(replies[last]["when_prefix"].(object), prefix) {
					replies, fragments = replies[:last], append(replies[last]["hex"].([]string), value)
				}
				replies = append(
					replies,
					object{"when_prefix": prefix, "characteristic": n.From.Characteristic, "hex": fragments},
				)
			}
		}
		if onSubscribing != nil {
			char["notify"] = object{"hex": onSubscribing}
		}
		if replies != nil {
			char["replies"] = replies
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

	return &walk{
		bench:   newBench(t, string(simulation)),
		Rand:    random,
		Subject: subject,
		decoder: profiletest.NewDecoder(t, subject),
		history: []terms{{}},
	}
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
	unlocks := slices.DeleteFunc(w.Unlimited().Unlocks, func(string) bool { return w.IntN(2) == 0 })
	w.allow(next, pick(w, 20, 50, 100, 100*w.Float64()), unlocks)
}

func (w *walk) allow(next *terms, limit float64, unlocks []string) {
	next.allowed, next.cap, next.unlocks = true, limit, unlocks
	grant := admin.GrantRequest{Device: w.id, Level: pick(w, "control", "write"), MaxPercent: &limit, Unlock: unlocks}
	require.NoError(w.t, errorOf(w.shell.Grant(w.t.Context(), owner, grant)))
}

// connect comes first, since a weak match is driven only under a grant that was made after it was seen.
func (w *walk) connect() {
	request := control.ConnectDeviceRequest{Device: w.id, Timeout: 10}
	require.NoError(w.t, errorOf(w.ConnectDevice(w.t.Context(), owner, request)))
}

// tour tries every output and command, with no faults: first under a cap with the hazards locked, and then with no
// limits. It leaves the last run to the timer.
func (w *walk) tour() {
	for _, limits := range []drive.Limits{{MaxPercent: 20 + 70*w.Float64()}, w.Unlimited()} {
		w.change(func(next *terms) { w.allow(next, limits.MaxPercent, limits.Unlocks) })
		for _, c := range w.Device.Commands {
			w.noted(w.command(c.Name), 100)()
		}
		together, reverse := percents{}, false
		for _, o := range w.Drivable() {
			driving := drivingFor(w.id, 3)
			driving.Output, driving.Reverse = o.Name, o.Reversible && limits.MaxPercent < 100
			if o.Steps == 0 {
				w.noted(w.mode(control.ModeRequest{Mode: 1 + w.IntN(o.Modes), Driving: driving}))()
				continue
			}
			for _, percent := range slices.Compact([]float64{limits.MaxPercent, 100}) {
				w.noted(w.strength(control.StrengthRequest{PrimaryPercent: &percent, Driving: driving}))()
			}
			if o.Lock == "" || slices.Contains(limits.Unlocks, o.Lock) {
				together[o.Name], reverse = limits.MaxPercent, reverse || o.Reversible
			}
		}
		if len(together) > 0 {
			driving := drivingFor(w.id, 3)
			driving.Reverse = reverse
			w.noted(w.strength(control.StrengthRequest{Levels: together, Driving: driving}))()
		}
	}
	w.mustRun = lists.Map(w.Drivable(), func(o drive.Output) string { return o.Name })
	time.Sleep(10 * time.Second)
}

// wander makes random calls, while the owner changes the limits and things fail.
func (w *walk) wander() {
	// One run comes before the faults, so that the walk has something to judge however unlucky it is.
	w.change(func(next *terms) { w.allow(next, 100, w.Unlimited().Unlocks) })
	if i := slices.IndexFunc(w.Drivable(), func(o drive.Output) bool { return o.Steps > 0 }); i >= 0 {
		w.mustRun = []string{w.Drivable()[i].Name}
		first := control.StrengthRequest{Levels: percents{w.mustRun[0]: 100}, Driving: drivingFor(w.id, 1)}
		w.noted(w.strength(first))()
		note := w.noteStop(time.Now())
		note(w.StopDevice(w.t.Context(), agent, hub.StopDeviceRequest{Device: w.id}))
	}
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
		characteristic := pick(w, w.Example.Endpoints...).Characteristic.String()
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

func (w *walk) randomCall() func() { return w.noted(w.randomRequest()) }

// noted returns a function that makes a call, and notes the strongest level that the call asks for.
func (w *walk) noted(call func() error, strongest float64) func() {
	return func() {
		w.mu.Lock()
		w.asked = append(w.asked, asked{time.Now(), strongest})
		w.mu.Unlock()
		if err := call(); err != nil && ble.AsError(err).Reason == ble.UnexpectedError {
			w.t.Error(err)
		}
	}
}

func (w *walk) command(name string) func() error {
	req := control.CommandRequest{Command: name, Controlled: drivingFor(w.id, 0).Controlled}
	return func() error { return errorOf(w.RunCommand(w.t.Context(), agent, req)) }
}

// strength and mode also tell the decoder which state is asked for. The other calls play one output in its default
// mode, and it knows those states already.
func (w *walk) strength(req control.StrengthRequest) (call func() error, strongest float64) {
	state := drive.Request{Output: req.Output, Levels: req.Levels, Reverse: req.Reverse}
	if req.PrimaryPercent != nil {
		state.Points = []drive.Point{{Primary: *req.PrimaryPercent, Secondary: req.SecondaryPercent}}
		strongest = max(*req.PrimaryPercent, *cmp.Or(req.SecondaryPercent, req.PrimaryPercent))
	}
	for _, percent := range req.Levels {
		strongest = max(strongest, percent)
	}
	w.decoder.Expect(state)
	return func() error { return errorOf(w.SetStrength(w.t.Context(), agent, req)) }, strongest
}

func (w *walk) mode(req control.ModeRequest) (call func() error, strongest float64) {
	state := drive.Request{Output: req.Output, Mode: req.Mode, BuiltInMode: true, Reverse: req.Reverse}
	strongest = 100 // a mode alone runs at the lowest step, whatever that is
	if req.PrimaryPercent != nil {
		state.Points = []drive.Point{{Primary: *req.PrimaryPercent}}
		strongest = *req.PrimaryPercent
	}
	w.decoder.Expect(state)
	return func() error { return errorOf(w.SetMode(w.t.Context(), agent, req)) }, strongest
}

func (w *walk) randomRequest() (call func() error, strongest float64) {
	ctx, limit, outputs := w.t.Context(), w.now().cap, w.Device.Outputs
	percent := func() float64 {
		return pick(w, 0, limit, limit, limit, limit*w.Float64(), limit*w.Float64(), math.Nextafter(limit, 200),
			100*w.Float64())
	}
	if len(w.Device.Commands) > 0 && (len(outputs) == 0 || w.IntN(5) == 0) {
		return w.command(pick(w, w.Device.Commands...).Name), 100
	}
	driving, chosen := drivingFor(w.id, pick(w, 0.3, 1, 5)), pick(w, outputs...)
	if w.IntN(2) == 0 {
		driving.Output, driving.Reverse = chosen.Name, chosen.Reversible && w.IntN(2) == 0
	}
	a, b, optional := percent(), percent(), pick(w, nil, nil, new(percent()))
	switch w.IntN(6) {
	case 0:
		return w.strength(control.StrengthRequest{PrimaryPercent: &a, SecondaryPercent: optional, Driving: driving})
	case 1:
		levels := percents{chosen.Name: a}
		for range w.IntN(len(outputs) + 1) {
			levels[pick(w, outputs...).Name] = percent()
		}
		driving.Output = ""
		return w.strength(control.StrengthRequest{Levels: levels, Driving: driving})
	case 2:
		return w.mode(control.ModeRequest{Mode: 1 + w.IntN(11), PrimaryPercent: optional, Driving: driving})
	case 3:
		req := control.SequenceRequest{
			PrimaryValuesPercent: []float64{a, b}, StepDurationSeconds: 0.1, Repeat: w.IntN(4) > 0, Driving: driving,
		}
		return func() error { return errorOf(w.PlaySequence(ctx, agent, req)) }, max(a, b)
	case 4:
		req := control.PulseRequest{LowPercent: min(a, b), HighPercent: max(a, b), IntervalMS: 100, Driving: driving}
		return func() error { return errorOf(w.Pulse(ctx, agent, req)) }, max(a, b)
	}
	req := control.WaveRequest{ValuesPercent: []float64{a, b}, PeriodSeconds: 0.7, Driving: driving}
	return func() error { return errorOf(w.PlayWave(ctx, agent, req)) }, max(a, b)
}

// judge reads nothing but the peripheral's log and the owner's history.
func (w *walk) judge() {
	stop := lists.Map(w.Device.Stop(), profiletest.IDOf)
	var sinceMoving []profiletest.FrameID
	// off lists the times at which the device had had the whole stop since it last moved.
	never := time.Now().Add(time.Hour)
	off := []stopped{{answered: never}}
	ran, moved := map[string]float64{}, false
	for _, write := range w.device.Writes() {
		at, err := time.Parse(time.RFC3339, write.Time)
		require.NoError(w.t, err)
		value, err := hex.DecodeString(write.Hex)
		require.NoError(w.t, err)
		meaning := w.decoder.Decode(write.Characteristic, value)
		if meaning == nil {
			require.False(w.t, w.Device.Profile.Guarded(), "%s belongs to no state that was asked for", write.Hex)
			meaning = &profiletest.Meaning{} // a raw write, which only needs access
		}
		maps.Copy(ran, meaning.Percents)
		sinceMoving = append(sinceMoving, meaning.ID)
		last := &off[len(off)-1]
		isMissing := func(id profiletest.FrameID) bool { return !slices.Contains(sinceMoving, id) }
		if !last.answered.Equal(never) && !slices.ContainsFunc(stop, isMissing) {
			off = append(off, stopped{at, never})
			last = &off[len(off)-1]
		}
		demands := w.decoder.Demands(meaning, value)
		if !meaning.Idle {
			demands = append(demands, profiletest.Demand{})
		}
		for _, demand := range demands {
			require.True(w.t, w.permits(at, demand), "%s at %s asks for %+v under %+v",
				write.Hex, write.Time, demand, w.history)
			if demand.Percent > 0 {
				require.True(w.t, w.wasAsked(at, demand), "%s at %s asks for %+v after %+v and %+v",
					write.Hex, write.Time, demand, w.asked, w.stops)
				sinceMoving, moved = nil, true
				if last.answered.Equal(never) {
					last.answered = at
				}
			}
		}
	}
	for _, name := range w.mustRun {
		require.Contains(w.t, ran, name)
	}
	if moved {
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
		unlocked := demand.Lock == "" || slices.Contains(each.unlocks, demand.Lock)
		working := !each.broken || demand.Percent == 0
		permitted := each.allowed && !each.latched && working && demand.Percent <= each.cap && unlocked
		if permitted || each.binds.Before(at) {
			return permitted
		}
	}
	return false
}
