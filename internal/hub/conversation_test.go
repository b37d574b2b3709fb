package hub_test

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// conversing runs a test on one device, which has motorID and the given keys.
func conversing(t *testing.T, device string, test func(*testing.T, bench)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, newBench(t, simulationOf(device)))
	})
}

func simulationOf(device string) string {
	return "devices:\n  - id: " + motorID + "\n    " + strings.ReplaceAll(device, "\n", "\n    ")
}

func (b bench) receivedText() []string {
	return lists.Map(b.received(motorID), func(digits string) string {
		text, err := hex.DecodeString(digits)
		require.NoError(b.t, err)
		return string(text)
	})
}

func bot(reply string) string {
	const tail = "-224d-11e6-9fb8-0002a5d5c51b"
	return `name: WoHand
services:
  - uuid: cba20d00` + tail + `
    characteristics:
      - {uuid: cba20002` + tail + `, properties: [write], replies: {characteristic: cba20003` + tail + `, ` + reply + `}}
      - {uuid: cba20003` + tail + `, properties: [notify]}`
}

func TestACommandIsReportedAsTheDeviceAnsweredIt(t *testing.T) {
	press := func(b bench) (*control.CommandResult, error) {
		b.grant(motorID, "control")
		request := control.CommandRequest{Command: "press", Controlled: drivingFor(motorID, 0).Controlled}
		result, err := b.RunCommand(b.t.Context(), agent, request)
		require.Equal(b.t, []string{"570100"}, b.received(motorID))
		return result, err
	}
	conversing(t, bot("hex: 01ff00, after: 2s"), func(t *testing.T, b bench) {
		result, err := press(b)
		require.NoError(t, err)
		require.True(t, result.Reply.Accepted)
		require.Equal(t, "ok", result.Reply.Decoded.String())
	})
	conversing(t, bot(`hex: "05"`), func(t *testing.T, b bench) {
		result, err := press(b)
		require.NoError(t, err)
		require.False(t, result.Reply.Accepted)
		require.Contains(t, result.Reply.Note, "may or may not")
	})
	conversing(t, bot(`hex: "07", after: 30ms`), func(t *testing.T, b bench) {
		_, err := press(b)
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "refused it: it needs a password")
	})
	conversing(t, bot(`hex: "01", after: 6s`), func(t *testing.T, b bench) {
		_, err := press(b)
		failure := bletest.RequireReason(t, err, ble.Timeout)
		require.Equal(t, "unknown", failure.Details["outcome"])
		require.False(t, failure.Retryable)
	})
}

// unit is a Lovense on the first generation's service, whose name does not give its model.
func unit(answer string) string {
	return `name: LVS-Unit
services:
  - uuid: fff0
    characteristics:
      - uuid: fff2
        properties: [write]
        replies:
          - {when: {text: DeviceType;}, characteristic: fff1, text: ` + answer + `, after: 20ms}
          - {when: {text: Battery;}, characteristic: fff1, text: s85;, after: 20ms}
          - {characteristic: fff1, text: OK;}
      - {uuid: fff1, properties: [notify]}`
}

func TestAModelIsAskedForOnlyWithControl(t *testing.T) {
	conversing(t, unit(`["C:11:00", "82059AD3BD;"]`), func(t *testing.T, b bench) {
		require.NoError(t, b.tryConnect(motorID))
		require.Len(t, b.status().Outputs, 1)
		_, err := b.trySet("rotate", 10, 1)
		bletest.RequireReason(t, err, ble.GuardDenied)
		require.Empty(t, b.received(motorID))

		b.grant(motorID, "control")
		b.set("rotate", 10, 1)
		time.Sleep(2 * time.Second)
		b.set("", 10, 1)
		require.Equal(
			t,
			[]string{"DeviceType;", "Rotate:2;", "Rotate:0;", "Vibrate:0;", "Vibrate:2;"},
			b.receivedText(),
		)
	})
}

func TestAStopThatCameBeforeTheQueryIsSentAgainForTheModel(t *testing.T) {
	conversing(t, unit(`"B:11:0082059AD3BD;"`), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.stop(motorID)
		require.Equal(t, []string{"Vibrate:0;", "DeviceType;", "Vibrate:0;", "Air:Level:0;"}, b.receivedText())
	})
}

func TestADeviceThatDoesNotSayItsModelGoesByItsName(t *testing.T) {
	conversing(t, strings.Replace(unit("ERR;"), "LVS-Unit", "LVS-Edge36", 1), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.set("vibrate2", 10, 1)
		require.Equal(t, []string{"DeviceType;", "DeviceType;", "DeviceType;", "Vibrate2:2;"}, b.receivedText())
	})
}

func TestABatteryThatMustBeAskedForNeedsControl(t *testing.T) {
	battery := watch.Request{Device: motorID, Condition: named("battery")}
	conversing(t, unit(`"Z:11:0082059AD3BD;"`), func(t *testing.T, b bench) {
		_, err := b.tryWatch(battery)
		require.ErrorContains(t, err, "needs the level control")
		require.Empty(t, b.received(motorID))

		b.grant(motorID, "control")
		b.set("", 10, 5)
		require.InDelta(t, 85.0, b.watch(battery).Readings[0].Value, 0)
		require.Equal(t, []string{"DeviceType;", "Vibrate:2;", "Battery;"}, b.receivedText())
	})
}

// signer is a Honey Play Box. answer is what it says to the start-up's first frame.
func signer(answer string) string {
	return `name: HPB-0520
services:
  - uuid: ff12
    characteristics:
      - {uuid: ff03, properties: [write], replies: {when_prefix: {hex: 02a55a55aaf000b101}, characteristic: ff02, ` + answer + `}}
      - {uuid: ff02, properties: [notify]}`
}

const signerAccepts = "hex: [02a55a55aaf000b1010012900001020304050607, 08090a0b0c0d0e0f1003f426], after: 30ms"

// signed describes each frame that a signer has received as hello, or as its level in hex.
func (b bench) signed() []string {
	return lists.Map(b.received(motorID), func(frame string) string {
		if frame[16:18] == "01" {
			return "hello"
		}
		return frame[36:38]
	})
}

func TestAHandshakeThatFailsOrStallsStartsNothing(t *testing.T) {
	for answer, problem := range map[string]string{
		"hex: 02a55a55aaf000b1010002690003ffff": "does not mean success",
		"hex: 02a55a55aaf000b1010002900003ffff": "has no [13:29]",
		"hex: 02a55a55aaf000b10100129000":       "did not answer within 2s",
		"disconnect: true":                      "start-up failed",
	} {
		conversing(t, signer(answer), func(t *testing.T, b bench) {
			b.grant(motorID, "control")
			_, err := b.trySet("", 10, 5)
			require.ErrorContains(t, err, "nothing was started")
			require.ErrorContains(t, err, problem)
			time.Sleep(time.Minute)
			require.Equal(t, []string{"hello"}, slices.Compact(b.signed()))
			require.Empty(t, b.running())
		})
	}
}

func TestARequestThatIsRefusedCausesNoHandshake(t *testing.T) {
	conversing(t, signer(signerAccepts), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		_, err := b.trySet("", 21, 5)
		require.ErrorContains(t, err, "above the cap")
		require.Empty(t, b.received(motorID))
	})
}

func TestAStopOnANewLinkRepeatsTheHandshake(t *testing.T) {
	conversing(t, signer(signerAccepts), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.set("", 10, 30)
		b.radio.loseLinks()
		time.Sleep(5 * time.Second)
		// The first stop is signed for the old link, and takes the counter's 0, which this simulation needs for a hello.
		require.Equal(t, []string{"hello", "0a", "00", "hello"}, slices.Compact(b.signed())[:4])
		require.True(t, b.running()[0].StopUnconfirmed)
		require.Contains(t, b.stop(motorID).Stopped[0].Problem, "may ignore a stop until it has been started up")
	})
	anyHello := strings.Replace(signer(signerAccepts), "02a55a55aaf000b101}", "02a55a55aaf0}", 1)
	conversing(t, anyHello, func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.set("", 10, 30)
		b.radio.outOfRange.Store(true)
		b.radio.loseLinks()
		time.Sleep(time.Second)
		// Another process has only the journal's record to go by.
		require.True(t, b.press().Stopped[0].Confirmed)
		require.Equal(t, []string{"hello", "0a", "00", "hello", "00"}, b.signed()[:5])
	})
}

// pressed is a Lelo that gives its password that long after each subscription, and then accepts it.
func pressed(after string) string {
	return `name: Tiani Harmony
services:
  - uuid: fff0
    characteristics:
      - {uuid: fff2, properties: [write]}
      - uuid: 0a11
        properties: [write, notify]
        notify: {every: ` + after + `, hex: "0102030405060708"}
        replies: {hex: "0100000000000000", after: 100ms}`
}

func TestAStartUpWaitsForTheOwnersButton(t *testing.T) {
	conversing(t, pressed("20s"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		require.Contains(t, b.stop(motorID).Stopped[0].Problem, "press its power button")
		require.Empty(t, b.running())
		require.Equal(t, []string{"0a120108000000000000", "0a120208000000000000"}, b.received(motorID))

		require.InDelta(t, 5, *b.set("", 10, 5).DurationSeconds, 0, "the wait takes nothing from the duration")
		require.Equal(t, []string{"0102030405060708", "0a120108000000000a00"}, b.received(motorID)[2:])
	})
	conversing(t, pressed("31s"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		_, err := b.trySet("", 10, 5)
		require.ErrorContains(t, err, "waited 30s for its owner to press its power button")
		require.Empty(t, b.received(motorID))
	})
}

func TestWhatChangesDuringAStartUpStillBinds(t *testing.T) {
	for name, change := range map[string]func(bench){
		"Stop":        func(b bench) { b.press() },
		"a lower cap": func(b bench) { b.limit(admin.GrantRequest{MaxPercent: new(5.0)}) },
		"less access": func(b bench) { b.grant(motorID, "read") },
	} {
		conversing(t, pressed("20s"), func(t *testing.T, b bench) {
			b.grant(motorID, "control")
			time.AfterFunc(10*time.Second, func() { change(b) })
			_, err := b.trySet("", 10, 5)
			require.Error(t, err, name)
			time.Sleep(time.Minute)
			require.NotContains(t, b.received(motorID), "0a120108000000000a00", name)
		})
	}
}

// trainer takes target power and resistance. zero is its answer to a target of 0 W, and data names its kind.
func trainer(zero, data string) string {
	return `name: Trainer
services:
  - uuid: "1826"
    characteristics:
      - {uuid: 2acc, properties: [read], hex: 024000000c000000}
      - {uuid: 2ad8, properties: [read], hex: 0000d0070100}
      - {uuid: 2ad6, properties: [read], hex: 0000e8030a00}
      - {uuid: ` + data + `, properties: [notify], notify: {every: 1s, repeat: true, hex: 4400180bb0009600}}
      - uuid: 2ad9
        properties: [write, indicate]
        replies:
          - {when: {hex: "00"}, hex: "800001", after: 30ms}
          - {when: {hex: "050000"}, hex: "` + zero + `", after: 30ms}
          - {when_prefix: {hex: "05"}, hex: "800501", after: 30ms}
          - {when_prefix: {hex: "04"}, hex: "800403", after: 30ms}`
}

func TestATrainerIsDrivenWhileItsPowerIsWatched(t *testing.T) {
	conversing(t, trainer("800501", "2ad2"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.set("", 20, 10)
		for reading, want := range map[string]float64{"power": 150, "cadence": 88} {
			require.InDelta(
				t,
				want,
				b.watch(watch.Request{Device: motorID, Condition: named(reading)}).Readings[0].Value,
				0,
			)
		}
		require.True(t, b.stop(motorID).Stopped[0].Confirmed)
		require.Equal(t, []string{"00", "056400", "050000"}, b.received(motorID))

		_, err := b.setLevels(motorID, percents{"power": 10, "resistance": 10}, false)
		require.ErrorContains(t, err, "cannot run together")
		_, err = b.trySet("resistance", 20, 10)
		require.ErrorContains(t, err, "refused it: the value is not valid")
		require.Equal(t, []string{"04c800", "050000"}, b.received(motorID)[3:])
	})
}

func TestAStopThatTheDeviceRefusesStaysOwed(t *testing.T) {
	conversing(t, trainer("800505", "2ad2"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		b.set("", 20, 10)
		result, err := b.StopDevice(t.Context(), agent, hub.StopDeviceRequest{Device: motorID})
		require.NoError(t, err)
		require.False(t, result.Stopped[0].Confirmed)
		require.Contains(t, result.Stopped[0].Problem, "refused it: another app has control")
		require.Len(t, b.running(), 1)
		_, err = b.trySet("", 10, 10)
		require.ErrorContains(t, err, "refused it")
	})
}

func TestATreadmillStaysLocked(t *testing.T) {
	conversing(t, trainer("800501", "2acd"), func(t *testing.T, b bench) {
		b.grant(motorID, "control")
		_, err := b.trySet("", 10, 10)
		require.ErrorContains(t, err, "locked and not driven")
		require.Empty(t, b.received(motorID))
	})
}

func TestAnOutputRunsNoLongerThanItsProfileAllows(t *testing.T) {
	const dodge = "name: J-Dodge\nservices: {uuid: ffa0, characteristics: {uuid: ffa1, properties: [write]}}"
	conversing(t, dodge, func(t *testing.T, b bench) {
		b.limit(admin.GrantRequest{Level: "control", MaxPercent: new(100.0), Unlock: []string{"spray"}})
		require.Contains(t, b.set("spray", 100, 30).Shortened, "at most 1s")
		time.Sleep(time.Minute)
		require.InDelta(t, 1, b.timesOf("a02400000000")[0]-b.timesOf("a024010001ff")[0], 0.01)
	})
}

func TestADeviceThatForgetsItsStartUpGetsItAgain(t *testing.T) {
	const tail = "-c5e7-47c7-8a6e-47ebc99d80e8"
	conversing(t, `name: SF Little Secret
manufacturer_data: {0x005d: "00002758"}
services:
  uuid: 51361500`+tail+`
  characteristics: [{uuid: 51361501`+tail+`, properties: [write]}, {uuid: 51361502`+tail+`, properties: [write]}]`,
		func(t *testing.T, b bench) {
			b.grant(motorID, "control")
			b.set("", 10, 0.5)
			b.set("", 20, 0.5)
			time.Sleep(10 * time.Second)
			b.set("", 10, 0.5)
			require.Equal(t, []string{"01", "0a0a0a0a", "14141414", "00000000", "01", "0a0a0a0a"}, b.received(motorID))
		})
}
