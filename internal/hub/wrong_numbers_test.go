package hub_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
)

// notifying is a device with one characteristic, which notifies these values, one a second.
func notifying(service, characteristic string, values ...string) string {
	return fmt.Sprintf(`
devices:
  - id: %s
    name: Sensor
    services:
      - uuid: %q
        characteristics:
          - {uuid: %q, properties: [notify], notify: {every: 1s, hex: ["%s"]}}
          #characteristic
`, tagID, service, characteristic, strings.Join(values, `", "`))
}

func TestRealDevicesRecordsGiveTheRightValues(t *testing.T) {
	for _, tc := range []struct {
		name, service, characteristic, value string
		// want has nil for a field that must have no value.
		want map[string]any
	}{
		{
			"a treadmill's filler", "1826", "2acd", "9e04520316038c05001400ff7f1c01ff7f6000ffffff8002",
			map[string]any{"speed": 8.5, "elevation_gain": 28.4, "elevation_loss": nil},
		},
		{
			"a scale with no body fat", "181b", "2a9c", "0226e9070309070f2800027035",
			map[string]any{"body_fat": nil, "weight": 68.4, "date": "2025-03-09"},
		},
		{
			"a big-endian cuff", "1810", "2a35", "56800052000000e9070504080a000047000000",
			map[string]any{"systolic": 128.0, "pulse_rate": 71.0},
		},
		{
			"a bike with an unflagged field", "1826", "2ad2", "fa09be0a280aaa00a0002607000900910084001f00fffffffa00",
			map[string]any{"speed": 27.5, "total_distance": 1830.0, "average_cadence": 80.0, "power": 145.0},
		},
		{
			"a padded bike record", "1826", "2ad2", "6402180bb0000c00bb008300",
			map[string]any{"cadence": 88.0, "resistance": 12.0, "power": 187.0, "heart_rate": 131.0},
		},
		{"a thermometer", "181a", "2a1f", "dbff", map[string]any{"temperature": -3.7}},
		{
			"a cross trainer", "1826", "2ace", "040100d0021202005f00",
			map[string]any{"speed": 7.2, "total_distance": 530.0, "power": 95.0},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inLab(t, notifying(tc.service, tc.characteristic, tc.value), func(t *testing.T, l lab) {
				heard := l.subscribe(tc.characteristic, listen.Window{Duration: 2})
				for name, want := range tc.want {
					var got any
					if field := heard.Notifications[0].Decoded.Fields.Named(name); field != nil {
						got = field.Value
					}
					require.Equal(t, want, got, name)
				}
			})
		})
	}
}

// The second record's pulse, read by its flags, is over ten million.
var cuffWithABadRecord = notifying("1810", "2a35", "04780050005d004200", "047a0051005e000044010203")

func TestAShiftedFieldIsInNoSummaryAndMeetsNoCondition(t *testing.T) {
	inLab(t, cuffWithABadRecord, func(t *testing.T, l lab) {
		heard := l.subscribe("2a35", listen.Window{Duration: 5, Condition: above("pulse_rate", 100)})
		require.Equal(t, stream.EndedByDuration, heard.EndedBy)
		summary := heard.Summary[0]
		require.Equal(t, []int{2, 1}, []int{summary.Count, summary.MalformedCount})
		require.Equal(t, listen.Range{Min: 66, Max: 66, Last: 66, Unit: "bpm"}, summary.Fields["pulse_rate"])
		require.Equal(t, listen.Range{Min: 120, Max: 122, Last: 122, Unit: "mmHg"}, summary.Fields["systolic"])
	})
	inLab(t, cuffWithABadRecord, func(t *testing.T, l lab) {
		result := l.watch(watch.Request{Device: tagID, Condition: above("pulse_rate", 100), Seconds: new(5.0)})
		require.EqualValues(t, "duration", result.EndedBy)
		require.Equal(t, []string{"pulse_rate uncertain"}, shown(result))
		require.Equal(t, []float64{2, 66, 66, 66}, statistics(result.Readings[0]))
	})
}

func TestWatchingAMachineLeavesItsControlPointAlone(t *testing.T) {
	bike := strings.Replace(notifying("1826", "2ad2", "4100c800"), "#characteristic", `
          - {uuid: 2ad9, properties: [write, indicate]}
          - {uuid: 2acc, properties: [read], hex: "824000000ca00000"}`, 1)
	inLab(t, bike, func(t *testing.T, l lab) {
		require.Equal(t, []string{"power 200 W"}, shown(l.watch(watch.Request{Device: tagID, Seconds: new(2.0)})))
		require.Equal(t, 1, l.activity().Subscriptions)
	})
}
