package cli

import (
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
)

// presets are the defaults that flags share with other packages, by the name in a flag's preset tag.
// They are not kong.Vars, because kong expands each of those anew for every flag, which slows every start.
var presets = map[string]any{
	"calls":    ratelimit.DefaultCallsPerSecond,
	"captured": hub.DefaultCaptureReads,
	"changes":  hub.DefaultMaxChanges,
	"doctor":   hub.DefaultDoctorTimeout,
	"entries":  hub.DefaultAuditLimit,
	"exchange": hub.DefaultExchangeDuration,
	"listen":   hub.DefaultListenDuration,
	"pair":     hub.DefaultPairTimeout,
	"reads":    hub.DefaultMaxReads,
	"rssi":     hub.DefaultRSSITolerance,
	"scan":     hub.DefaultScanTimeout,
	"timeout":  hub.DefaultTimeout,
}

func applyPresets(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && value.Tag.Has("preset") {
			preset, known := presets[value.Tag.Get("preset")]
			if !known {
				return fmt.Errorf("--%s names no preset", value.Name)
			}
			value.Default, value.HasDefault = fmt.Sprint(preset), true
		}
		return next(nil)
	})
}
