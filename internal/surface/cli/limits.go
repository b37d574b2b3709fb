package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// limitFlags are text, so that a bad value is an error that names its cause, and an empty variable is no value.
type limitFlags struct {
	MaxOutputPercent     string `group:"global" env:"GATTKEEPER_MAX_OUTPUT_PERCENT,TOY_MAX_OUTPUT_PERCENT" placeholder:"N" help:"The cap on outputs that move or heat, 0 to 100, where a grant sets none; 20 by default."`
	MaxDurationSeconds   string `group:"global" env:"GATTKEEPER_MAX_DURATION_SECONDS,TOY_MAX_DURATION_SECONDS" placeholder:"D" help:"The longest that one request may run, 10 to 3600, where a grant sets none; 900 by default."`
	MaxContinuousSeconds string `group:"global" env:"GATTKEEPER_MAX_CONTINUOUS_SECONDS" placeholder:"D" help:"The longest that a device may run without a rest, 10 to 86400; 3600 by default."`
}

func (f limitFlags) limits() (limits hub.OutputLimits, err error) {
	if text := strings.TrimSpace(f.MaxOutputPercent); text != "" {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if limits.MaxPercent = &percent; err != nil || hub.CheckLimits(&percent, nil) != nil {
			return limits, badLimit("max-output-percent", text, "a number from 0 to 100")
		}
	}
	var continuousErr error
	limits.MaxDuration, err = parseLimit("max-duration-seconds", f.MaxDurationSeconds, time.Hour)
	limits.MaxContinuous, continuousErr = parseLimit("max-continuous-seconds", f.MaxContinuousSeconds, 24*time.Hour)
	return limits, cmp.Or(err, continuousErr)
}

func parseLimit(flag, text string, longest time.Duration) (time.Duration, error) {
	const shortest = 10
	var length seconds
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	if length.UnmarshalText([]byte(text)) == nil && length >= shortest && float64(length) <= longest.Seconds() {
		return time.Duration(float64(length) * float64(time.Second)), nil
	}
	return 0, badLimit(flag, text, "from 10 to "+strconv.Itoa(int(longest.Seconds()))+" seconds")
}

func badLimit(flag, text, allowed string) error {
	return ble.Errorf(ble.ConfigError, "%s is %s, and must be %s", flag, ble.Quote(text), allowed).
		WithHint("Correct --%s, its variable or its key in the config file; `gattkeeper --help` lists the variables.", flag)
}
