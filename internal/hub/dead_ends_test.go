package hub_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
)

func (l lab) tryConnect(device string) error {
	_, err := l.ConnectDevice(l.t.Context(), agent, control.ConnectDeviceRequest{Device: device, Timeout: 10})
	return err
}

func TestAReadingNamesItsCharacteristicAndAMissListsNames(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		req := listen.SubscribeRequest{
			Target:         on(bandID),
			Characteristic: "heart_rate",
			Window:         listen.Window{Duration: 2},
		}
		heard, err := b.Subscribe(t.Context(), agent, req)
		require.NoError(t, err)
		require.Equal(t, []string{"0046"}, hexOf(heard.Heard))
		require.Equal(t, "57", b.read(bandID, "battery").Data.Hex)

		_, err = b.tryRead(hybridID, "2a37")
		missing := bletest.RequireReason(t, err, ble.ProtocolError)
		require.Equal(
			t,
			[]string{"2a6e#1", "2a6e#2", "pressure", "weight_measurement", "uv_index"},
			missing.Details["available"],
		)
		require.Contains(t, missing.Hint, "weight_measurement")
	})
}

func TestARequestThatOnlyOneDeviceCanServeGoesToIt(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		b.grant(lampID, "control")
		require.NoError(t, b.tryConnect(motorID))
		b.inspectDevice(lampID) // connected, but not identified yet
		set := func(output string, percent float64, mode int) error {
			req := control.StrengthRequest{PrimaryPercent: &percent, Driving: drivingFor("", 1)}
			req.Output, req.Mode = output, mode
			_, err := b.SetStrength(t.Context(), agent, req)
			return err
		}
		several := bletest.RequireReason(t, set("", 80, 0), ble.DeviceUnavailable)
		require.Contains(t, several.Message, `named "Triones-1"`, "the motor's cap does not make it the lamp")
		filledIn := control.StrengthRequest{
			PrimaryPercent:   new(20.0),
			SecondaryPercent: new(0.0),
			Driving:          drivingFor("", 1),
		}
		filledIn.Mode = 1
		_, err := b.SetStrength(t.Context(), agent, filledIn)
		bletest.RequireReason(t, err, ble.DeviceUnavailable)
		bletest.RequireReason(t, set("spin", 20, 0), ble.DeviceUnavailable)
		bletest.RequireReason(t, set("vibrate", 80, 0), ble.GuardDenied)
		require.Empty(t, b.device.Writes())

		_, err = b.RunCommand(
			t.Context(),
			agent,
			control.CommandRequest{Command: "Off", Controlled: control.Controlled{Timeout: 10}},
		)
		require.NoError(t, err)
		require.NoError(t, set("brightness", 100, 0))
		require.Equal(t, []string{"cc2433", "56000000ff0faa"}, b.received(lampID))
		require.Empty(t, b.received(motorID))
		require.NoError(t, set("", 20, 2))
		require.Equal(t, []string{"55030000020100"}, b.received(motorID))

		b.read(bandID, "battery")
		value, err := asAgent(b.lab, diagnose.ReadValue, diagnose.ValueRequest{Characteristic: "battery"})
		require.NoError(t, err)
		require.Equal(t, bandID, value.Device)
		require.Equal(t, bandID, b.watch(watch.Request{}).Device)
	})
}

func (l lab) inspectDevice(id string) {
	_, err := l.Inspect(l.t.Context(), agent, diagnose.InspectRequest{Target: on(id)})
	require.NoError(l.t, err)
}

const models = `
devices:
  - id: "C0:00:00:00:00:31"
    name: SF Heated
    manufacturer_data: {0x005d: "00002710"}
    services: &satisfyer
      - uuid: 51361500-c5e7-47c7-8a6e-47ebc99d80e8
        characteristics:
          - {uuid: 51361501-c5e7-47c7-8a6e-47ebc99d80e8, properties: [write]}
          - {uuid: 51361502-c5e7-47c7-8a6e-47ebc99d80e8, properties: [write, write-without-response]}
  - {id: "C0:00:00:00:00:32", name: LVS-New, service_uuids: 43420001-0023-4bd4-bbd5-a6920e4c5653}
  - {id: "C0:00:00:00:00:33", name: JOYHUB-Unknown}
  - id: "C0:00:00:00:00:34"
    name: HISMITH
    services:
      - {uuid: ffe5, characteristics: [{uuid: ffe9, properties: [write, write-without-response]}]}
      - {uuid: ff90, characteristics: [{uuid: ff96, properties: [read], hex: "4002"}]}
  - {id: "C0:00:00:00:00:35", name: SF Little Secret, manufacturer_data: {0x005d: "00002758"}, services: *satisfyer}
  - id: "C0:00:00:00:00:36"
    name: LVS-Lush
    services: [{uuid: fff0, characteristics: [{uuid: fff2, properties: [write, write-without-response]}]}]
`

func TestAModelThatIsLeftOutSaysSoAndIsNotCalledControllable(t *testing.T) {
	inLab(t, models, func(t *testing.T, l lab) {
		leftOut := func() (names []string) {
			scan, err := l.Scan(t.Context(), agent, diagnose.ScanRequest{Timeout: 1})
			require.NoError(t, err)
			for _, d := range scan.Devices {
				require.NotEqual(t, d.Controllable, strings.Contains(d.NotDriven, "leaves this model out"), *d.Name)
				if !d.Controllable {
					names = append(names, *d.Name)
				}
			}
			return names
		}
		require.Equal(t, []string{"SF Heated", "LVS-New", "JOYHUB-Unknown"}, leftOut())
		for _, name := range []string{"SF Heated", "LVS-New", "JOYHUB-Unknown", "HISMITH"} {
			require.Contains(
				t,
				bletest.RequireReason(t, l.tryConnect(name), ble.ConfigError).Message,
				"leaves this model out",
			)
			status, err := l.DeviceStatus(t.Context(), agent, control.DeviceStatusRequest{Device: name})
			require.NoError(t, err)
			require.Contains(t, status.NotDriven, "leaves this model out")
			require.Zero(t, l.device.Activity(status.Device.Identifier).Connections, "it is left free for its own app")
		}
		require.Contains(t, leftOut(), "HISMITH", "only connecting shows its model")
		_, err := l.SetStrength(
			t.Context(),
			agent,
			control.StrengthRequest{PrimaryPercent: new(20.0), Driving: drivingFor("", 1)},
		)
		require.ErrorContains(t, err, "no controllable device is connected")
	})
}

func TestAGrantListsOnlyTheOutputsThatTheModelHas(t *testing.T) {
	inLab(t, models, func(t *testing.T, l lab) {
		l.inspectDevice("C0:00:00:00:00:35")
		unidentified, err := l.shell.Grant(
			t.Context(),
			owner,
			admin.GrantRequest{Device: "C0:00:00:00:00:35", Level: "control"},
		)
		require.NoError(t, err)
		require.Len(t, unidentified.Notes, 2)
		require.Contains(t, unidentified.Notes[1], "Some models have more outputs")

		notesOf := func(name, id string) []string {
			_ = l.tryConnect(name) // a model that is left out is remembered too
			result, err := l.shell.Grant(t.Context(), owner, admin.GrantRequest{Device: id, Level: "control"})
			require.NoError(t, err)
			return result.Notes
		}
		require.Equal(
			t,
			[]string{"vibrate: a cap of 20% reaches 4 of its 20 steps."},
			notesOf("LVS-Lush", "C0:00:00:00:00:36"),
		)
		require.Equal(
			t,
			[]string{
				"primary: a cap of 20% reaches 20 of its 100 steps.",
			},
			notesOf("SF Little Secret", "C0:00:00:00:00:35"),
		)
		for i, name := range []string{"SF Heated", "LVS-New", "JOYHUB-Unknown", "HISMITH"} {
			require.Contains(t, notesOf(name, fmt.Sprintf("C0:00:00:00:00:3%d", i+1))[0], "leaves this model out")
		}
	})
}
