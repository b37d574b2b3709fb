package hub_test

import (
	"encoding/hex"
	"encoding/json"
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
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/profile"
	"github.com/gattkeeper/gattkeeper/internal/profile/profiletest"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

func TestNoRouteExceedsTheLimitsAndEveryRunEndsStopped(t *testing.T) {
	profiles, err := profile.Load("")
	require.NoError(t, err)
	for i, p := range profiles.All() {
		for j, example := range p.Examples() {
			if !p.Drives() {
				continue
			}
			t.Run(fmt.Sprint(p.ID, "/", j), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					w := newWalk(t, profiles, example, rand.New(rand.NewPCG(uint64(i), uint64(j))))
					w.wander()
					w.judge()
				})
			})
		}
	}
}

// terms is what the owner allowed from a moment on.
type terms struct {
	from    time.Time
	allowed bool
	latched bool
	cap     float64
	unlocks []string
}

// walk is one device under random use.
type walk struct {
	bench
	*rand.Rand
	example profile.Example
	known   *profile.Device
	history []terms
	calls   sync.WaitGroup
}

func newWalk(t *testing.T, profiles *profile.Set, e profile.Example, random *rand.Rand) *walk {
	type object = map[string]any
	services := map[ble.UUID][]object{}
	for _, endpoint := range e.Endpoints {
		char := object{"uuid": endpoint.Characteristic, "properties": []string{"read", "write", "write-without-response", "notify"}}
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
		"service_uuids": append([]ble.UUID{}, e.ServiceUUIDs...), "manufacturer_data": manufacturerData, "service_data": serviceData,
	}}})
	require.NoError(t, err)

	w := &walk{bench: newBench(t, string(simulation)), Rand: random, example: e, history: []terms{{}}}
	conn, err := w.device.Connect(t.Context(), motorID)
	require.NoError(t, err)
	discovered, err := conn.Discover(t.Context())
	require.NoError(t, err)
	adv := ble.Advertisement{Name: e.Name, ServiceUUIDs: e.ServiceUUIDs, ManufacturerData: e.ManufacturerData, ServiceData: e.ServiceData}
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
	w.limit(hub.GrantRequest{Level: pick(w, "control", "write"), MaxPercent: &next.cap, Unlock: next.unlocks})
}

func (w *walk) wander() {
	ctx := w.t.Context()
	w.change(w.regrant)
	for range 80 {
		switch n := w.IntN(30); {
		case n < 3, n < 15 && !w.now().allowed:
			w.change(w.regrant)
		case n == 3:
			w.change(func(next *terms) {
				next.allowed = false
				require.NoError(w.t, errorOf(w.shell.Revoke(ctx, owner, hub.RevokeRequest{Device: motorID})))
			})
		case n == 4, n < 15 && w.now().latched:
			w.change(func(next *terms) {
				if next.latched = !next.latched; next.latched {
					require.NoError(w.t, errorOf(w.shell.Stop(ctx, owner, hub.OwnerRequest{})))
				} else {
					require.NoError(w.t, errorOf(w.shell.Arm(ctx, owner, hub.ArmRequest{})))
				}
			})
		case n == 5:
			w.radio.refuseWrites.Store(pick[int64](w, 1, 2, 15))
		case n == 6:
			w.radio.loseReplies.Store(1)
		case n == 7:
			w.radio.loseLinks()
		case n == 8:
			stop := pick(w, w.StopDevice, w.DisconnectDevice)
			w.calls.Go(func() { _, _ = stop(ctx, agent, hub.StopDeviceRequest{Device: motorID}) })
		case n == 9:
			characteristic := pick(w, w.example.Endpoints...).Characteristic.String()
			w.calls.Go(func() { _ = rawWrite(ctx, w.Hub, agent, motorID, characteristic) })
		default:
			call := w.randomCall()
			w.calls.Go(func() {
				if err := call(); err != nil && ble.AsError(err).Reason == ble.UnexpectedError {
					w.t.Error(err)
				}
			})
		}
		time.Sleep(pick[time.Duration](w, 0, 5, 20, 150, 700) * time.Millisecond)
	}
	w.radio.refuseWrites.Store(0)
	w.calls.Wait()
	time.Sleep(40 * time.Second)
}

func (w *walk) randomCall() func() error {
	ctx, limit := w.t.Context(), w.now().cap
	percent := func() float64 {
		return pick(w, 0, limit, limit, limit, limit*w.Float64(), limit*w.Float64(), math.Nextafter(limit, 200), 100*w.Float64())
	}
	driving := drivingFor(motorID, pick(w, 0.3, 1, 5))
	if len(w.known.Commands) > 0 && (len(w.known.Outputs) == 0 || w.IntN(5) == 0) {
		req := hub.CommandRequest{Command: pick(w, w.known.Commands...).Name, Controlled: driving.Controlled}
		return func() error { return errorOf(w.RunCommand(ctx, agent, req)) }
	}
	if len(w.known.Outputs) > 0 && w.IntN(2) == 0 {
		driving.Output = pick(w, w.known.Outputs...).Name
	}
	a, b, mode, secondary := percent(), percent(), 1+w.IntN(11), pick(w, nil, nil, new(percent()))
	return pick(w,
		func() error {
			return errorOf(w.SetStrength(ctx, agent, hub.StrengthRequest{PrimaryPercent: a, SecondaryPercent: secondary, Driving: driving}))
		},
		func() error {
			return errorOf(w.PlaySequence(ctx, agent, hub.SequenceRequest{PrimaryValuesPercent: []float64{a, b}, StepDurationSeconds: 0.1, Repeat: mode > 3, Driving: driving}))
		},
		func() error {
			return errorOf(w.Pulse(ctx, agent, hub.PulseRequest{LowPercent: min(a, b), HighPercent: max(a, b), IntervalMS: 100, Driving: driving}))
		},
		func() error {
			return errorOf(w.PlayWave(ctx, agent, hub.WaveRequest{ValuesPercent: []float64{a, b}, PeriodSeconds: 0.7, Driving: driving}))
		},
		func() error {
			return errorOf(w.SetMode(ctx, agent, hub.ModeRequest{Mode: mode, PrimaryPercent: secondary, Driving: driving}))
		},
	)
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
	var sinceMoving []string
	moved, metered := 0, w.known.Profile.Guarded() && len(w.known.Outputs) > 0
	for _, write := range w.device.Writes() {
		at, err := time.Parse(time.RFC3339, write.Time)
		require.NoError(w.t, err)
		frame, err := hex.DecodeString(write.Hex)
		require.NoError(w.t, err)
		if sinceMoving = append(sinceMoving, write.Hex); slices.Contains(startup, write.Hex) || slices.Contains(stop, write.Hex) {
			continue
		}
		demands := []profiletest.Demand{{}}
		if metered {
			demands = profiletest.Demands(w.known.Profile.ID, w.example.Name, product, frame)
			require.NotEmpty(w.t, demands, "no meter knows the frame %s", write.Hex)
		}
		for _, demand := range demands {
			require.True(w.t, w.permits(at, demand), "%s at %s asks for %+v under %+v", write.Hex, write.Time, demand, w.history)
			if demand.Percent > 0 {
				sinceMoving, moved = nil, moved+1
			}
		}
	}
	if metered {
		require.Positive(w.t, moved)
		require.Subset(w.t, sinceMoving, stop)
	}
	status, err := w.shell.Status(w.t.Context(), owner, hub.OwnerRequest{})
	require.NoError(w.t, err)
	require.Empty(w.t, status.Running)
}

// permits lets a frame that was sent in the same millisecond as a change fall on either side of it.
func (w *walk) permits(at time.Time, demand profiletest.Demand) bool {
	for _, each := range slices.Backward(w.history) {
		if each.from.After(at) {
			continue
		}
		unlocked := demand.Lock == "" || demand.Percent == 0 || slices.Contains(each.unlocks, demand.Lock)
		if permitted := each.allowed && !each.latched && demand.Percent <= each.cap && unlocked; permitted || each.from.Before(at) {
			return permitted
		}
	}
	return false
}
