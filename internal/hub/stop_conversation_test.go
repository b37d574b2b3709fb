package hub_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

func (b bench) setFromShell(percent float64) error {
	_, err := b.shell.SetStrength(
		b.t.Context(),
		owner,
		control.StrengthRequest{PrimaryPercent: &percent, Driving: drivingFor(motorID, 0)},
	)
	return err
}

func TestZeroFromAnotherProcessStops(t *testing.T) {
	const tail = "-c5e7-47c7-8a6e-47ebc99d80e8"
	satisfyer := `name: SF Thing
manufacturer_data: {0x005d: "00002715"}
services:
  - {uuid: 180a, characteristics: {uuid: 2a24, properties: [read], hex: "00002715"}}
  - uuid: 51361500` + tail + `
    characteristics: [{uuid: 51361501` + tail + `, properties: [write]}, {uuid: 51361502` + tail + `, properties: [write]}]`
	for name, device := range map[string]string{
		"control, no start-up": "name: ST462A\nservices: {uuid: ffe0, characteristics: {uuid: ffe1, properties: [write]}}",
		"satisfyer":            satisfyer,
		"lovense":              unit(`"Z:11:0082059AD3BD;"`),
	} {
		t.Run(name, func(t *testing.T) {
			conversing(t, device, func(t *testing.T, b bench) {
				b.grant(motorID, "control")
				b.set("", 20, 100)
				require.NoError(t, b.setFromShell(0))
				time.Sleep(3 * time.Second)
				assert.Empty(t, b.running(), "received %v", b.received(motorID))
			})
		})
	}
}

func TestZeroCancelsARequestThatWaitsInItsStartUp(t *testing.T) {
	conversing(t, pressed("20s"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		time.AfterFunc(5*time.Second, func() {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			zero := control.StrengthRequest{PrimaryPercent: new(0.0), Driving: drivingFor(motorID, 0)}
			_, err := b.SetStrength(ctx, agent, zero)
			assert.ErrorContains(t, err, "press its power button")
		})
		_, err := b.trySet("", 10, 60)
		time.Sleep(5 * time.Second)
		assert.Error(t, err)
		assert.Empty(t, b.running(), "received %v", b.received(motorID))
	})
}

func TestALateReplyDoesNotConfirmARefusedStop(t *testing.T) {
	slow := strings.ReplaceAll(trainer("800505", "2ad2"), "after: 30ms", "after: 300ms")
	conversing(t, slow, func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.set("", 10, 60)
		go func() { _, _ = b.trySet("", 20, 60) }()
		time.Sleep(100 * time.Millisecond)
		result, err := b.StopDevice(t.Context(), agent, hub.StopDeviceRequest{Device: motorID})
		require.NoError(t, err)
		time.Sleep(time.Minute)
		assert.False(
			t,
			result.Stopped[0].Confirmed,
			"the trainer refuses every stop; received %v; running %v",
			b.received(motorID),
			b.running(),
		)
	})
}

func TestStopAfterARawWriteCoversTheRealModel(t *testing.T) {
	conversing(t, unit(`"C:11:0082059AD3BD;"`), func(t *testing.T, b bench) {
		b.grant(motorID, "write", "raw")
		require.NoError(t, b.writeTo(model{"", "fff0", "fff2"}, agent, "526f746174653a31303b"))
		stopped := b.press().Stopped
		time.Sleep(time.Minute)
		assert.Contains(t, b.receivedText(), "Rotate:0;", "%+v running %v", stopped, b.running())
	})
}

func TestAStopWhoseQueryFailsIsNotConfirmed(t *testing.T) {
	conversing(t, unit(`"C:11:0082059AD3BD;"`), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.radio.refuseWrites.Store(1)
		s := b.stop(motorID).Stopped[0]
		assert.False(t, s.Confirmed && !slices.Contains(b.receivedText(), "Rotate:0;"), "%v", b.receivedText())
	})
}

func TestAStopDoesNotWaitForAQuery(t *testing.T) {
	conversing(t, unit("ERR;"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		began := time.Since(b.began).Seconds()
		b.stop(motorID)
		assert.Less(
			t,
			b.timesOf("566962726174653a303b")[0]-b.timesOf("446576696365547970653b")[0],
			0.2,
			"%v %v",
			began,
			b.receivedText(),
		)
	})
}

type slowSubscribeRadio struct {
	ble.Radio
	takes *atomic.Int64
}

func (r slowSubscribeRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Radio.Connect(ctx, id)
	return slowSubscribeConn{conn, r.takes}, err
}

type slowSubscribeConn struct {
	ble.Conn
	takes *atomic.Int64
}

func (c slowSubscribeConn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	select {
	case <-time.After(time.Duration(c.takes.Load())):
	case <-ctx.Done():
		return ctx.Err()
	}
	return c.Conn.Subscribe(ctx, char, l)
}

func (b bench) slowDownSubscribing(takes time.Duration) *atomic.Int64 {
	slow := slowSubscribeRadio{b.radio.Radio, new(atomic.Int64)}
	slow.takes.Store(int64(takes))
	b.radio.Radio = slow
	return slow.takes
}

func TestACommandThatStopOvertookIsNeverSent(t *testing.T) {
	for _, name := range []string{"Stop", "revoked"} {
		t.Run(name, func(t *testing.T) {
			conversing(t, bot(`hex: "01"`), func(t *testing.T, b bench) {
				b.slowDownSubscribing(3 * time.Second)
				b.grant(motorID, "control")
				require.NoError(t, b.tryConnect(motorID))
				time.AfterFunc(time.Second, func() {
					if name == "Stop" {
						_, _ = b.Stop(t.Context(), owner, hub.NoParameters{})
					} else {
						b.grant(motorID, "read")
					}
				})
				_, err := b.RunCommand(
					t.Context(),
					agent,
					control.CommandRequest{Command: "press", Controlled: drivingFor(motorID, 0).Controlled},
				)
				time.Sleep(10 * time.Second)
				assert.Empty(t, b.received(motorID), "err %v", err)
			})
		})
	}
}

func TestAStopDoesNotWaitToSubscribe(t *testing.T) {
	conversing(t, trainer("800501", "2ad2"), func(t *testing.T, b bench) {
		takes := b.slowDownSubscribing(0)
		b.grant(motorID, "control")
		b.set("", 10, 60)
		takes.Store(int64(25 * time.Second))
		lost := time.Since(b.began).Seconds()
		b.radio.loseLinks()
		time.Sleep(time.Minute)
		assert.Less(t, b.timesOf("050000")[0]-lost, 2.0)
	})
}

func TestAStartUpThatLoadsCanPrecedeAStop(t *testing.T) {
	conversing(t, gizmo, func(t *testing.T, b bench) {
		b.installProfile(gizmoProfile("startup: [B0, {wait: 7s}]"))
		b.grant(motorID, "control")
		b.set("", 20, 60)
		b.radio.loseLinks()
		time.Sleep(10 * time.Minute)
		_, err := b.trySet("", 20, 5)
		assert.NoError(t, err)
		assert.False(t, len(b.running()) > 0 && b.running()[0].StopUnconfirmed, "%d frames", len(b.received(motorID)))
	})
}

func TestAStopSurvivesAChangeOfTheProfilesFile(t *testing.T) {
	conversing(t, gizmo, func(t *testing.T, b bench) {
		b.installProfile(gizmoProfile("startup: [B0, {wait: 100ms}]"))
		b.grant(motorID, "control")
		b.set("", 20, 60)
		require.NoError(
			t,
			os.Rename(
				filepath.Join(hub.ProfilesDir(b.dataDir), "mine.yaml"),
				filepath.Join(hub.ProfilesDir(b.dataDir), "gizmo.yaml"),
			),
		)
		b.radio.loseLinks()
		time.Sleep(time.Minute)
		assert.Empty(t, b.running(), "%+v", b.stop(motorID).Stopped)
	})
}

func TestConnectingWorksWhileAnotherProcessRunsTheDevice(t *testing.T) {
	conversing(t, unit(`"Z:11:0082059AD3BD;"`), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		require.NoError(t, b.setFromShell(10))
		assert.NoError(t, b.tryConnect(motorID))
	})
}

func TestAStopAfterARawWriteNeedsNoSecondHandshake(t *testing.T) {
	conversing(t, pressed("20s"), func(t *testing.T, b bench) {
		b.grant(motorID, "write", "raw")
		b.set("", 10, 1)
		time.Sleep(2 * time.Second)
		require.NoError(t, b.writeTo(model{"", "fff0", "fff2"}, agent, "0a120108000000000500"))
		s := b.stop(motorID).Stopped[0]
		assert.True(t, s.Confirmed, "%+v %v", s, b.received(motorID))
	})
}

func TestARawWriteBeforeAnyStartUpCanBeStopped(t *testing.T) {
	conversing(t, trainer("800501", "2ad2"), func(t *testing.T, b bench) {
		b.grant(motorID, "write", "raw")
		require.NoError(t, b.writeTo(model{"", "1826", "2ad9"}, agent, "056400"))
		result, err := b.Stop(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		assert.True(t, result.Stopped[0].Confirmed, "%+v", result.Stopped)
		assert.Contains(t, b.received(motorID), "050000")
	})
}

func TestAReplyAfterItsTimeDoesNotConfirmARefusedStop(t *testing.T) {
	slow := strings.NewReplacer(`"800501", after: 30ms`, `"800501", after: 2300ms`, `"800505", after: 30ms`, `"800505", after: 500ms`).
		Replace(trainer("800505", "2ad2"))
	conversing(t, slow, func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		_, err := b.trySet("", 10, 60)
		time.Sleep(time.Minute)
		assert.NotEmpty(
			t,
			b.running(),
			"it accepted 50 W and refuses every stop; %v; received %v; last stop %+v",
			err,
			b.received(motorID),
			b.status().LastStop,
		)
	})
}
