package cli

import (
	"os"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

type firmwareCommand struct {
	List    firmwareListCommand    `cmd:"" help:"List a device's images."`
	Update  firmwareUpdateCommand  `cmd:"" help:"Upload an image, restart into it, and confirm it once it runs."`
	Upload  firmwareUploadCommand  `cmd:"" help:"Send an image to the spare slot."`
	Test    firmwareTestCommand    `cmd:"" help:"Mark the uploaded image to run once, after the next restart."`
	Reset   firmwareResetCommand   `cmd:"" help:"Restart the device, and wait until it is back."`
	Confirm firmwareConfirmCommand `cmd:"" help:"Keep the image that is running."`
	Sample  firmwareSampleCommand  `cmd:"" help:"Make an image for a simulated board."`
}

func (*firmwareCommand) Help() string {
	return "It speaks MCUmgr's SMP to a device that boots with MCUboot, as Zephyr's do. " +
		"A change needs --allow-write and --confirm-device, and `grant --unlock firmware`.\n\n" +
		app.Examples("firmware sample 1.1.0 --output app.bin", "grant C0:DE:00:00:00:06 --unlock firmware")
}

// onDemoBoard ends the examples that change the demo's board.
const onDemoBoard = ` --device "Zephyr Board" --allow-write --confirm-device C0:DE:00:00:00:06`

// firmwareFlags are those of every command that changes a device's firmware.
type firmwareFlags struct {
	targetFlags
	RestartTimeout config.Seconds `preset:"restart" help:"Seconds to wait for the device after a restart or a lost link."`
	confirmationFlags
	app.JSONFlag
}

func (f firmwareFlags) request() firmware.Request {
	return firmware.Request{
		Target: f.target(), Confirmation: access.Confirmation(f.confirmationFlags),
		RestartTimeout: float64(f.RestartTimeout),
	}
}

type firmwareFile struct {
	File string `arg:"" help:"A signed image such as zephyr.signed.bin, or nRF Connect SDK's dfu_application.zip."`
}

func changeFirmware[Request any](a *app.App, op *hub.Operation[Request, *firmware.Result], req Request) error {
	caller := a.Owner()
	if a.Format == app.AsText {
		caller.OnStep = a.Out.FirmwareProgress()
	}
	return app.OnRadio(a, withoutJob(caller), op, req, a.Out.Firmware)
}

// withoutJob has a server keep a firmware call open until it ends, and cancel it on Ctrl-C. It would otherwise start a job.
func withoutJob(caller hub.Caller) hub.Caller {
	caller.OnRunning = func(results.Result, time.Duration) {}
	return caller
}

type firmwareListCommand struct {
	targetFlags
	app.JSONFlag
}

func (*firmwareListCommand) Help() string {
	return app.Examples(`firmware list --device "Zephyr Board" --json`)
}

func (c *firmwareListCommand) Run(a *app.App) error {
	return app.OnRadio(a, a.Owner(), firmware.List, c.target(), a.Out.Firmware)
}

type firmwareUpdateCommand struct {
	firmwareFile
	firmwareFlags
	NoConfirm bool `help:"Leave the new image on test, so that a restart undoes it until you confirm it."`
}

func (*firmwareUpdateCommand) Help() string {
	return "It checks the file first, and resumes after a lost link. If it fails, running it again carries on.\n\n" +
		app.Examples("firmware update app.bin"+onDemoBoard)
}

func (c *firmwareUpdateCommand) Run(a *app.App) error {
	source, err := firmware.Load(files.Anywhere(), c.File)
	if err != nil {
		return err
	}
	req := firmware.UpdateRequest{Request: c.request(), Source: source, NoConfirm: c.NoConfirm}
	return changeFirmware(a, firmware.Update, req)
}

type firmwareUploadCommand struct {
	firmwareFile
	firmwareFlags
}

func (*firmwareUploadCommand) Help() string {
	return app.Examples("firmware upload app.bin" + onDemoBoard)
}

func (c *firmwareUploadCommand) Run(a *app.App) error {
	source, err := firmware.Load(files.Anywhere(), c.File)
	if err != nil {
		return err
	}
	return changeFirmware(a, firmware.Upload, firmware.UploadRequest{Request: c.request(), Source: source})
}

type firmwareTestCommand struct {
	firmwareFlags
	Hash string `placeholder:"HEX" help:"The start of the image's hash, if several are not running."`
}

func (*firmwareTestCommand) Help() string { return app.Examples("firmware test" + onDemoBoard) }

func (c *firmwareTestCommand) Run(a *app.App) error {
	return changeFirmware(a, firmware.Test, firmware.TestRequest{Request: c.request(), Hash: c.Hash})
}

type firmwareResetCommand struct{ firmwareFlags }

func (*firmwareResetCommand) Help() string {
	return "A restart runs an image that is pending, and undoes one that is on test.\n\n" +
		app.Examples("firmware reset"+onDemoBoard)
}

func (c *firmwareResetCommand) Run(a *app.App) error {
	return changeFirmware(a, firmware.Reset, c.request())
}

type firmwareConfirmCommand struct {
	File *string `arg:"" optional:"" help:"The file that was installed. It fails unless the device runs that."`
	firmwareFlags
}

func (*firmwareConfirmCommand) Help() string { return app.Examples("firmware confirm" + onDemoBoard) }

func (c *firmwareConfirmCommand) Run(a *app.App) error {
	req := firmware.ConfirmRequest{Request: c.request()}
	if c.File != nil {
		source, err := firmware.Load(files.Anywhere(), *c.File)
		if err != nil {
			return err
		}
		req.Expected = firmware.Expected(source)
	}
	return changeFirmware(a, firmware.Confirm, req)
}

type firmwareSampleCommand struct {
	Number mcuboot.Version `arg:"" name:"version" help:"The version that the board will report, such as 1.1.0."`
	Output string          `short:"o" required:"" placeholder:"FILE" help:"The file to make. It replaces only another sample."`
	app.JSONFlag
}

func (*firmwareSampleCommand) Help() string {
	return "It holds no program, and is refused for any device but a simulated one.\n\n" +
		app.Examples("firmware sample 1.2.0 --output next.bin")
}

func (c *firmwareSampleCommand) Run(a *app.App) error {
	if _, err := os.Lstat(c.Output); err == nil && !isSample(c.Output) {
		return ble.Errorf(ble.ConfigError, "%s exists already, and is not a sample", ble.Quote(c.Output)).
			WithHint("Give another name, or delete that file.")
	}
	if err := files.Anywhere().Write(c.Output, mcuboot.Sample(c.Number, mcuboot.SampleSize)); err != nil {
		return err
	}
	result := sampleResult{results.Outcome{OK: true, Operation: "firmware_sample"}, files.Anywhere().Abs(c.Output)}
	app.PrintResult(a, result, func(r sampleResult) { a.Out.FirmwareSample(c.Number, r.Output) })
	return nil
}

func isSample(path string) bool {
	data, err := mcuboot.ReadFile(files.Anywhere(), path)
	if err != nil {
		return false
	}
	image, err := mcuboot.Parse(data)
	return err == nil && image.IsSample
}

type sampleResult struct {
	results.Outcome
	Output string `json:"output"`
}
