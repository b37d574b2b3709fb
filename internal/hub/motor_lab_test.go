package hub_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

const (
	motorID = "C0:00:00:00:00:0A"
	twinID  = "C0:00:00:00:00:0B"
	lampID  = "C0:00:00:00:00:0C"
)

// motorWith is an ST462A, a second one, and a lamp. setting is a line for the first one's control characteristic.
func motorWith(setting string) string {
	return `
devices:
  - id: ` + motorID + `
    name: ST462A
    services:
      - uuid: ffe0
        characteristics:
          - uuid: ffe1
            properties: [write]
            ` + setting + `
      - {uuid: ae00, characteristics: [{uuid: ae01, properties: [write]}]}
      - {uuid: 180a, characteristics: [{uuid: 2a26, properties: [read], text: "1"}]}
  - {id: "` + twinID + `", name: ST462A, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
  - {id: "` + lampID + `", name: Triones-1, services: [{uuid: ffd5, characteristics: [{uuid: ffd9, properties: [write]}]}]}
`
}

const (
	vibrate1 = "55030000010100"
	vibrate2 = "55030000010200"
	vibrate0 = "55030000000000"
	suck0    = "550400000000aa"
)

// The running output's off frame goes first. profileStop is the profile's own order, for when none is known to run.
var (
	motorStop   = []string{vibrate0, "55140000000000", "55090000000000", suck0}
	suckStop    = []string{suck0, "55140000000000", "55090000000000", vibrate0}
	profileStop = []string{"55140000000000", "55090000000000", vibrate0, suck0}
)

// flakyRadio fails writes and loses links on demand.
type flakyRadio struct {
	ble.Radio
	// refuseWrites fails that many before they arrive, and loseReplies after.
	refuseWrites, loseReplies atomic.Int64
	outOfRange                atomic.Bool
	onWrite                   func(id string, value []byte)

	mu    sync.Mutex
	conns []ble.Conn
}

func (r *flakyRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	if r.outOfRange.Load() {
		return nil, ble.Errorf(ble.DeviceUnavailable, "out of range")
	}
	conn, err := r.Radio.Connect(ctx, id)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conns = append(r.conns, conn)
	return flakyConn{conn, r}, nil
}

func (r *flakyRadio) loseLinks() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close(context.Background())
	}
	r.conns = nil
}

type flakyConn struct {
	ble.Conn
	radio *flakyRadio
}

func (c flakyConn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	if c.radio.onWrite != nil {
		c.radio.onWrite(c.ID(), value)
	}
	if c.radio.refuseWrites.Add(-1) >= 0 {
		return ble.Errorf(ble.ProtocolError, "the write was refused")
	}
	if err := c.Conn.Write(ctx, char, value, kind); err != nil || c.radio.loseReplies.Add(-1) < 0 {
		return err
	}
	return ble.Disconnected("the reply was lost")
}

// bench is a lab whose agent may control every device of motorWith.
type bench struct {
	lab
	radio *flakyRadio
	began time.Time
}

func newBench(t testing.TB, simulation string) bench {
	b := bench{radio: &flakyRadio{}, began: time.Now()}
	b.lab = newLab(t, simulation, func(p *bletest.Peripheral) ble.Radio {
		b.radio.Radio = p
		return b.radio
	})
	return b
}

func onBench(t *testing.T, setting string, test func(*testing.T, bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, motorWith(setting))
		for _, id := range []string{motorID, twinID, lampID} {
			b.grant(id, "control")
		}
		test(t, b)
	})
}

func (l lab) limit(req admin.GrantRequest) {
	req.Device = motorID
	_, err := l.shell.Grant(l.t.Context(), owner, req)
	require.NoError(l.t, err)
}

func drivingFor(id string, seconds float64) control.Driving {
	driving := control.Driving{Controlled: control.Controlled{Device: id, Timeout: 10}}
	if seconds != 0 {
		driving.DurationSeconds = &seconds
	}
	return driving
}

func (l lab) trySet(output string, percent, seconds float64) (*control.OutputResult, error) {
	driving := drivingFor(motorID, seconds)
	driving.Output = output
	return l.SetStrength(l.t.Context(), agent, control.StrengthRequest{PrimaryPercent: &percent, Driving: driving})
}

func (l lab) set(output string, percent, seconds float64) *control.OutputResult {
	l.t.Helper()
	result, err := l.trySet(output, percent, seconds)
	require.NoError(l.t, err)
	return result
}

func (l lab) stop(id string) *stops.Result {
	l.t.Helper()
	result, err := l.StopDevice(l.t.Context(), agent, hub.StopDeviceRequest{Device: id})
	require.NoError(l.t, err)
	return result
}

func (l lab) status() *control.DeviceStatusResult {
	l.t.Helper()
	result, err := l.DeviceStatus(l.t.Context(), agent, control.DeviceStatusRequest{Device: motorID})
	require.NoError(l.t, err)
	return result
}

func (l lab) received(id string) (frames []string) {
	for _, w := range l.device.Writes() {
		if w.Device == id {
			frames = append(frames, w.Hex)
		}
	}
	return frames
}

// timesOf lists when the motor received a frame, in seconds since the test began.
func (b bench) timesOf(frame string) (times []float64) {
	for _, w := range b.device.Writes() {
		if at, _ := time.Parse(time.RFC3339, w.Time); w.Device == motorID && w.Hex == frame {
			times = append(times, at.Sub(b.began).Seconds())
		}
	}
	return times
}

// requireStopped checks that the motor's last frames are the stop, and that no more follow.
func (l lab) requireStopped() {
	l.t.Helper()
	frames := l.received(motorID)
	require.ElementsMatch(l.t, motorStop, frames[max(len(frames)-len(motorStop), 0):])
	time.Sleep(10 * time.Second)
	for _, frame := range l.received(motorID)[len(frames):] {
		require.True(l.t, slices.Contains(motorStop, frame), "%s followed the stop", frame)
	}
}
