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

func asks(text, expect string) string {
	return exchanging + "value: {text: " + text + "}, expect: {" + expect + "}"
}

// afterStale is an exchange that hears "stale OK" before its write, and "new" after.
const afterStale = "action: exchange, write_characteristic: ffec, notify_characteristic: ffec, value: {text: a}, " +
	guards + ", "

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

	{reads("ffe2", `matches_utf8: '^b\w+$', not_matches_utf8: '\d', matches_hex: '62|62..7379'`), ""},
	{reads("ffe2", "not_contains_utf8: [ERROR, done], not_contains_hex: [27, ff]"), ""},
	{reads("ffe2", "matches_utf8: ^us"), `matches_utf8: expected text that matches ^us, got "busy"`},
	{reads("ffe2", "matches_hex: 27"), `matches_hex: expected hex that matches 27, got 62757379`},
	{reads("ffe2", "not_matches_utf8: s."), `not_matches_utf8: expected text that does not match s., got "busy"`},
	{reads("ffe2", "not_contains_utf8: [x, us]"), `not_contains_utf8: expected text without "us", got "busy"`},
	{reads("ffe2", "not_contains_hex: 7573"), `not_contains_hex: expected bytes without 7573, got 62757379`},
	{reads("ffec", "equals_utf8: old") + ", descriptor: 2901", ""},

	// The device answers "ER", "ROR 7\r" and "\n> ". BLEA's keys look at each by itself.
	{asks("split", "notification_utf8_counts: {ERROR: 0}"), ""},
	{
		asks("split", "joined: {not_contains_utf8: ERROR}"),
		`joined.not_contains_utf8: expected text without "ERROR", got "ERROR 7\r\n> "`,
	},
	{asks("split", "joined: {not_contains_hex: 5252}"), "joined.not_contains_hex: expected bytes without 5252"},
	{asks("split", `joined: {not_matches_utf8: 'ERROR \d'}`), "joined.not_matches_utf8"},
	{asks("split", `joined: {equals_utf8: "ERROR 7\r\n> ", matches_utf8: '^ERROR \d\r\n', contains_hex: 0d0a}`), ""},
	{asks("hush", "joined: {contains_utf8: OK}"), `joined.contains_utf8: expected text that contains "OK", got ""`},
	{asks("split", "notification_count: 2") + ", until: {contains_utf8: ERROR}", ""},
	{asks("split", "notification_count: 3") + `, until: {joined: {matches_utf8: '\d\r\n'}}`, ""},
	{
		asks("split", "notification_count: 3") + ", until: {joined: {matches_utf8: OK}}",
		`until.joined.matches_utf8: expected text that matches OK within 5s, got "ERROR 7\r\n> "`,
	},
	{"action: wait, characteristic: 2a19, until: {contains_utf8: ba}", ""},
	{
		"action: wait, characteristic: 2a19, until: {contains_utf8: dc}",
		"until.contains_utf8",
	}, // d is read, and c notified
	// Listening ends at until, so what follows is not seen.
	{asks("late", "joined: {not_contains_utf8: ERROR}") + ", until: {contains_utf8: OK}", ""},
	{asks("late", "joined: {not_contains_utf8: ERROR}"), "joined.not_contains_utf8"},
	// What came before the write can fail a check, and cannot pass one.
	{afterStale + "expect: {joined: {equals_utf8: new}}", ""},
	{afterStale + "expect: {joined: {contains_utf8: OK}}", `got "new"`},
	{afterStale + "expect: {joined: {not_contains_utf8: OKnew}}", `got "stale OKnew"`},
	{afterStale + "until: {contains_utf8: OKnew}", "until.contains_utf8"},
	// A check that could not see everything fails.
	{hears("ffe4", "joined: {not_contains_utf8: ERROR}"), "since 3616 notifications were dropped unseen"},
	{"action: subscribe, characteristic: ffe4, until: {joined: {min_length: 8}}", "3616 notifications were dropped"},
	{hears("ffeb", "joined: {not_contains_hex: 00}") + ", duration: 33", "more than the 16384 KiB that can be joined"},
	{
		"action: subscribe, characteristic: ffeb, duration: 1, until: {joined: {contains_hex: 00}}",
		"more than the 64 KiB",
	},

	{
		asks("late", "latency_ms: {min: 30, max: 30}, match_ms: {min: 80, max: 80}") + ", until: {contains_utf8: ERR}",
		"",
	},
	{asks("late", "latency_ms: {max: 29.9}"), "latency_ms: expected at most 29.9, got 30"},
	{asks("hush", "latency_ms: {max: 100}"), "got no measurement, since no notification came after the write"},
	{afterStale + "expect: {latency_ms: {max: 9}}", "got 10"},
	{hears("ffea", "rate_hz: {min: 10, max: 10}, bytes_per_second: {min: 20}, longest_gap_ms: {max: 100}"), ""},
	{hears("ffea", "rate_hz: {min: 10}, longest_gap_ms: {max: 100}") + ", duration: 1.099", ""},
	{hears("ffea", "rate_hz: {min: 11, max: 12}"), "rate_hz: expected 11 to 12, got 10"},
	{hears("ffea", "bytes_per_second: {min: 21}"), "bytes_per_second: expected at least 21, got 20"},
	{hears("ffea", "longest_gap_ms: {max: 99}"), "longest_gap_ms: expected at most 99, got 100"},
	{hears("2a19", "rate_hz: {max: 100}"), "no measurement, since too few notifications came"},
	{hears("ffe1", "longest_gap_ms: {max: 100}"), "no measurement, since too few notifications came"},
	{hears("ffe4", "longest_gap_ms: {max: 100}"), "3616 notifications were dropped unseen"},
	// ffe3 falls silent after 3 of the 5 seconds.
	{hears("ffe3", "longest_gap_ms: {max: 100}"), "got 2000, counting the 2.0 s of silence at the end"},
	{hears("ffe3", "rate_hz: {min: 900}"), "rate_hz: expected at least 900, got 600."},
	{"action: sleep, duration: 1.5, expect: {duration_ms: {min: 1500, max: 1500}, disconnect: false}", ""},
	{"action: reconnect, after: 1, expect: {duration_ms: {max: 999}}", "duration_ms: expected at most 999, got 1000"},

	{asks("refuse", "error: {att_error: 0x81, reason: protocol_error}"), ""},
	{reads("ffe8", "error: permission_denied"), ""},
	{hears("ffe8", "error: {message_contains: pairing}"), ""},
	{reads("ffe3", "error: protocol_error"), ""},
	{"action: write, characteristic: ffe7, value: {hex: 01}, expect: {error: timeout}, " + guards, ""},
	{reads("2a19", "error: protocol_error"), "error: expected protocol_error, got no error"},
	{asks("refuse", "error: {att_error: 0x80}"), "expected ATT error 0x80 (a code of its own), got ATT error 0x81"},
	{reads("ffe8", "error: protocol_error"), "error: expected protocol_error, got permission_denied"},
	{reads("2a00", "error: protocol_error"), "the device may not have caused that"},
	{reads("2a00", "error: {message_contains: no characteristic}"), ""},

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
