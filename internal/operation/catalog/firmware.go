package catalog

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
)

var anyBoard = firmware.Request{Target: anyDevice, RestartTimeout: firmware.DefaultRestartTimeout}

// firmwareRows is the part of Table that lists and updates firmware. With --server these run there, so that an update
// is one entry in its audit log, and is not slowed by its limit on calls.
var firmwareRows = []*Row{
	row(firmware.List, anyDevice, Row{
		Effect:     ObservesDevice,
		WithServer: OnServer,
		Tools: []Tool{
			{
				Toolset: Firmware,
				Name:    "ble_firmware_list",
				Title:   "List a device's firmware",
				Description: "List the images of an MCUmgr (Zephyr, MCUboot) device. active is running, pending runs after a" +
					" restart, and an active image that is not confirmed is on test. It needs control access.",
				Errors: "protocol_error (no SMP service), permission_denied (pair first), " + reachErrors,
			},
		},
	}),
	firmwareRow(firmware.Update, firmware.UpdateRequest{Request: anyBoard}, Tool{
		Name:  "ble_firmware_update",
		Title: "Update a device's firmware",
		Description: "Check a file, upload it, restart the device into it, and confirm it once it is seen to run. Do it" +
			" only when the user asks. It needs write access and the firmware lock open. If status is running, it has" +
			" not finished: call ble_firmware_job. Calling it again after a failure carries on.",
		Errors: "config_error (the file is wrong; nothing was sent), guard_denied, protocol_error (an SMP error, or the" +
			" image did not boot), device_unavailable. The message ends with how the device was left",
	}),
	firmwareRow(firmware.Upload, firmware.UploadRequest{Request: anyBoard}, Tool{
		Name: "ble_firmware_upload", Title: "Upload firmware",
		Description: "Only upload a file to the spare slot. Prefer ble_firmware_update, which does every step.",
	}),
	firmwareRow(firmware.Test, firmware.TestRequest{Request: anyBoard}, Tool{
		Name: "ble_firmware_test", Title: "Mark firmware for a test",
		Description: "Mark an uploaded image to run once, after the next restart.",
	}),
	firmwareRow(firmware.Reset, anyBoard, Tool{
		Name: "ble_firmware_reset", Title: "Restart a device",
		Description: "Restart a device and wait for it. That runs a pending image, or undoes one that is on test.",
	}),
	firmwareRow(firmware.Confirm, firmware.ConfirmRequest{Request: anyBoard}, Tool{
		Name: "ble_firmware_confirm", Title: "Keep the running firmware",
		Description: "Keep the image that is on test, so that a restart no longer undoes it.",
	}),
	row(firmware.Job, firmware.JobRequest{WaitSeconds: firmware.DefaultWait}, Row{
		Effect: TidiesHub,
		Tools: []Tool{{
			Toolset: Firmware, Name: "ble_firmware_job", Title: "Await or cancel a firmware job",
			Description: "Wait for a firmware call whose status was running, and get its result. Or cancel it.",
			Errors:      "those of the call, config_error (no such job)",
		}},
	}),
}

func firmwareRow[Request any](op *hub.Operation[Request, *firmware.Result], defaults Request, tool Tool) *Row {
	tool.Toolset = Firmware
	if tool.Errors == "" {
		tool.Errors = "as ble_firmware_update"
	}
	return row(op, defaults, Row{Effect: ChangesDevice, WithServer: OnServer, Tools: []Tool{tool}})
}
