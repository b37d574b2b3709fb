package mcpserver

import "github.com/gattkeeper/gattkeeper/internal/hub"

const (
	reachErrors = " Errors: device_unavailable (scan again, or choose from details.candidates), timeout (try again, with a longer timeout)," +
		" guard_denied (pass the hint to the owner)."
	attributeErrors = " protocol_error means that the device lacks the characteristic or refused (call ble_inspect);" +
		" config_error that an argument is wrong or ambiguous (follow the hint); permission_denied that it wants ble_pair first."
	cursorUse = " The subscription stays on afterwards: pass the returned cursor to get the next page, or what arrives between calls," +
		" even after a disconnect. The count and summary cover everything heard; dropped_count is what a full buffer lost."
	fileErrors = " For a file, the error config_error names the line or path at fault, and guard_denied means that it is outside the evidence directory."
	writeRules = " It needs the owner's grant of write access, and allow_write and confirm_device. Firmware-update endpoints stay locked" +
		" until the owner unlocks them. If the message begins \"outcome unknown\", check the device's state; do not just write again."
)

func diagnostics() []tool {
	target := hub.Target{Timeout: hub.DefaultTimeout}
	window := hub.Window{Duration: hub.DefaultListenDuration}
	payload := hub.Payload{Response: true}
	return []tool{
		define("ble_doctor", "Check the Bluetooth radio", observesDevice, (*hub.Hub).Doctor,
			hub.DoctorRequest{ScanTimeout: hub.DefaultDoctorTimeout},
			"Check that the Bluetooth radio works. Call it when other tools cannot scan. On an error, error.details.problem is one of no_dbus,"+
				" no_bluetoothd, no_adapter, blocked, powered_off, no_permission and no_radio, and error.hint has the command for the user to run."),

		define("ble_scan", "Find Bluetooth LE devices", observesDevice, (*hub.Hub).Scan,
			hub.ScanRequest{Timeout: hub.DefaultScanTimeout},
			"List the Bluetooth LE devices in range, with their identifiers, your access level, and any readings in their advertisements"+
				" (BTHome, RuuviTag, iBeacon, Eddystone, pvvx). If page.has_more, the weakest were left out: add a filter."+
				" A device that another app holds does not advertise. On an error (device_unavailable, protocol_error), call ble_doctor."),

		define("ble_inspect", "List what a device offers", observesDevice, (*hub.Hub).Inspect,
			hub.InspectRequest{Target: target},
			"Connect, and list a device's services, characteristics and descriptors with their names and properties, and the MTU (null if unknown)."+
				" Use a characteristic's selector in other tools. The connection is kept, so later calls are fast."+reachErrors),

		define("ble_probe", "Read everything readable", observesDevice, (*hub.Hub).Probe,
			hub.ProbeRequest{Target: target, MaxReads: hub.DefaultMaxReads},
			"Read every readable characteristic of a device, decoded where the format is known: the quickest way to learn what it is."+
				" A read that fails is listed with its own error. If next_read_offset is not null, call again with it."+reachErrors),

		define("ble_read", "Read a characteristic", observesDevice, (*hub.Hub).Read,
			hub.ReadRequest{Target: target},
			"Read one characteristic or descriptor. data has the bytes, and decoded the values with units where the format is known."+
				" For one that only notifies, such as heart rate, call ble_subscribe with count 1."+reachErrors+attributeErrors),

		define("ble_subscribe", "Listen to a characteristic", observesDevice, (*hub.Hub).Subscribe,
			hub.SubscribeRequest{Target: target, Window: window},
			"Listen to one characteristic's notifications or indications, until the duration, a count or a matching value."+
				cursorUse+reachErrors+attributeErrors),

		define("ble_observe", "Listen to several characteristics", observesDevice, (*hub.Hub).Observe,
			hub.ObserveRequest{Target: target, Window: window},
			"Listen to several characteristics at once, by default those that notify, to see what a device does."+
				" A subscription that fails is listed with its own error."+cursorUse+reachErrors),

		define("ble_write", "Write to a characteristic", changesDevice, (*hub.Hub).Write,
			hub.WriteRequest{Target: target, Payload: payload},
			"Write raw bytes to a characteristic, once. This can move, heat or reconfigure a device, so never guess bytes."+
				writeRules+reachErrors+attributeErrors),

		define("ble_exchange", "Write a command and hear the reply", changesDevice, (*hub.Hub).Exchange,
			hub.ExchangeRequest{Target: target, Duration: hub.DefaultExchangeDuration, Payload: payload},
			"Subscribe, write raw bytes once, and return what the device sends back, as for a command over Nordic UART."+
				" Pass the returned cursor to ble_subscribe for a late reply."+writeRules+reachErrors+attributeErrors),

		define("ble_pair", "Pair with a device", bondsDevice, (*hub.Hub).Pair,
			hub.PairRequest{Target: target, PairTimeout: hub.DefaultPairTimeout},
			"Pair and bond with a device that answered permission_denied. No other tool pairs. It needs the owner's grant of write access, and"+
				" allow_write and confirm_device. Use the identifier in the result from then on: pairing can change it. Here permission_denied"+
				" means a wrong or missing pin, or a method that needs the owner at a terminal: follow the hint."+reachErrors),

		define("ble_capture", "Record a device in a file", savesFile, (*hub.Hub).Capture,
			hub.CaptureRequest{Target: target, MaxReads: hub.DefaultCaptureReads, ObserveDuration: hub.DefaultListenDuration},
			"Record a device's advertisement, GATT table, values and notifications in a .blea.jsonl file, for ble_diff and ble_replay. It never"+
				" writes to the device. The file holds readings, so capture only when asked. A failed capture never replaces a file."+fileErrors+reachErrors),

		diffTool(),

		define("ble_replay", "Open a capture as a device", observesHub, (*hub.Hub).Replay,
			hub.ReplayRequest{},
			"Open a capture as a read-only device, and return the selector to pass as device to ble_inspect, ble_probe, ble_read, ble_subscribe and"+
				" ble_observe. Those repeat recorded errors, and give replay_miss for what was not recorded."+fileErrors),

		runTool(),

		define("ble_session_list", "List open connections", observesHub, (*hub.Hub).SessionList,
			hub.SessionListRequest{},
			"List the connections that are being kept open. Each closes by itself after idle_timeout_seconds with no call. It has no likely errors."),

		define("ble_session_close", "Release a device", tidiesHub, (*hub.Hub).SessionClose,
			hub.SessionCloseRequest{},
			"Disconnect now, and end the device's subscriptions, so that another app can use it. Cursors still return what had arrived."+
				" Errors: config_error (no such session: call ble_session_list)."),
	}
}
