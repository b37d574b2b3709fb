// Package access holds the owner's grants and limits, and decides what a caller may do with a device. Grants is the
// state, and Guard makes the decisions for one call. Nothing here talks to a device.
package access

import (
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Level is how much an agent may do with a device. Each level allows everything that the lower ones do.
type Level string

// The levels.
const (
	None    Level = "none"
	Read    Level = "read"
	Control Level = "control"
	Write   Level = "write"
)

var levels = []string{string(None), string(Read), string(Control), string(Write)}

// ParseLevel reads a level in any letter case.
func ParseLevel(text string) (Level, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(levels, word) {
		return None, ble.Errorf(ble.ConfigError, "%s is not an access level", ble.Quote(text)).
			WithHint("%s", spelling.Hint(word, levels))
	}
	return Level(word), nil
}

// Rank orders the levels, lowest first. A level that this version does not know is below them all.
func (l Level) Rank() int { return slices.Index(levels, string(l)) }

// Includes reports whether l allows all that other does.
func (l Level) Includes(other Level) bool { return l.Rank() >= other.Rank() }
