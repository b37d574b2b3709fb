package cli

import (
	"errors"
	"io/fs"
	"os"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

type captureCommand struct {
	targetFlags
	Output            string  `short:"o" required:"" placeholder:"FILE" help:"The file to write; its name ends in .blea.jsonl."`
	Service           string  `placeholder:"UUID" help:"Find the device only among those that advertise this service."`
	MaxReads          int     `preset:"captured" help:"The most characteristics to read."`
	ReadOffset        int     `default:"0" help:"How many readable characteristics to skip, in UUID order."`
	ObserveDuration   seconds `preset:"listen" help:"Seconds to record notifications."`
	RedactIdentifiers bool    `help:"Remove the device's address from everywhere in the file."`
	jsonFlag
}

func (*captureCommand) Help() string {
	return "Ctrl-C saves what was recorded. A failed capture never replaces a file.\n\n" + examples(
		`capture --device "Pulse Band" --output band.blea.jsonl --observe-duration 2`,
		`capture -d "UART Board" -o board.blea.jsonl --observe-duration 0 --redact-identifiers`)
}

func (c *captureCommand) Run(a *app) error {
	req := hub.CaptureRequest{
		Target: c.target(), Output: c.Output, ServiceUUID: c.Service, MaxReads: c.MaxReads, ReadOffset: c.ReadOffset,
		ObserveDuration: float64(c.ObserveDuration), RedactIdentifiers: c.RedactIdentifiers,
	}
	return onRadio(a, a.owner(), (*hub.Hub).Capture, req, a.printCapture)
}

func (a *app) printCapture(r *hub.CaptureResult) {
	if r.Error != nil {
		a.printError(r.Error)
		if r.Saved {
			a.remark(plain("The failure is recorded in %s", r.Output))
		} else {
			a.remark(plain("%s is unchanged.", r.Output))
		}
		return
	}
	notifications := 0
	if r.Observation != nil {
		notifications = r.Observation.NotificationCount
	}
	a.println(plain("Evidence: "), strong("%s", r.Output))
	a.println(plain("Device: %s", r.Device.Identifier))
	a.println(plain("Reads: %d succeeded, %d failed", r.ReadSummary.SuccessCount, r.ReadSummary.FailureCount))
	a.println(plain("Notifications: %d", notifications))
	a.println(plain("Status: %s", r.Status))
	switch {
	case r.Interrupted:
		a.remark(warn("Interrupted: "), plain("the file holds what was recorded until then."))
	case r.Shortfall != "":
		a.remark(warn("warning: "), plain("%s", r.Shortfall))
	case r.ReadPage.HasMore:
		a.remark(warn("warning: "), plain("%s not read; raise --max-reads", count(r.ReadPage.RemainingCount, "more characteristic")))
	}
}

type validateCommand struct {
	File string `arg:"" help:"A capture."`
	jsonFlag
}

func (*validateCommand) Help() string {
	return "An error names the line and the rule.\n\n" + examples("validate band.blea.jsonl")
}

func (c *validateCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Validate, c.File, func(r *hub.ValidateResult) {
		a.println(good("Valid"), plain(": %s, of which %s. Status: %s", count(r.EventCount, "event"), count(r.EventCounts["notification"], "notification"), r.Status))
	})
}

type toSimCommand struct {
	File   string `arg:"" help:"A capture."`
	Output string `short:"o" placeholder:"FILE" help:"A new file to write, in place of standard output."`
}

func (*toSimCommand) Help() string {
	return "Add replies to writes, then use it with `--radio sim:FILE`.\n\n" + examples("to-sim band.blea.jsonl --output band.yaml")
}

func (c *toSimCommand) Run(a *app) error {
	// It may be a simulation that someone has been editing.
	if _, err := os.Lstat(c.Output); c.Output != "" && !errors.Is(err, fs.ErrNotExist) {
		return ble.Errorf(ble.ConfigError, "%s exists already", ble.Quote(c.Output)).WithHint("Choose a new name, or remove that file.")
	}
	capture, err := evidence.Load(a.ctx, files.Anywhere(), c.File)
	if err != nil {
		return err
	}
	simulation := capture.Simulation()
	if c.Output == "" {
		a.write(os.Stdout, simulation)
		return nil
	}
	if err := files.Anywhere().Write(c.Output, []byte(simulation)); err != nil {
		return err
	}
	a.println(good("Wrote"), plain(" %s. Use it with --radio sim:%s", c.Output, c.Output))
	return nil
}
