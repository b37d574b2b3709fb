package hub_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

func walkWith(t *testing.T, device string) *walk {
	return &walk{bench: newBench(t, simulationOf(device))}
}

func (w *walk) startThroughGateway() {
	w.setUp(true)
	request := control.StrengthRequest{PrimaryPercent: new(10.0), Driving: drivingFor(w.id, 200)}
	_, err := w.SetStrength(w.t.Context(), owner, request)
	require.NoError(w.t, err)
}

func TestAGatewayKeepsAStopThatMayHaveBeenIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := walkWith(t, pressed("20s"))
		w.startThroughGateway()
		w.radio.loseLinks()
		time.Sleep(30 * time.Second)
		atGateway, err := w.shells[1].Status(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		assert.NotEmpty(t, atGateway.Running, "the gateway's own status")
	})
}

func TestAGatewayDeliversAfterAHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := walkWith(t, trainer("800501", "2ad2"))
		w.startThroughGateway()
		w.radio.loseLinks()
		time.Sleep(30 * time.Second)
		assert.Empty(t, w.running(), "%v", w.received(motorID))
	})
}

func TestARefusedColdStopDoesNotBlockAGatewaysHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const device = `name: Gizmo-77
services:
  - uuid: abc0
    characteristics:
      - {uuid: abc1, properties: [write, read], hex: "00"}`
		w := walkWith(t, device)
		w.installProfile(ownersProfile("Gizmo-77", `endpoints: {control: {service: abc0, characteristic: abc1}}
startup: [{random: 1, keep: nonce}, "B0 {nonce}"]
outputs: {name: level, class: body, steps: 100, send: "A0 {level}"}
stop: A0 00
tests: {device: {name: Gizmo-77}, expect: {percent: 20, sends: A0 14}}
`))
		// This device answers any write but B0 with an ATT error until it has had B0 on the link.
		var isStarted atomic.Bool
		w.radio.onWrite = func(_ string, value []byte) {
			if value[0] == 0xb0 {
				isStarted.Store(true)
			} else if !isStarted.Load() {
				w.radio.refuseWrites.Store(1)
			}
		}
		w.startThroughGateway()
		isStarted.Store(false)
		w.radio.loseLinks()
		time.Sleep(5 * time.Minute)
		assert.Empty(t, w.running(), "%v", w.received(motorID))
		assert.Contains(t, w.received(motorID), "a000")
	})
}

// This trainer refuses a target on a new link until it has been asked for control.
func TestATrainerBehindAGatewayIsStoppedAfterALostLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device := strings.Replace(
			trainer("800501", "2ad2"),
			"        replies:\n",
			"        replies:\n          - {when: {hex: ee}, hex: \"800505\", after: 30ms}\n",
			1,
		)
		w := walkWith(t, device)
		w.radio.Radio = strictTrainerRadio{w.radio.Radio}
		w.startThroughGateway()
		w.radio.loseLinks()
		time.Sleep(5 * time.Minute)
		assert.Contains(t, slices.Compact(w.received(motorID)), "050000", "ee stands for a write that was refused")
	})
}

type strictTrainerRadio struct{ ble.Radio }

func (r strictTrainerRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Radio.Connect(ctx, id)
	return strictTrainerConn{conn, new(bool)}, err
}

type strictTrainerConn struct {
	ble.Conn
	hasControl *bool
}

func (c strictTrainerConn) Write(
	ctx context.Context,
	char *ble.Characteristic,
	value []byte,
	kind ble.WriteKind,
) error {
	if *c.hasControl = *c.hasControl || value[0] == 0; !*c.hasControl {
		value = []byte{0xee}
	}
	return c.Conn.Write(ctx, char, value, kind)
}
