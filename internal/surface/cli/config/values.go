package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Seconds is a flag for a length of time. It takes a number of seconds such as 2.5, as BLEA's flags do, or a number
// with a unit, such as 2500ms.
type Seconds float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Seconds) UnmarshalText(text []byte) error {
	if number, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
		*s = Seconds(number)
		return nil
	}
	length, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%s is not a length of time: give seconds, or a number with a unit such as 500ms",
			ble.Quote(string(text)))
	}
	*s = Seconds(length.Seconds())
	return nil
}

// Duration returns the same length of time as a time.Duration.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Percent is a flag that takes 40 or 40%.
type Percent float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Percent) UnmarshalText(text []byte) error {
	number, err := strconv.ParseFloat(strings.TrimRight(strings.TrimSpace(string(text)), "% "), 64)
	if err != nil {
		return fmt.Errorf("%s is not a number from 0 to 100", ble.Quote(string(text)))
	}
	*p = Percent(number)
	return nil
}

// OutOfRange is the error for a setting whose value is not allowed. Its message ends with "must be", then allowed.
func OutOfRange(flag, text, allowed string) error {
	return ble.Errorf(ble.ConfigError, "%s is %s, and must be %s", flag, ble.Quote(text), allowed).
		WithHint("Correct --%s, its variable or its key in the config file; "+
			"`gattkeeper --help` lists the variables.", flag)
}
