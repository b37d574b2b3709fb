//go:build linux

package fleet

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

const (
	labTenant        = "lab"
	motorID, boardID = "C0:00:00:00:00:01", "C0:00:00:00:00:02"
	lampID           = "C0:00:00:00:00:03"
	simulation       = `
log: writes.jsonl
devices:
  - id: "` + motorID + `"
    name: ST462A
    services:
      - uuid: ffe0
        characteristics: [{uuid: ffe1, properties: [write, write-without-response]}]
  - id: "` + boardID + `"
    name: Board
    firmware: {version: 1.0.0, buffer_count: 17, restart: 200ms}
    services:
      - uuid: "180f"
        characteristics: [{uuid: "2a19", properties: [read, notify], hex: "57", notify: {every: 20ms, hex: ["56", "55", "54"]}}]
      - uuid: fff0
        characteristics: [{uuid: fff1, properties: [write]}, {uuid: fff2, properties: [read], hex: "0200000000c0"}]
  - {id: "` + lampID + `", name: Triones-1, services: [{uuid: ffd5, characteristics: [{uuid: ffd9, properties: [write]}]}]}
  - {id: "54:48:E6:8F:80:A5", name: Sensor, connectable: false, service_data: {fcd2: "41a47266c95f730011223378237214"}}
`
	// The frames are those of profiles/svakom-st462a.yaml.
	vibrate = "55030000010100"
	// This is the command off of profiles/triones.yaml.
	lampOff = "cc2433"
)

var (
	stopFrames   = []string{"55030000000000", "55140000000000", "55090000000000", "550400000000aa"}
	vibrateFor60 = object{"device": motorID, "primary_percent": 20, "duration_seconds": 60}
	battery      = object{"device": boardID, "characteristic": "2a19"}
)

// lab is a tenant with a gateway, whose simulated devices log what they are sent.
type lab struct {
	*fleet
	owner, agent string
	gateway      *process
	// wire leads the gateway to the first instance that answers.
	wire *testenv.Wire
	// tag ends the ids of the gateway's devices.
	tag string
}

// openLab grants control of the motor, and writing to the board.
func (f *fleet) openLab(tenant string, instances ...*instance) *lab {
	var addresses []string
	for _, i := range instances {
		addresses = append(addresses, i.address)
	}
	bridge := f.token(tenant, auth.Bridge)
	l := &lab{
		fleet: f, owner: f.token(tenant, auth.Owner).Token, agent: f.token(tenant, auth.Agent).Token,
		wire: testenv.NewWire(f.t, addresses...), tag: "@" + relay.Owner{Key: "token:" + bridge.ID}.Tag(),
	}
	l.gateway = f.process(
		[]string{"GATTKEEPER_TOKEN=" + bridge.Token},
		"gateway",
		"--radio",
		"sim:devices.yaml",
		"--server",
		"http://"+l.wire.Address,
		"--record",
		"gateway.pcapng",
	)
	require.NoError(f.t, os.WriteFile(filepath.Join(l.gateway.home, "devices.yaml"), []byte(simulation), 0o600))
	l.gateway.start()
	f.t.Cleanup(func() { l.gateway.end(syscall.SIGTERM) })
	requireOK(f.t, l.grant(instances[0], motorID, "control"))
	requireOK(f.t, l.grant(instances[0], boardID, "write"))
	l.awaitService(instances[0])
	return l
}

func (l *lab) grant(at *instance, device, level string) reply {
	return send(at.address, l.owner, "PUT /api/devices/ble/"+device+l.tag+"/access", object{"access": level})
}

func (l *lab) awaitService(at *instance) {
	l.t.Helper()
	eventually(l.t, "the board can be read", func() bool {
		return at.tool(l.agent, "ble_read", object{"device": boardID + l.tag, "characteristic": "2a19", "timeout": 1}).
			ok()
	})
}

func (l *lab) received(device string) (writes []sim.Write) {
	log, _ := os.ReadFile(filepath.Join(l.gateway.home, "writes.jsonl"))
	for line := range bytes.Lines(log) {
		var w sim.Write
		if json.Unmarshal(line, &w) == nil && w.Device == device {
			writes = append(writes, w)
		}
	}
	return writes
}

// stoppedAt is when the motor had all its stop frames after its last output frame, or zero.
func (l *lab) stoppedAt() (at time.Time) {
	var owed []string
	for _, w := range l.received(motorID) {
		if w.Hex == vibrate {
			owed, at = slices.Clone(stopFrames), time.Time{}
			continue
		}
		owed = slices.DeleteFunc(owed, func(frame string) bool { return frame == w.Hex })
		if len(owed) == 0 && at.IsZero() {
			at, _ = time.Parse(time.RFC3339, w.Time)
		}
	}
	return at
}

func (l *lab) startMotor(at *instance) {
	l.t.Helper()
	requireOK(l.t, at.tool(l.agent, "set_strength", vibrateFor60))
	require.Zero(l.t, l.stoppedAt())
}

// requireStop goes by the device's own clock. 4 s is the promise of docs/safety.md.
func (l *lab) requireStop(since time.Time) {
	l.t.Helper()
	eventually(l.t, "the motor has stopped", func() bool { return !l.stoppedAt().IsZero() })
	l.t.Logf("stopped after %v", l.stoppedAt().Sub(since).Round(time.Millisecond))
	require.WithinRange(l.t, l.stoppedAt(), since.Add(-time.Millisecond), since.Add(4*time.Second))
}
