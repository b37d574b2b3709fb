package capture

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// These limits keep the result's list of what was ignored small.
const (
	maxPatterns      = 64
	maxPatternLength = 300
)

func checkPatterns(patterns []string) error {
	if len(patterns) > maxPatterns {
		return ble.Errorf(ble.ConfigError, "ignore has %d patterns, and takes at most %d", len(patterns), maxPatterns).
			WithHint("A path covers all that is below it, as /notifications does.")
	}
	for _, pattern := range patterns {
		if len(pattern) > maxPatternLength {
			return unmatched(pattern)
		}
	}
	return nil
}

// checkMatched refuses a pattern that stands for nothing, since it is probably mistyped.
func checkMatched(patterns []*diff.Ignored) error {
	for _, ignored := range patterns {
		if len(ignored.Matched) == 0 {
			return unmatched(ignored.Pattern)
		}
	}
	return nil
}

func unmatched(pattern string) error {
	return ble.Errorf(ble.ConfigError, "%s, in ignore, matches nothing in either capture", ble.Quote(pattern)).
		WithHint("Give a characteristic's UUID or name, such as 2a19 or battery_level; the path of a change, " +
			"such as /advertisement/tx_power; or rssi, mtu or rate.")
}

// selects reports whether text names a characteristic, in any of the ways that the other operations take.
func selects(text string, table *ble.Table, char *ble.Characteristic) bool {
	selector, err := target.ParseCharacteristic(text)
	return err == nil && selector.Includes(table, char)
}
