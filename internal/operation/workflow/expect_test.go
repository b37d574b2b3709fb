package workflow_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func reads(characteristic, expect string) string {
	return fmt.Sprintf("action: read, characteristic: %s, expect: {%s}", characteristic, expect)
}

func hears(characteristic, expect string) string {
	return fmt.Sprintf("action: subscribe, characteristic: %s, expect: {%s}", characteristic, expect)
}

const exchanging = "action: exchange, write_characteristic: ffe1, notify_characteristic: ffe1, " + guards + ", "

func bursts(expect string) string {
	return exchanging + "value: {text: burst}, read_back: true, expect: {" + expect + "}"
}

// verdicts has each step's message, which is empty if it passes.
var verdicts = []struct{ step, message string }{
	{"action: inspect, expect: {service_count_at_least: 3}", ""},
	{
		"action: inspect, expect: {service_count_at_least: 4}",
		"service_count_at_least: expected at least 4 services, got 3 services",
	},

	{reads("ffe1", "equals_hex: 0100, contains_hex: 00, min_length: 2"), ""},
	{reads("ffe1", "min_length: 1, equals_hex: 64"), "equals_hex: expected 64, got 0100"},
	{reads("ffe1", "contains_hex: 10"), "contains_hex: expected bytes that contain 10, got 0100"},
	{reads("ffe1", "min_length: 3"), "min_length: expected at least 3 bytes, got 2 bytes"},
	{reads("ffe2", "equals_utf8: busy, contains_utf8: us"), ""},
	{reads("ffe2", "equals_utf8: ''"), `equals_utf8: expected "", got "busy"`},
	{reads("ffe2", "contains_utf8: done"), `contains_utf8: expected text that contains "done", got "busy"`},

	{reads("2a19", "decoded: {battery_level: 100.0}"), ""},
	{reads("2a19", "decoded: {battery_level: {min: 100, max: 0x64}}"), ""},
	{reads("2a19", "decoded: {battery_level: {max: 99.5}}"), "decoded.battery_level: expected at most 99.5, got 100 %"},
	{reads("2a19", "decoded: {battery_level: full}"), "decoded.battery_level: expected full, got 100 %"},
	{reads("2a26", "decoded: {firmware_revision: 1.10}"), ""},
	{reads("2a26", "decoded: {firmware_revision: 1.1}"), "decoded.firmware_revision: expected 1.1, got 1.10"},
	{
		reads("2a26", "decoded: {firmware_revision: {min: 1}}"),
		"decoded.firmware_revision: expected at least 1, got 1.10, which is not a number",
	},
	{
		reads("2a19", "decoded: {battery: 1}"),
		"decoded.battery: expected 1, got no such field; the fields are battery_level",
	},
	{
		reads("2a6e", "decoded: {temperature: {max: 30}}"),
		"decoded.temperature: expected at most 30, got no value (not available); the fields are temperature",
	},
	{
		reads("2a6d", "decoded: {pressure: {min: 0}}"),
		"decoded.pressure: expected at least 0, got 01, which cannot be decoded",
	},
	{
		reads("ffe1", "decoded: {value: 1}"),
		"decoded.value: expected 1, got 0100, which is in no known format and so has no fields",
	},

	{hears("2a37", "decoded: {heart_rate: {min: 60, max: 80}, sensor_contact: yes, rr_intervals: [833, 1000]}"), ""},
	{
		hears("2a37", "decoded: {heart_rate: {max: 79}}"),
		"decoded.heart_rate: expected at most 79, got 80 bpm (notification 2)",
	},
	{
		hears("2a37", "decoded: {sensor_contact: {equals: false}}"),
		"decoded.sensor_contact: expected false, got true (notification 2)",
	},
	{
		hears("2a37", "decoded: {rr_intervals: {max: 900}}"),
		"decoded.rr_intervals: expected at most 900, got 833 1000 ms (notification 2)",
	},
	{
		hears("2a37", "decoded: {pulse: 1}"),
		"decoded.pulse: expected 1, got no such field in 3 notifications; the fields are heart_rate, sensor_contact, rr_intervals",
	},
	{
		hears("2a6f", "decoded: {humidity: 100}"),
		"decoded.humidity: expected 100, got no value (not available); the fields are humidity (notification 2)",
	},
	{hears("2a6d", "decoded: {pressure: 0.1}"), "decoded.pressure: expected 0.1, got 01, which cannot be decoded"},
	{hears("ffe1", "decoded: {value: 1}"), "decoded.value: expected 1, got no notification"},

	{hears("2a19", "notification_count: 3, notifications_at_least: 3, notifications_at_most: 3"), ""},
	{hears("2a19", "notification_count: 1") + ", duration: 1500ms", ""},
	{hears("2a19", "notification_count: 0"), "notification_count: expected 0 notifications, got 3 notifications"},
	{
		hears("2a19", "notifications_at_least: 4"),
		"notifications_at_least: expected at least 4 notifications, got 3 notifications",
	},
	{
		hears("2a19", "notifications_at_most: 2"),
		"notifications_at_most: expected at most 2 notifications, got 3 notifications",
	},
	{hears("ffe1", "final_notification: {hex: 01}"), "final_notification.hex: expected 01, got no notification"},

	{
		bursts(
			"notifications_contain_utf8: [ok, n=1], notification_contains_utf8: end, notification_utf8_counts: {n=: 2, x: 0}",
		),
		"",
	},
	{bursts("notifications_contain_hex: 6f6b, notification_contains_hex: [3d31], contains_utf8: end"), ""},
	{
		bursts(
			"final_notification: {utf8: n=2 end, utf8_contains: '2', utf8_endswith: end, hex: 6e3d3220656e64, hex_contains: 20}",
		),
		"",
	},
	{bursts("cleanup: {ok: true, started_count: 1, stopped_count: 1, failure_count: 0, errors: []}"), ""},
	{
		bursts("notification_contains_utf8: okn"),
		`notifications_contain_utf8: expected a notification with text that contains "okn", got 0 of 3 notifications; the last was "n=2 end"`,
	},
	{
		bursts("notification_contains_hex: ff"),
		"notifications_contain_hex: expected a notification with bytes that contain ff, got 0 of 3",
	},
	{
		bursts("notification_utf8_counts: {n=: 1}"),
		`notification_utf8_counts: expected 1 notification with text that contains "n=", got 2 of 3`,
	},
	{
		bursts("final_notification: {utf8_endswith: n=2}"),
		`final_notification.utf8_endswith: expected text that ends with "n=2", got "n=2 end"`,
	},
	{bursts("cleanup: {stopped_count: 2}"), "cleanup.stopped_count: expected 2, got 1"},
	{bursts("equals_utf8: burst"), `equals_utf8: expected "burst", got "n=2 end"`},
	{
		"action: write, characteristic: 2a6e, value: {hex: 6608}, read_back: true, expect: {decoded: {temperature: 21.5}}, " + guards,
		"",
	},
	{written + "read_back: true, expect: {equals_hex: 02}", "equals_hex: expected 02, got 01"},

	{hears("2a19", "notification_count: 2") + ", until: {equals_hex: 62}", ""},
	{listening + "until: {equals_hex: 00}", "until.equals_hex: expected 00 within 5s, got 61 (the last value seen)"},
	{exchanging + "value: {text: burst}, until: {contains_utf8: n=}, expect: {notification_count: 2}", ""},
	{
		exchanging + "value: {text: hush}, until: {min_length: 1}, duration: 2",
		"until.min_length: expected at least 1 byte within 2s, got no value",
	},

	// The buffer keeps 16,384 of ffe4's 20,000.
	{
		hears(
			"ffe4",
			"notifications_at_least: 16384, notifications_at_most: 20000, notifications_contain_hex: 1f4e0000",
		),
		"",
	},
	{
		hears("ffe4", "notification_count: 16384"),
		"notification_count: expected 16384 notifications, got 16384 notifications, and 3616 more were dropped unseen",
	},
	{hears("ffe4", "notifications_at_most: 19999"), "notifications_at_most: expected at most 19999"},
	{hears("ffe4", "notification_utf8_counts: {absent: 0}"), "notification_utf8_counts: expected 0"},
}

func TestExpectations(t *testing.T) {
	for _, c := range verdicts {
		inLab(t, func(t *testing.T, l *lab) {
			l.caller.ResultBytes = 100_000
			step := l.last(look, "{id: s, "+c.step+"}")
			require.Equal(t, c.message == "", step.OK, "%s: %s", c.step, step.Message)
			if !step.OK {
				require.Contains(t, step.Message, c.message, c.step)
				require.Equal(t, []any{ble.AssertionFailed, 3}, []any{step.Reason, step.ExitCode})
				require.Equal(
					t,
					fmt.Sprintf("%s: expected %s, got %s", step.Check, step.Expected, step.Actual),
					step.Message,
				)
			}
		})
	}
}

func TestExpectationsSeeMoreThanTheResultLists(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.caller = agent
		step := asJSON(
			t,
			l.last(
				"{id: s, "+hears(
					"ffe3",
					"notification_count: 3000, notifications_contain_hex: dc050000, final_notification: {hex: b70b0000}",
				)+"}",
			),
		)
		require.Equal(t, true, step["ok"], step["message"])
		require.Less(t, len(step["notifications"].([]any)), 100)
		require.Zero(t, l.device.Activity(tagID).Subscriptions)
	})
}
