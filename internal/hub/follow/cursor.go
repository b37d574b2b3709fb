package follow

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Cursor is the place from which a later call goes on.
type Cursor struct {
	follower string
	position uint64
	// LastStop is the audit entry of the last stop that the caller has been told of, or that came before it watched.
	LastStop int64
}

func (c Cursor) String() string { return fmt.Sprintf("%s.%d.%d", c.follower, c.position, c.LastStop) }

var cursorPattern = regexp.MustCompile(`^(\w+)\.(\d{1,18})\.(\d{1,18})$`)

// ParseCursor reads what String wrote.
func ParseCursor(text string) (Cursor, error) {
	parts := cursorPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Cursor{}, unknownCursor(text)
	}
	// Neither can fail, since 18 digits always fit.
	position, _ := strconv.ParseUint(parts[2], 10, 64)
	lastStop, _ := strconv.ParseInt(parts[3], 10, 64)
	return Cursor{parts[1], position, lastStop}, nil
}

func unknownCursor(text string) error {
	return ble.Errorf(ble.ConfigError, "the cursor %s is unknown or has expired", ble.Quote(text)).
		WithHint("Watch again without a cursor. What the device sent since the last call is not known.")
}
