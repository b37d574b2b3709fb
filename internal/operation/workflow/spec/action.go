package spec

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Action is what a step does.
type Action string

// The actions.
const (
	Inspect   Action = "inspect"
	Read      Action = "read"
	Subscribe Action = "subscribe"
	Write     Action = "write"
	Exchange  Action = "exchange"
	Wait      Action = "wait"
	Reconnect Action = "reconnect"
	Sleep     Action = "sleep"
	Repeat    Action = "repeat"
	Pair      Action = "pair"
	Command   Action = "command"
	Firmware  Action = "firmware"
)

// actionKeys says which keys a step with some action can have, besides commonKeys.
type actionKeys struct {
	required, optional []string
	// expect lists the keys that can appear under `expect:`, besides duration_ms.
	expect []string
}

func (k actionKeys) expectable() []string { return slices.Concat(k.expect, []string{"duration_ms"}) }

var (
	commonKeys = []string{"id", "action", "description", "requires", "continue_on_failure", "expect"}
	byteKeys   = lists.Map(
		yamlfile.Fields(reflect.TypeFor[ByteChecks]()),
		func(f yamlfile.Field) string { return f.Key },
	)
	valueKeys = slices.Concat(byteKeys, []string{"decoded"})

	notificationKeys = []string{
		"notification_count", "notifications_at_least", "notifications_at_most",
		"notifications_contain_utf8", "notification_contains_utf8", "notification_utf8_counts",
		"notifications_contain_hex", "notification_contains_hex", "final_notification", "decoded", "cleanup",
		"joined", "rate_hz", "bytes_per_second", "longest_gap_ms",
	}
	connectionKeys = []string{"connect_ms", "discovery_ms"}
	endingKeys     = []string{"error", "disconnect"}

	keysByAction = map[Action]actionKeys{
		Inspect: {expect: slices.Concat([]string{"service_count_at_least"}, connectionKeys)},
		Read: {
			required: []string{"characteristic"},
			optional: []string{"descriptor"},
			expect:   slices.Concat(valueKeys, []string{"error"}),
		},
		Subscribe: {
			required: []string{"characteristic"},
			optional: []string{"duration", "until"},
			expect:   slices.Concat(notificationKeys, endingKeys),
		},
		Write: {
			required: []string{"characteristic", "value", "dangerous", "requires"},
			optional: []string{"descriptor", "response", "read_back", "deadline"},
			expect:   slices.Concat(valueKeys, endingKeys),
		},
		Exchange: {
			required: []string{"write_characteristic", "notify_characteristic", "value", "dangerous", "requires"},
			optional: []string{"response", "read_back", "duration", "until"},
			expect:   slices.Concat(notificationKeys, byteKeys, endingKeys, []string{"latency_ms", "match_ms"}),
		},
		Wait: {
			required: []string{"characteristic", "until"},
			optional: []string{"deadline", "every"},
			expect:   valueKeys,
		},
		Reconnect: {optional: []string{"after", "deadline"}, expect: connectionKeys},
		Sleep:     {required: []string{"duration"}, expect: []string{"disconnect"}},
		Repeat:    {required: []string{"times", "steps"}},
		Pair:      {optional: []string{"pin", "pin_env", "deadline", "dangerous"}, expect: []string{"error"}},
		Firmware: {
			required: []string{"image", "dangerous", "requires"},
			optional: []string{"no_confirm", "deadline"},
		},
		Command: {
			required: []string{"command", "dangerous", "requires"},
			optional: []string{"arguments", "deadline"},
			expect:   slices.Concat(valueKeys, endingKeys),
		},
	}
)

func actionNames() []string {
	return lists.Map(slices.Sorted(maps.Keys(keysByAction)), func(a Action) string { return string(a) })
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Action) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("action", string(text), "_", actionNames())
	*a = Action(word)
	return err
}
