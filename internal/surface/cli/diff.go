package cli

import (
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
)

type diffCommand struct {
	Before                string   `arg:"" help:"The earlier capture."`
	After                 string   `arg:"" help:"The later capture."`
	RSSITolerance         float64  `name:"rssi-tolerance" preset:"rssi" placeholder:"DBM" help:"The largest difference in signal strength that is no change."`
	StrictRSSI            bool     `name:"strict-rssi" help:"Count any difference in signal strength."`
	AllowDifferentDevices bool     `help:"Compare captures whose identifiers differ."`
	FailOnChange          bool     `help:"Exit with 3 if anything changed."`
	MaxChanges            int      `preset:"changes" placeholder:"N" help:"The most changes to list. The counts cover them all."`
	Ignore                []string `placeholder:"WHAT" help:"Leave out a characteristic's values (by UUID or name), a path of the result, rssi, mtu or rate. Repeat it for more."`
	app.JSONFlag
}

func (*diffCommand) Help() string {
	return "Each characteristic's notifications are aligned, so one lost value is one change. " +
		"Another MTU or rate of notifications, and a lost link, are changes too.\n\n" + app.Examples(
		"diff band.blea.jsonl band.blea.jsonl --fail-on-change --ignore heart_rate --ignore battery_level",
		"diff band.blea.jsonl board.blea.jsonl --allow-different-devices --max-changes 20")
}

// Validate refuses --strict-rssi together with --rssi-tolerance. An xor tag cannot do this, because kong would count
// the tolerance's default as a flag that was given.
func (c *diffCommand) Validate(parsed *kong.Context) error {
	isTolerance := func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "rssi-tolerance" }
	if c.StrictRSSI && slices.ContainsFunc(parsed.Path, isTolerance) {
		return errors.New("--rssi-tolerance and --strict-rssi can't be used together")
	}
	return nil
}

func (c *diffCommand) Run(a *app.App) error {
	req := capture.DiffRequest{
		Before: c.Before, After: c.After, RSSITolerance: c.RSSITolerance, StrictRSSI: c.StrictRSSI,
		AllowDifferentDevices: c.AllowDifferentDevices, FailOnChange: c.FailOnChange, MaxChanges: c.MaxChanges,
		Ignore: c.Ignore,
	}
	return app.OffRadio(a, capture.Diff, req, func(r *capture.DiffResult) { a.Out.Diff(req, r) })
}
