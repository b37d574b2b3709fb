package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type replayCommand struct {
	File      string   `arg:"" help:"A capture."`
	Speed     float64  `default:"0" help:"How many times faster than recorded to play notifications; 0 never waits."`
	Operation []string `arg:"" passthrough:"partial" help:"scan, inspect, probe, read, subscribe, observe, capture, run or mcp, with its own flags. --device may be left out."`
}

func (*replayCommand) Help() string {
	return "It repeats recorded failures, gives replay_miss for what was not recorded, and never writes. `--radio replay:FILE` does the same at speed 0.\n\n" +
		examples("replay band.blea.jsonl probe", "replay band.blea.jsonl read --characteristic battery_level --json",
			"replay band.blea.jsonl --speed 10 subscribe --characteristic 2a37")
}

// replayable includes the commands that change a device, so that they are refused for the right reason.
var replayable = []string{"scan", "inspect", "probe", "read", "subscribe", "observe", "capture", "run", "mcp", "write", "exchange", "pair", "unpair"}

// replayDefaults is a kong.Resolver for the command that follows `replay FILE`. That is
// parsed as if it stood alone, with the capture for its radio and its device.
type replayDefaults struct {
	values map[string]string
	speed  float64
}

func (r *replayDefaults) Validate(*kong.Application) error { return nil }

func (r *replayDefaults) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if value := r.values[flag.Name]; value != "" && (flag.Name != "device" || flag.Required) {
		return value, nil
	}
	return nil, nil
}

func (r *replayDefaults) parseOperation(parser *kong.Kong, grammar *commands) (*kong.Context, error) {
	replay, before := grammar.Replay, grammar.globals
	if !slices.Contains(replayable, replay.Operation[0]) {
		return nil, fmt.Errorf("after the file, expected one of %s, not %q", strings.Join(replayable[:9], ", "), replay.Operation[0])
	}
	radio := "replay:" + replay.File
	r.speed, r.values = replay.Speed, map[string]string{
		"radio": radio, "device": hub.RecordedDevice, "data-dir": before.DataDir, "bthome-key": strings.Join(before.BTHomeKey, ","),
		"database": before.Database, "max-output-percent": before.MaxOutputPercent,
		"max-duration-seconds": before.MaxDurationSeconds, "max-continuous-seconds": before.MaxContinuousSeconds,
	}
	parsed, err := parser.Parse(replay.Operation)
	if err == nil && grammar.Radio != radio {
		err = errors.New("a replay takes no --radio")
	}
	return parsed, err
}
