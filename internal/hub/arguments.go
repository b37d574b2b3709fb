package hub

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// DefaultTimeout is the seconds allowed for each step with a device. It is the same as in BLEA, whose commands ours
	// are compatible with.
	DefaultTimeout = 10.0
	// MaxAgentSeconds bounds any time that an agent asks for. To listen for longer, it uses a cursor.
	MaxAgentSeconds = 600.0
	// MaxOwnerSeconds only keeps a time within what a time.Duration can hold.
	MaxOwnerSeconds = 365 * 24 * 3600.0
)

// Seconds checks a request's length of time, which may be zero, and converts it. name is the parameter's name.
func (c *Call) Seconds(name string, value float64) (time.Duration, error) {
	limit := MaxAgentSeconds
	if c.Caller.Owner {
		limit = MaxOwnerSeconds
	}
	if value >= 0 && value <= limit { // false for NaN
		return time.Duration(value * float64(time.Second)), nil
	}
	return 0, ble.Errorf(ble.ConfigError, "%s is %v, and must be from 0 to %.0f seconds", name, value, limit).
		WithHint("Give %s in seconds, within that range.", name)
}

// PositiveSeconds is Seconds for a time that cannot be zero.
func (c *Call) PositiveSeconds(name string, value float64) (time.Duration, error) {
	if value <= 0 {
		return 0, ble.Errorf(ble.ConfigError, "%s must be greater than zero", name).
			WithHint("Give %s in seconds, such as 10.", name)
	}
	return c.Seconds(name, value)
}

// AtLeast refuses a request's count if it is below least. name is the parameter's name.
func AtLeast(name string, value, least int) error {
	if value < least {
		return ble.Errorf(ble.ConfigError, "%s is %d, and must be at least %d", name, value, least).
			WithHint("Raise %s, or leave it out.", name)
	}
	return nil
}
