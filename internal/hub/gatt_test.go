package hub_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

func TestEverySpellingOfACharacteristic(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		for _, spelling := range []string{
			"2a19", "0x2A19", "00002A19-0000-1000-8000-00805F9B34FB", "battery_level",
			"Battery Level", "180f/2a19", "battery/battery-level", "2a19#1",
		} {
			result := l.read(tagID, spelling)
			require.Equal(t, []string{spelling, "100 %"}, []string{result.Characteristic, result.Decoded.String()})
		}
		for spelling, reason := range map[string]ble.Reason{
			"2a20": ble.ProtocolError, "ffe0/2a19": ble.ProtocolError,
			"2a19#2": ble.ProtocolError, "ffe2": ble.ProtocolError,
			"": ble.ConfigError, "2a19#0": ble.ConfigError, "a/b/c": ble.ConfigError, "/2a19": ble.ConfigError,
		} {
			bletest.RequireReason(t, errorOf(l.tryRead(tagID, spelling)), reason)
		}
	})
}

func TestEachInstanceOfARepeatedUUIDStandsAlone(t *testing.T) {
	inLab(t, tag+`      - uuid: 180f
        characteristics:
          - {uuid: 2a19, properties: [read, notify], hex: "0a", notify: {every: 1500ms, hex: "09"}}
`, func(t *testing.T, l lab) {
		for _, ambiguous := range []string{"2a19", "180f/battery_level"} {
			failure := bletest.RequireReason(t, errorOf(l.tryRead(tagID, ambiguous)), ble.ConfigError)
			require.Equal(t, []string{"2a19#1", "2a19#2"}, failure.Details["candidates"])
		}
		services := l.inspect(0).Profile.Services
		require.Equal(t, "64", l.read(tagID, services[0].Characteristics[0].Selector).Data.Hex)
		require.Equal(t, "0a", l.read(tagID, services[2].Characteristics[0].Selector).Data.Hex)
		require.Equal(t, "0a", l.read(tagID, "180f#2/2a19").Data.Hex)

		probe, err := l.Probe(t.Context(), agent, diagnose.ProbeRequest{Target: on(tagID), MaxReads: 9})
		require.NoError(t, err)
		require.Equal(t, []string{"2a19#2", "0a"}, []string{probe.Reads[2].Selector, probe.Reads[2].Data.Hex})

		heard, err := l.Observe(t.Context(), agent, listen.ObserveRequest{
			Target: on(tagID), Characteristics: []string{"2a19#1", "2a19#2"}, Window: listen.Window{Duration: 1.7},
		})
		require.NoError(t, err)
		require.Equal(t, []string{"63", "09"}, hexOf(heard.Heard))
		require.Equal(t, []string{"2a19#1", "2a19#2"},
			[]string{heard.Notifications[0].Selector, heard.Notifications[1].Selector})
	})
}

func TestAnOldReferenceNeverReachesADifferentCharacteristic(t *testing.T) {
	const simulation = `
devices:
  - id: C0:00:00:00:00:01
    services:
      - uuid: aaa0
        characteristics:
          - {uuid: c001, properties: [write], replies: [{when: {hex: ee}, change_services: true, disconnect: %v}]}
          - {uuid: c002, properties: [write]}
          - {uuid: c003, properties: [write]}
          - {uuid: c003, properties: [write]}
    changed_services:
      - uuid: bbb0
        characteristics:
          - {uuid: c002, properties: [write]}
          - {uuid: c003, properties: [write]}
      - uuid: aaa0
        characteristics:
          - {uuid: c003, properties: [write]}
          - {uuid: c003, properties: [write]}
          - {uuid: c001, properties: [write]}
`
	for _, disconnect := range []bool{false, true} {
		inLab(t, fmt.Sprintf(simulation, disconnect), func(t *testing.T, l lab) {
			require.NoError(t, l.write(owner, "c001", "ee"))
			require.NoError(t, errorOf(l.Probe(t.Context(), agent, diagnose.ProbeRequest{
				Target: on(tagID), MaxReads: 9,
			})), "a probe does not list these")
			for _, moved := range []string{"c002", "c003#1", "c003#2", "aaa0/c003#1"} {
				require.ErrorIs(t, l.write(owner, moved, "ba"), ble.ErrTableChanged, moved)
			}
			require.NoError(t, l.write(owner, "c001", "01"), "it is the same characteristic at a new handle")
			l.inspect(0)
			require.NoError(t, l.write(owner, "c002", "02"))
			require.Equal(t, []string{"ee", "01", "02"}, l.device.WrittenHex())
		})
	}
}

func TestTheDeviceGetsExactlyTheWriteThatWasAskedFor(t *testing.T) {
	for mtu, limit := range map[string]*int{"23": new(20), "unknown": nil} {
		inLab(t, tagWith("mtu: "+mtu, ""), func(t *testing.T, l lab) {
			require.Equal(t, limit, l.inspect(0).MaxWriteWithoutResponse)
			write := func(payload diagnose.Payload) (*diagnose.WriteResult, error) {
				payload.Confirmation = confirmed
				return l.Write(t.Context(), owner, diagnose.WriteRequest{
					Target: on(tagID), Characteristic: "ffe1", Payload: payload,
				})
			}
			long := strings.Repeat("a", 21)
			for _, bad := range []diagnose.Payload{
				{}, {HexValue: new("")}, {HexValue: new("0x")}, {HexValue: new("abc")},
				{Base64Value: new("Af8")}, {HexValue: new("01"), TextValue: new("a")},
				{TextValue: &long}, {TextValue: new(strings.Repeat("a", 513)), Response: true},
			} {
				bletest.RequireReason(t, errorOf(write(bad)), ble.ConfigError)
			}
			require.NoError(t, errorOf(write(diagnose.Payload{Base64Value: new("Af8="), HexValue: new("")})))
			result, err := write(diagnose.Payload{TextValue: &long, Response: true, ReadBack: true})
			require.NoError(t, err)
			require.Equal(t, long, result.ReadBack.UTF8)

			writes := l.device.Writes()
			require.Equal(t, []string{"01ff", strings.Repeat("61", 21)}, l.device.WrittenHex())
			require.Equal(t, []bool{false, true}, []bool{writes[0].Response, writes[1].Response})
		})
	}
}

func TestAFailedReadBackSaysThatTheWriteWasSent(t *testing.T) {
	simulation := tagWith("", "- {uuid: ffe3, properties: [read, write], read_error: 0x0e}\n"+
		"          - {uuid: ffe4, properties: [write]}")
	inLab(t, simulation, func(t *testing.T, l lab) {
		payload := hexPayload("01")
		payload.ReadBack = true
		write := func(characteristic string) error {
			return errorOf(l.Write(t.Context(), owner, diagnose.WriteRequest{
				Target: on(tagID), Characteristic: characteristic, Payload: payload,
			}))
		}
		require.ErrorContains(t, write("ffe4"), "cannot be read back")
		require.Empty(t, l.device.Writes())
		require.ErrorContains(t, write("ffe3"), "the write was sent")
		require.Len(t, l.device.Writes(), 1)
		log, err := l.shell.Audit(t.Context(), owner, activity.Request{Limit: 1})
		require.NoError(t, err)
		require.Equal(t, "written, then protocol_error", log.Entries[0].Outcome)
	})
}

func TestDescriptorsGiveACustomValueItsMeaning(t *testing.T) {
	simulation := tagWith("", `- uuid: ffe3
            properties: [read, notify]
            hex: 2efb
            notify: {hex: "0100"}
            descriptors: [{uuid: 2901, text: Probe}, {uuid: 2904, hex: 0e fe 2f27 01 0000}]`)
	inLab(t, simulation, func(t *testing.T, l lab) {
		require.Equal(t, "-12.34 °C", l.read(tagID, "ffe3").Decoded.String())
		require.Equal(t, "0.01 °C", l.subscribe("ffe3", listen.Window{}).Notifications[0].Decoded.String())

		descriptor, err := l.Read(t.Context(), agent, diagnose.ReadRequest{
			Target: on(tagID), Characteristic: "ffe3", Descriptor: "0x2901",
		})
		require.NoError(t, err)
		require.Equal(t, "Probe", descriptor.Data.UTF8)
		bletest.RequireReason(t, errorOf(l.Read(t.Context(), agent, diagnose.ReadRequest{
			Target: on(tagID), Characteristic: "ffe3", Descriptor: "2902",
		})), ble.ConfigError)
	})
}

func TestAProbePagesAndCarriesOnPastFailures(t *testing.T) {
	inLab(t, tagWith("disconnect_after: 500ms", `- {uuid: ffe3, properties: [read], latency: 1s}
          - {uuid: ffe4, properties: [read], requires_pairing: true}
          - {uuid: ffe5, properties: [read], hex: "05"}
          - {uuid: ffe6, properties: [read]}`), func(t *testing.T, l lab) {
		result, err := l.Probe(t.Context(), agent, diagnose.ProbeRequest{Target: on(tagID), ReadOffset: 2, MaxReads: 3})
		require.NoError(t, err)
		require.Equal(t, "more_with_failures", result.Status)
		require.Equal(t, map[string]int{"device_unavailable": 1, "permission_denied": 1},
			result.ReadPage.FailureReasons)
		require.Equal(t, "05", result.Reads[2].Data.Hex)
		require.Equal(t, 5, *result.NextReadOffset)

		result, err = l.Probe(t.Context(), agent, diagnose.ProbeRequest{
			Target: on(tagID), ReadOffset: math.MaxInt, MaxReads: math.MaxInt,
		})
		require.NoError(t, err)
		require.Equal(t, "complete", result.Status)
		require.Empty(t, result.Reads)
	})
}

func TestLongListsComeInPagesThatFitAndMissNothing(t *testing.T) {
	const services, each = 30, 5
	var simulation strings.Builder
	simulation.WriteString("devices:\n  - id: " + tagID + "\n    rssi: -20\n    services:\n")
	for s := range services {
		fmt.Fprintf(&simulation, "      - uuid: a%03x\n        characteristics:\n", s)
		for c := range each {
			fmt.Fprintf(&simulation, "          - {uuid: c%02x%x, properties: [read], hex: %q}\n", s, c,
				strings.Repeat("ff", 512*(c%2)))
		}
	}
	for d := range 300 {
		fmt.Fprintf(&simulation, "  - {id: crowd%d, rssi: %d}\n", d, -30-d%60)
	}
	inLab(t, simulation.String(), func(t *testing.T, l lab) {
		fits := func(result any) {
			encoded, err := json.Marshal(result)
			require.NoError(t, err)
			require.LessOrEqual(t, len(encoded), agent.ResultBytes)
		}
		listed, read := map[string]int{}, map[string]int{}
		for more := true; more; {
			page := l.inspect(len(listed))
			fits(page)
			for _, service := range page.Profile.Services {
				for _, char := range service.Characteristics {
					listed[char.UUID]++
				}
			}
			more = page.Profile.Page.HasMore
		}
		for next := new(0); next != nil; {
			page, err := l.Probe(t.Context(), agent, diagnose.ProbeRequest{
				Target: on(tagID), MaxReads: 32, ReadOffset: *next, IncludeProfile: *next == 0,
			})
			require.NoError(t, err)
			fits(page)
			for _, reading := range page.Reads {
				read[reading.Characteristic]++
			}
			next = page.NextReadOffset
		}
		require.Len(t, listed, services*each)
		require.Equal(t, listed, read)

		scan, err := l.Scan(t.Context(), agent, diagnose.ScanRequest{Timeout: 5})
		require.NoError(t, err)
		fits(scan)
		require.Equal(t, 301, scan.Count+scan.Page.RemainingCount)
		for _, device := range scan.Devices {
			require.Greater(t, *device.RSSI, -45)
		}
	})
}

func TestTimesOutOfRangeAreRefusedAtOnce(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		start := time.Now()
		for _, seconds := range []float64{-1, 601, math.NaN(), math.Inf(1)} {
			bletest.RequireReason(t, errorOf(l.Scan(t.Context(), agent, diagnose.ScanRequest{
				Timeout: seconds,
			})), ble.ConfigError)
			bletest.RequireReason(t, errorOf(l.trySubscribe(agent, "2a19", listen.Window{
				Duration: seconds,
			})), ble.ConfigError)
		}
		require.Zero(t, time.Since(start))
		require.Zero(t, l.activity().Connects)
	})
}

func FuzzSelectorsReferencesAndCursors(f *testing.F) {
	f.Add("name:Tag", "180f#1/battery_level#1", "")
	f.Add("id:c0-00-00-00-00-01", "0x2A19", "abcdef.12")
	l := newLab(f, tag, nil)
	f.Fuzz(func(t *testing.T, device, characteristic, cursor string) {
		_, err := l.Subscribe(t.Context(), agent, listen.SubscribeRequest{
			Target: on(device), Characteristic: characteristic, Window: listen.Window{Cursor: cursor},
		})
		if err != nil {
			require.NotEqual(t, ble.UnexpectedError, ble.AsError(err).Reason, err)
		}
	})
}
