package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
)

const (
	uartService = "6e400001-b5a3-f393-e0a9-e50e24dcca9e"
	uartControl = "6e400002-b5a3-f393-e0a9-e50e24dcca9e"
	lovenseTail = "-0023-4bd4-bbd5-a6920e4c5653"
)

// model is a device with one characteristic that can be written, and a battery level.
type model struct{ name, service, characteristic string }

func (m model) simulation() string {
	return fmt.Sprintf(`
devices:
  - id: %s
    name: %q
    services:
      - {uuid: %q, characteristics: [{uuid: %q, properties: [write]}]}
      - {uuid: 180f, characteristics: [{uuid: 2a19, properties: [read], hex: "64"}]}
`, motorID, m.name, m.service, m.characteristic)
}

func (l lab) writeTo(m model, caller hub.Caller, digits string) error {
	payload := hexPayload(digits)
	payload.ConfirmDevice = motorID
	_, err := l.Write(l.t.Context(), caller, diagnose.WriteRequest{
		Target: on(motorID), Characteristic: m.characteristic, Payload: payload,
	})
	return err
}

// installProfile must come before the lab's first call, since profiles are read once.
func (l lab) installProfile(text string) {
	dir := hub.ProfilesDir(l.dataDir)
	require.NoError(l.t, os.MkdirAll(dir, 0o700))
	require.NoError(l.t, os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(text), 0o600))
}

func (l lab) listed() admin.RegisteredDevice {
	list, err := l.ListDevices(l.t.Context(), owner, admin.ListDevicesRequest{})
	require.NoError(l.t, err)
	require.Len(l.t, list.Devices, 1)
	return list.Devices[0]
}

func TestWhatIsKnownToMoveIsLockedAndNotDriven(t *testing.T) {
	for _, m := range []model{
		{"SuoYinQiu", "6000", "6001"},
		{"BT05", "ffe0", "ffe1"},
		{"LVS-S001L", uartService, uartControl},
		{"J-Unknown", "ffa0", "ffa1"},
		{"UFO 2", "fff0", "fff1"},
		{"KIWI derma", "fff0", "fff1"},
		{"LUNA 4 plus", "fff0", "fff1"},
		{"Renamed", "43420001" + lovenseTail, "43420002" + lovenseTail},
		{"Renamed", "5a410001" + lovenseTail, "5a410002" + lovenseTail},
		{"Renamed", "1775244d-6b43-439b-877c-060f2d9bed07", "1775ff55-6b43-439b-877c-060f2d9bed07"},
		{"Treadmill", "1826", "2ad9"},
	} {
		t.Run(m.name+" on "+m.service, func(t *testing.T) {
			inLab(t, m.simulation(), func(t *testing.T, l lab) {
				l.grant(motorID, "write")
				for _, caller := range []hub.Caller{agent, owner} {
					err := l.writeTo(m, caller, "cc036467")
					require.Error(t, err)
					require.Equal(t, "raw", ble.AsError(err).Details["lock"])
				}
				_, err := l.trySet("", 20, 1)
				require.ErrorContains(t, err, "is locked and not driven")
				l.read(motorID, "2a19")
				require.Empty(t, l.received(motorID))
				require.Contains(t, l.listed().Locks, "raw", "the console offers the unlock")

				l.grant(motorID, "write", "raw")
				require.NoError(t, l.writeTo(m, agent, "cc036467"))
				require.Equal(t, []string{"cc036467"}, l.received(motorID))
			})
		})
	}
}

func TestUnrelatedDevicesStayWritable(t *testing.T) {
	for _, m := range []model{
		{"BT05", "fff0", "fff1"},
		{"M2", "ffe0", "ffe1"},
		{"HMSoft", "ffe0", "ffe1"},
		{"Board", uartService, uartControl},
		{"LEDBlue-1234", "ffe5", "ffe9"},
		{"", "0a60", "0a66"},
		{"116", "fff0", "fff1"},
		{"Nova", "ffe0", "ffe1"},
		{"Curve", "ffe0", "ffe1"},
		{"J-Link", uartService, uartControl},
		{"SF Scale", "ffe0", "ffe1"},
		{"Blinky", "00001523-1212-efde-1523-785feabcd123", "00001524-1212-efde-1523-785feabcd123"},
		{"SensorTag", "f000aa64-0451-4000-b000-000000000000", "f000aa65-0451-4000-b000-000000000000"},
		{"Key finder", "1802", "2a06"},
	} {
		t.Run(m.name+" on "+m.service, func(t *testing.T) {
			inLab(t, m.simulation(), func(t *testing.T, l lab) {
				l.grant(motorID, "write")
				require.NoError(t, l.writeTo(m, agent, "01"))
				require.Equal(t, []string{"01"}, l.received(motorID))
			})
		})
	}
}
