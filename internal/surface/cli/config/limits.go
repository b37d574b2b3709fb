package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
)

// LimitFlags are the owner's limits on outputs. They are kept as text and parsed by Limits, so that a bad value gives
// an error that names its cause, and an empty value counts as none.
type LimitFlags struct {
	MaxOutputPercent     string `group:"global" flagset:"limits" env:"GATTKEEPER_MAX_OUTPUT_PERCENT,TOY_MAX_OUTPUT_PERCENT" placeholder:"N" help:"The cap on outputs that move or heat, 0 to 100, where a grant sets none; 20 by default."`
	MaxDurationSeconds   string `group:"global" flagset:"limits" env:"GATTKEEPER_MAX_DURATION_SECONDS,TOY_MAX_DURATION_SECONDS" placeholder:"D" help:"The longest that one request may run, 10 to 3600, where a grant sets none; 900 by default."`
	MaxContinuousSeconds string `group:"global" flagset:"limits" env:"GATTKEEPER_MAX_CONTINUOUS_SECONDS" placeholder:"D" help:"The longest that a device may run without a rest, 10 to 86400; 3600 by default."`
}

// Limits parses and checks the flags. A limit that was not given keeps its zero value.
func (f LimitFlags) Limits() (limits access.OutputLimits, err error) {
	if text := strings.TrimSpace(f.MaxOutputPercent); text != "" {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil || access.CheckLimits(&percent, nil) != nil {
			return limits, OutOfRange("max-output-percent", text, "a number from 0 to 100")
		}
		limits.MaxPercent = &percent
	}
	limits.MaxDuration, err = parseTimeLimit("max-duration-seconds", f.MaxDurationSeconds, time.Hour)
	if err != nil {
		return limits, err
	}
	limits.MaxContinuous, err = parseTimeLimit("max-continuous-seconds", f.MaxContinuousSeconds, 24*time.Hour)
	return limits, err
}

func parseTimeLimit(flag, text string, longest time.Duration) (time.Duration, error) {
	const shortest = 10
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	var length Seconds
	err := length.UnmarshalText([]byte(text))
	inRange := length >= shortest && float64(length) <= longest.Seconds() // false for NaN
	if err != nil || !inRange {
		return 0, OutOfRange(flag, text, fmt.Sprintf("from %d to %.0f seconds", shortest, longest.Seconds()))
	}
	return length.Duration(), nil
}
