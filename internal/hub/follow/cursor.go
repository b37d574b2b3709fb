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
	Told
}

// Told is what a caller has been told of, besides values.
type Told struct {
	// LastStop is the audit entry of the last stop that it knows of, or that came before it watched.
	LastStop int64
	// Eased is a checksum of the eased runs that it knows of, or 0.
	Eased int64
}

func (c Cursor) String() string {
	return fmt.Sprintf("%s.%d.%d.%d", c.follower, c.position, c.LastStop, c.Eased)
}

var cursorPattern = regexp.MustCompile(`^(\w+)\.(\d{1,18})\.(\d{1,18})\.(\d{1,18})$`)

// ParseCursor reads what String wrote.
func ParseCursor(text string) (Cursor, error) {
	parts := cursorPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Cursor{}, unknownCursor(text)
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(parts[i], 10, 64) // 18 digits always fit
		return n
	}
	return Cursor{parts[1], uint64(number(2)), Told{number(3), number(4)}}, nil
}

func unknownCursor(text string) error {
	return ble.Errorf(ble.ConfigError, "the cursor %s is unknown or has expired", ble.Quote(text)).
		WithHint("Watch again without a cursor. What the device sent since the last call is not known.")
}
