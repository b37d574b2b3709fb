package config

import (
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
)

// presets are defaults that other packages define. A flag takes one by naming it in a preset tag.
// They are not kong.Vars, because kong expands each of those again for every flag, which slows every start.
var presets = map[string]any{
	"calls":    ratelimit.DefaultCallsPerSecond,
	"captured": capture.DefaultMaxReads,
	"changes":  capture.DefaultMaxChanges,
	"doctor":   diagnose.DefaultDoctorTimeout,
	"entries":  activity.DefaultLimit,
	"exchange": listen.DefaultExchangeDuration,
	"listen":   listen.DefaultDuration,
	"pair":     diagnose.DefaultPairTimeout,
	"reads":    diagnose.DefaultMaxReads,
	"restart":  firmware.DefaultRestartTimeout,
	"rssi":     capture.DefaultRSSITolerance,
	"scan":     diagnose.DefaultScanTimeout,
	"timeout":  hub.DefaultTimeout,
}

// ApplyPresets gives each flag that has a preset tag its default. It is for kong.PostBuild.
func ApplyPresets(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && value.Tag.Has("preset") {
			preset, known := presets[value.Tag.Get("preset")]
			if !known {
				return fmt.Errorf("--%s names no preset", value.Name)
			}
			value.Default = fmt.Sprint(preset)
			value.HasDefault = true
		}
		return next(nil)
	})
}
