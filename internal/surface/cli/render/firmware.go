package render

import (
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// FirmwareProgress returns a function that shows each step of an update. On a terminal that is one line. A log, as in
// CI, gets a line for each new kind of step, and otherwise one every few seconds.
func (p Printer) FirmwareProgress() func(step string) {
	const repeatAfter = 5 * time.Second
	var lastKind string
	var lastAt time.Time
	return func(step string) {
		if p.ShowsProgress() {
			p.ShowCountdown("%s", step)
			return
		}
		if kind, _, _ := strings.Cut(step, ":"); kind != lastKind || time.Since(lastAt) >= repeatAfter {
			lastKind, lastAt = kind, time.Now()
			p.Remark(plain("%s", step))
		}
	}
}

var firmwareVerdicts = map[firmware.Status]string{
	firmware.Uploaded:       "Uploaded. To run it, use `firmware test` and then `firmware reset`.",
	firmware.Pending:        "Marked. It runs once, after `firmware reset`.",
	firmware.Restarted:      "It has restarted, and answers again.",
	firmware.OnTest:         "The new image is running, on test. Keep it with `firmware confirm`, or undo it with `firmware reset`.",
	firmware.Confirmed:      "The running image is confirmed.",
	firmware.NothingOnTest:  "Nothing was on test, so nothing was changed. Check above that the right image is running.",
	firmware.AlreadyRunning: "The device already runs this image. Nothing was uploaded.",
}

// Firmware prints a device's images, and what was done to them.
func (p Printer) Firmware(r *firmware.Result) {
	p.DeviceHeading(*r.Device)
	table := screen.NewTable("IMAGE", "SLOT", "VERSION", "STATE", "HASH")
	for _, i := range r.Images {
		table.Add(
			plain("%d", i.Image),
			plain("%d", i.Slot),
			strong("%s", i.Version),
			imageState(i),
			faint("%s", i.Hash),
		)
	}
	if len(r.Images) == 0 {
		p.Println(plain("It lists no image."))
	} else {
		p.PrintTable(table)
	}
	if sent := r.Upload; sent != nil {
		p.Println(plain("Sent %s in %v s, at %s/s.",
			humanize.Bytes(uint64(sent.SentBytes)), sent.Seconds, humanize.Bytes(uint64(sent.BytesPerSecond))))
	}
	if r.LostLinks > 0 {
		p.Println(warn("It carried on after %s.", count(r.LostLinks, "lost link")))
	}
	p.printNotes(r.Notes)
	// The verdicts take it that an image is tested first. A note has said so if it will not be.
	skipsTest := slices.ContainsFunc(r.Images, func(i firmware.Image) bool { return i.Pending && i.Permanent })
	if verdict := firmwareVerdicts[r.Status]; verdict != "" && !skipsTest {
		p.Println(good("%s", verdict))
	}
}

// FirmwareSample says that a sample image has been made.
func (p Printer) FirmwareSample(version mcuboot.Version, path string) {
	p.Println(good("Made"), plain(" %s, an image of version %s for a simulated board.", path, version))
}

func imageState(i firmware.Image) screen.Span {
	switch {
	case i.Active && i.Confirmed:
		return good("running, confirmed")
	case i.Active:
		return warn("running, on test")
	case i.Pending && i.Permanent:
		return warn("pending, to be kept")
	case i.Pending:
		return warn("pending")
	case i.Confirmed:
		return plain("back after a restart")
	}
	return plain("spare")
}
