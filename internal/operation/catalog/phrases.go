package catalog

// These sentences end the descriptions of several tools.
const (
	reachErrors = " Errors: device_unavailable (scan again, or choose from details.candidates), timeout (try" +
		" again, with a longer timeout), guard_denied (pass the hint to the owner)."
	attributeErrors = " protocol_error means that the device lacks the characteristic or refused (call" +
		" ble_inspect); config_error that an argument is wrong or ambiguous (follow the hint); permission_denied" +
		" that it wants ble_pair first."
	cursorUse = " The subscription stays on afterwards: pass the returned cursor to get the next page, or what" +
		" arrives between calls, even after a disconnect. The count and summary cover everything heard;" +
		" dropped_count is what a full buffer lost."
	fileErrors = " For a file, the error config_error names the line or path at fault, and guard_denied means that" +
		" it is outside the evidence directory."
	writeRules = " It needs the owner's grant of write access, and allow_write and confirm_device. Firmware-update" +
		" endpoints stay locked until the owner unlocks them. If the message begins \"outcome unknown\", check the" +
		" device's state; do not just write again."
	valueErrors = " Errors: device_unavailable means no connected device (ask the owner to connect it);" +
		" guard_denied means that the owner has not allowed it (pass the hint on); protocol_error that the device" +
		" lacks the characteristic (see details.available) or refused."
	outputRules = " It replaces what the device was doing, stops by itself when the duration is up, and states" +
		" what was applied."
	outputErrors = " Errors: guard_denied is the owner's cap, lock, missing grant or Stop (pass the hint on, and" +
		" never look for a way round it); config_error is a wrong argument, and changed nothing;" +
		" device_unavailable (call connect_device); if the message begins \"stop unconfirmed\", tell the person at" +
		" once to turn the device off by hand."
	stopErrors = " If the error says \"stop unconfirmed\", the device may still be running: tell the person at" +
		" once to turn it off by hand."
)
