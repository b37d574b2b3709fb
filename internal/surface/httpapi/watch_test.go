package httpapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// sensors has a beacon whose temperature goes up by a degree at each interval, and a band that answers a write with a
// heart rate of 200.
func sensors(interval time.Duration, changes int) string {
	var rising []string
	for i := 1; i <= changes; i++ {
		rising = append(
			rising,
			fmt.Sprintf(`{after: %v, service_data: {fcd2: "4057%02x"}}`, time.Duration(i)*interval, i),
		)
	}
	return `
devices:
  - {id: room, connectable: false, service_data: {fcd2: "405700"}, advertisement_changes: [` + strings.Join(rising, ",") + `]}
  - id: ` + bandID + `
    services:
      - uuid: 180d
        characteristics:
          - {uuid: 2a37, properties: [notify, write], notify: {every: 1s, hex: "0048"}, replies: [{hex: ["00c8", "0048"]}]}
`
}

func TestAWatchGoesThroughAGatewayAndOutlastsIt(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		p := s.startGateway("pi", bletest.NewPeripheral(t, sensors(10*time.Second, 3)), everything)
		defer p.end()
		agent, owner := s.inLab(auth.Agent), s.inLab(auth.Owner)
		warm := object{"device": "room" + p.tag, "reading": "temperature", "above": 1}
		require.Equal(t, "guard_denied", s.tool(agent, "watch_device", warm).at("reason"))
		for _, id := range []string{"room", bandID} {
			s.ok(owner, "PUT /api/devices/ble/"+id+p.tag+"/access", object{"access": "read"})
		}
		result := s.tool(agent, "watch_device", warm)
		require.Equal(
			t,
			[]any{"condition", 3.0},
			[]any{result.at("ended_by"), result.at("readings", 0, "count")},
			result.text,
		)

		pulse := object{"device": bandID, "reading": "heart_rate", "above": 150}
		waiting := s.begin(agent, "watch_device", pulse)
		time.Sleep(5 * time.Second)
		s.ok(s.role(auth.Owner), "POST /api/signals", object{"name": "more"})
		time.Sleep(2 * time.Second)
		require.Empty(t, waiting, "another tenant's signal is not heard")
		s.ok(owner, "POST /api/signals", object{"name": "less"})
		result = <-waiting
		require.Equal(
			t,
			[]any{"signal", 72.0},
			[]any{result.at("ended_by"), result.at("readings", 0, "value")},
			result.text,
		)

		pulse["cursor"] = result.at("cursor")
		require.Equal(t, "config_error", s.tool(s.inLab(auth.Agent), "watch_device", pulse).at("reason"))
		waiting = s.begin(agent, "watch_device", pulse)
		time.Sleep(time.Second)
		s.labHub().Bridges().DropAll("the network failed")
		result = <-waiting
		require.Equal(t, "disconnect", result.at("ended_by"))

		pulse["cursor"], pulse["above"] = result.at("cursor"), 70
		result = s.tool(agent, "watch_device", pulse)
		require.Equal(
			t,
			[]any{"condition", 1.0},
			[]any{result.at("ended_by"), result.at("readings", 0, "count")},
			result.text,
		)
		status := s.tool(agent, "device_status", object{"device": bandID})
		require.Contains(t, status.at("link", "suggests"), "not the Bluetooth link", status.text)
	})
}

func TestAWatchWorksOnABridgeThatListsOnlyServices(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		e := s.attach(s.role(auth.Bridge), baseHello)
		s.grant("dev%2F1", "read")
		watched := s.begin(s.role(auth.Agent), "watch_device", nil)
		e.answer("subscribe", `"ok":false,"error":"it does not notify"`)
		e.answer("read", `"ok":true,"hex":"57"`)
		e.answer("subscribe", `"ok":true`)
		e.answer("read", `"ok":false,"error":"not readable"`)
		e.say(`{"type":"value","deviceId":"dev/1",` + heartRate + `,"hex":"0048"}`)
		result := <-watched
		require.Equal(
			t,
			[]any{87.0, 72.0, nil},
			[]any{
				result.at("readings", 0, "value"),
				result.at("readings", 1, "value"),
				result.at("notes"),
			},
			result.text,
		)
	})
}

// The delay runs from just before the cause until the waiting call's answer has been read. A notification's cause is a
// write to the device, so its delay includes that write's way there.
func BenchmarkAWaitingCallWakes(b *testing.B) {
	const interval, rounds = 207 * time.Millisecond, 100
	for _, route := range []string{"local", "gateway"} {
		for _, cause := range []string{"notified", "advertised", "signal"} {
			b.Run(route+"/"+cause, func(b *testing.B) {
				device, began := bletest.NewPeripheral(b, sensors(interval, rounds+5)), time.Now()
				s := newSiteWith(b, Settings{}, device)
				agent, owner, tag := s.role(auth.Agent), s.role(auth.Owner), ""
				if route == "gateway" {
					agent, owner, tag = s.inLab(
						auth.Agent,
					), s.inLab(
						auth.Owner,
					), s.startGateway(
						"pi",
						device,
						everything,
					).tag
				}
				for _, id := range []string{"room", bandID} {
					s.ok(owner, "PUT /api/devices/ble/"+id+tag+"/access", object{"access": "write"})
				}
				var delays []time.Duration
				for range min(b.N, rounds) {
					step := time.Since(began.Add(-interval/2))/interval + 1
					causedAt := began.Add(step * interval)
					tool, arguments := "check_signals", object{"wait_seconds": 5}
					switch cause {
					case "notified":
						tool, arguments = "watch_device", object{
							"device":  bandID + tag,
							"reading": "heart_rate",
							"above":   150,
						}
					case "advertised":
						tool, arguments = "watch_device", object{
							"device":  "room" + tag,
							"reading": "temperature",
							"equals":  int(step),
						}
					}
					waiting := s.begin(agent, tool, arguments)
					time.Sleep(time.Until(causedAt))
					switch cause {
					case "notified":
						s.begin(
							agent,
							"write_bluetooth_device",
							object{"device": bandID + tag, "characteristic": "2a37", "value_hex": "01"},
						)
					case "signal":
						s.ok(owner, "POST /api/signals", object{"name": "less"})
					}
					result := <-waiting
					delays = append(delays, time.Since(causedAt))
					require.True(
						b,
						result.at("ended_by") == "condition" || result.at("signals", 0, "new_count") == 1.0,
						result.text,
					)
				}
				slices.Sort(delays)
				b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
				b.ReportMetric(slices.Max(delays).Seconds()*1000, "max-ms")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
