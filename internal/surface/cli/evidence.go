package cli

import (
	"cmp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

type captureCommand struct {
	targetFlags
	Output            string         `short:"o" required:"" placeholder:"FILE" help:"The file to write; its name ends in .blea.jsonl."`
	Service           string         `placeholder:"UUID" help:"Find the device only among those that advertise this service."`
	MaxReads          int            `preset:"captured" help:"The most characteristics to read."`
	ReadOffset        int            `default:"0" help:"How many readable characteristics to skip, in UUID order."`
	ObserveDuration   config.Seconds `preset:"listen" help:"Seconds to record notifications, or a beacon's advertisements."`
	RedactIdentifiers bool           `help:"Remove the device's address from everywhere in the file."`
	NoConnection      bool           `help:"Do not connect, and record how the advertisement changes."`
	FailOnShortfall   bool           `help:"Exit with 3 if the capture is cut short, as by a lost link. It is saved all the same."`
	app.JSONFlag
}

func (*captureCommand) Help() string {
	return "Ctrl-C saves what was recorded. A failed capture never replaces a file.\n\n" + app.Examples(
		`capture --device "Pulse Band" --output band.blea.jsonl --observe-duration 2`,
		`capture -d "UART Board" -o board.blea.jsonl --observe-duration 0 --redact-identifiers`)
}

func (c *captureCommand) Run(a *app.App) error {
	req := capture.Request{
		Target:            c.target(),
		Output:            c.Output,
		ServiceUUID:       c.Service,
		MaxReads:          c.MaxReads,
		ReadOffset:        c.ReadOffset,
		ObserveDuration:   float64(c.ObserveDuration),
		RedactIdentifiers: c.RedactIdentifiers,
		NoConnection:      c.NoConnection,
	}
	result, err := app.Call(a, a.Radio, a.Owner(), capture.Record, req)
	if err == nil && c.FailOnShortfall && result.Shortfall != "" {
		result.ExitCode = cmp.Or(result.ExitCode, ble.AssertionFailed.ExitCode())
	}
	return app.Report(a, result, err, a.Out.Capture)
}

type validateCommand struct {
	File string `arg:"" help:"A capture."`
	app.JSONFlag
}

func (*validateCommand) Help() string {
	return "An error names the line and the rule.\n\n" + app.Examples("validate band.blea.jsonl")
}

func (c *validateCommand) Run(a *app.App) error {
	return app.OffRadio(a, capture.Validate, capture.ValidateRequest{Path: c.File}, a.Out.Validate)
}
