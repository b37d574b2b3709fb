package catalog

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/selftest"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
)

// These are the defaults that several requests share.
var (
	anyDevice    = hub.Target{Timeout: hub.DefaultTimeout}
	usualWindow  = listen.Window{Duration: listen.DefaultDuration}
	withResponse = diagnose.Payload{Response: true}
	driving      = control.Driving{Controlled: control.Controlled{Timeout: hub.DefaultTimeout}}
)

// Table has a row for every operation that a surface offers. Each row begins with the operation, and a request that
// holds the value of each argument which a call may leave out. A toolset lists its tools in the order of the table.
var Table = []*Row{
	// Diagnostics.
	row(diagnose.Doctor, diagnose.DoctorRequest{ScanTimeout: diagnose.DefaultDoctorTimeout}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_doctor", Title: "Check the Bluetooth radio",
			Description: "Check that the Bluetooth radio works. Call it when other tools cannot scan. On an error," +
				" error.details.problem is one of no_dbus, no_bluetoothd, no_adapter, blocked, powered_off," +
				" no_permission and no_radio, and error.hint has the command for the user to run.",
		}},
	}),
	row(diagnose.Scan, diagnose.ScanRequest{Timeout: diagnose.DefaultScanTimeout}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_scan", Title: "Find Bluetooth LE devices",
			Description: "List the Bluetooth LE devices in range, with their identifiers, your access level, and" +
				" any readings in their advertisements (BTHome, RuuviTag, iBeacon, Eddystone, pvvx). If" +
				" page.has_more, the weakest were left out: add a filter. A device that another app holds does not" +
				" advertise. On an error (device_unavailable, protocol_error), call ble_doctor.",
		}, {
			Toolset: Control, Name: "scan_devices", Title: "Find devices to drive",
			Description: "List the Bluetooth LE devices in range. Those marked controllable have a profile, so the" +
				" output tools and run_command can drive them. A device that another app holds does not advertise." +
				" On an error, pass the hint to the user: the radio needs mending.",
		}},
		Route: Route{"POST /api/scan", Owners, "List the devices in range of the server and its gateways."},
	}),
	row(diagnose.Inspect, diagnose.InspectRequest{Target: anyDevice}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_inspect", Title: "List what a device offers",
			Description: "Connect, and list a device's services, characteristics and descriptors with their names" +
				" and properties, and the MTU (null if unknown). Use a characteristic's selector in other tools." +
				" The connection is kept, so later calls are fast." + reachErrors,
		}},
		Route: Route{"POST /api/inspect", Owners, "List a device's services and characteristics."},
	}),
	row(diagnose.Probe, diagnose.ProbeRequest{Target: anyDevice, MaxReads: diagnose.DefaultMaxReads}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_probe", Title: "Read everything readable",
			Description: "Read every readable characteristic of a device, decoded where the format is known: the" +
				" quickest way to learn what it is. A read that fails is listed with its own error. If" +
				" next_read_offset is not null, call again with it." + reachErrors,
		}},
	}),
	row(diagnose.Read, diagnose.ReadRequest{Target: anyDevice}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_read", Title: "Read a characteristic",
			Description: "Read one characteristic or descriptor. data has the bytes, and decoded the values with" +
				" units where the format is known. For one that only notifies, such as heart rate, call" +
				" ble_subscribe with count 1." + reachErrors + attributeErrors,
		}},
	}),
	row(listen.Subscribe, listen.SubscribeRequest{Target: anyDevice, Window: usualWindow}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_subscribe", Title: "Listen to a characteristic",
			Description: "Listen to one characteristic's notifications or indications, until the duration, a count" +
				" or a matching value." + cursorUse + reachErrors + attributeErrors,
		}},
	}),
	row(listen.Observe, listen.ObserveRequest{Target: anyDevice, Window: usualWindow}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_observe", Title: "Listen to several characteristics",
			Description: "Listen to several characteristics at once, by default those that notify, to see what a" +
				" device does. A subscription that fails is listed with its own error." + cursorUse + reachErrors,
		}},
	}),
	row(diagnose.Write, diagnose.WriteRequest{Target: anyDevice, Payload: withResponse}, Row{
		Effect:     ChangesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_write", Title: "Write to a characteristic",
			Description: "Write raw bytes to a characteristic, once. This can move, heat or reconfigure a device," +
				" so never guess bytes." + writeRules + reachErrors + attributeErrors,
		}},
	}),
	row(listen.Exchange, listen.ExchangeRequest{
		Target: anyDevice, Duration: listen.DefaultExchangeDuration, Payload: withResponse,
	}, Row{
		Effect:     ChangesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_exchange", Title: "Write a command and hear the reply",
			Description: "Subscribe, write raw bytes once, and return what the device sends back, as for a command" +
				" over Nordic UART. Pass the returned cursor to ble_subscribe for a late reply." + writeRules +
				reachErrors + attributeErrors,
		}},
	}),
	row(diagnose.Pair, diagnose.PairRequest{Target: anyDevice, PairTimeout: diagnose.DefaultPairTimeout}, Row{
		Effect:     BondsDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_pair", Title: "Pair with a device",
			Description: "Pair and bond with a device that answered permission_denied. No other tool pairs. It" +
				" needs the owner's grant of write access, and allow_write and confirm_device. Use the identifier" +
				" in the result from then on: pairing can change it. Here permission_denied means a wrong or" +
				" missing pin, or a method that needs the owner at a terminal: follow the hint." + reachErrors,
		}},
	}),
	row(diagnose.Unpair, diagnose.UnpairRequest{}, Row{
		Effect:     BondsDevice,
		WithServer: OnRemoteRadio,
	}),
	row(selftest.Device, hub.Target{}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
	}),

	// Captures and workflows.
	row(capture.Record, capture.Request{
		Target: anyDevice, MaxReads: capture.DefaultMaxReads, ObserveDuration: listen.DefaultDuration,
	}, Row{
		Effect:     SavesFile,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_capture", Title: "Record a device in a file",
			Description: "Record a device's advertisement, GATT table, values and notifications in a .blea.jsonl" +
				" file, for ble_diff and ble_replay. It never writes to the device. The file holds readings, so" +
				" capture only when asked. A failed capture never replaces a file." + fileErrors + reachErrors,
		}},
	}),
	row(capture.Validate, capture.ValidateRequest{}, Row{
		Effect: ObservesHub,
	}),
	row(capture.Diff, capture.DiffRequest{
		RSSITolerance: capture.DefaultRSSITolerance, MaxChanges: capture.DefaultMaxChanges,
	}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_diff", Title: "Compare two captures",
			Description: "List what changed between two captures of a device: advertisement, GATT table, values," +
				" errors and notifications, decoded where the format is known. Each characteristic's notifications" +
				" are aligned, so one lost value is one change. summary counts every change; if page.has_more," +
				" notification changes were left out first, and streams counts them for each characteristic." +
				" Captures of different devices are a config_error unless allowed." + fileErrors,
		}},
	}),
	row(capture.Replay, capture.ReplayRequest{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_replay", Title: "Open a capture as a device",
			Description: "Open a capture as a read-only device, and return the selector to pass as device to" +
				" ble_inspect, ble_probe, ble_read, ble_subscribe and ble_observe. Those repeat recorded errors," +
				" and give replay_miss for what was not recorded." + fileErrors,
		}},
	}),
	row(workflow.Run, workflow.Request{}, Row{
		Effect:     ChangesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_run", Title: "Run a workflow of checks",
			Description: "Run a YAML workflow of device checks on one connection, with your own access level, for" +
				" at most 600 seconds. failed_step names the first failure. That step has reason, message and" +
				" hint, and for assertion_failed also expected and actual. If room runs short, omitted says what" +
				" was left out; the failing step is always there. Running it again repeats its writes." + fileErrors +
				reachErrors,
		}},
	}),

	// Connections.
	row(diagnose.SessionList, hub.NoParameters{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_session_list", Title: "List open connections",
			Description: "List the connections that are being kept open. Each closes by itself after" +
				" idle_timeout_seconds with no call. It has no likely errors.",
		}},
	}),
	row(diagnose.SessionClose, diagnose.SessionCloseRequest{}, Row{
		Effect: TidiesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_session_close", Title: "Release a device",
			Description: "Disconnect now, and end the device's subscriptions, so that another app can use it." +
				" Cursors still return what had arrived. Errors: config_error (no such session: call" +
				" ble_session_list).",
		}},
	}),

	// The owner's list of devices, and their values.
	row(admin.ListDevices, admin.ListDevicesRequest{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Devices, Name: "list_bluetooth_devices", Title: "List the owner's devices",
			Description: "List the Bluetooth LE devices that the owner has registered: whether each is connected," +
				" its services, and your access level (none, read, control or write). A device that you have used" +
				" also lists its characteristics. An empty list is not an error.",
		}},
		Route: Route{"GET /api/devices/ble", Owners, "List the registered devices."},
	}),
	row(diagnose.ReadValue, diagnose.ValueRequest{}, Row{
		Effect: ObservesDevice,
		Tools: []Tool{{
			Toolset: Devices, Name: "read_bluetooth_device", Title: "Read a value",
			Description: "Read one characteristic: its hex, its decoded value with units where the format is" +
				" known, and best_effort_text, which means nothing unless the bytes are text. For one that only" +
				" notifies, such as heart rate, it gives the last value and its age_ms." + valueErrors,
		}},
		Route: Route{"POST /api/read", Owners, "Read a value."},
	}),
	row(diagnose.WriteValue, diagnose.WriteValueRequest{}, Row{
		Effect: ChangesDevice,
		Tools: []Tool{{
			Toolset: Devices, Name: "write_bluetooth_device", Title: "Write a value",
			Description: "Write raw bytes to one characteristic, once. The owner must have enabled writes for the" +
				" device. Write only what the user asks for, and only bytes that the device's protocol documents." +
				" If the message begins \"outcome unknown\", do not just write again." + valueErrors,
		}},
	}),
	row(diagnose.Watch, diagnose.ValueRequest{}, Row{
		Effect: ObservesDevice,
		Route:  Route{"POST /api/watch", Owners, "Get the last value that a characteristic has notified."},
	}),
	row(diagnose.Readings, diagnose.ReadingsRequest{}, Row{
		Effect: ObservesDevice,
		Route: Route{
			"POST /api/devices/ble/{id}/readings", Owners,
			"Get a device's latest values whose format is known, each with its time.",
		},
	}),

	// Outputs.
	row(control.ConnectDevice, control.ConnectDeviceRequest{Timeout: hub.DefaultTimeout}, Row{
		Effect:     ObservesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "connect_device", Title: "Connect to a device",
			Description: "Connect, identify the device's profile, and list its outputs, the owner's limits on" +
				" them, and its commands. It moves nothing. config_error means that no profile drives the device." +
				reachErrors,
		}},
	}),
	row(control.DeviceStatus, control.DeviceStatusRequest{}, Row{
		Effect:     ObservesHub,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "device_status", Title: "Show a device's state and limits",
			Description: "Show whether a device is connected, its outputs and the steps that the owner's cap" +
				" leaves reachable, its commands, what is running and for how much longer, why it last stopped," +
				" and whether the owner has pressed Stop. On the error device_unavailable, call connect_device.",
		}},
	}),
	row(control.SetStrength, control.StrengthRequest{Driving: driving}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "set_strength", Title: "Hold an output at a level",
			Description: "Hold an output, such as vibration or brightness, at a level. A level above the owner's" +
				" cap is refused, not lowered." + outputRules + outputErrors,
		}},
	}),
	row(control.PlaySequence, control.SequenceRequest{
		StepDurationSeconds: control.DefaultStepSeconds, Driving: driving,
	}, Row{
		Effect: ChangesDevice,
		Tools: []Tool{{
			Toolset: Control, Name: "play_strength_sequence", Title: "Step through levels",
			Description: "Play a list of levels in even steps. It returns at once, and plays in the background." +
				outputRules + outputErrors,
		}},
	}),
	row(control.Pulse, control.PulseRequest{IntervalMS: control.DefaultPulseIntervalMS, Driving: driving}, Row{
		Effect: ChangesDevice,
		Tools: []Tool{{
			Toolset: Control, Name: "pulse", Title: "Alternate between two levels",
			Description: "Alternate between a low and a high level, beginning low, in the background." +
				outputRules + outputErrors,
		}},
	}),
	row(control.SetMode, control.ModeRequest{Driving: driving}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "set_mode", Title: "Run a built-in mode",
			Description: "Run one of the device's own patterns. A mode that carries no level cannot be capped, so" +
				" the owner must unlock it." + outputRules + outputErrors,
		}},
	}),
	row(control.PlayWave, control.WaveRequest{PeriodSeconds: control.DefaultWaveSeconds, Driving: driving}, Row{
		Effect: ChangesDevice,
		Tools: []Tool{{
			Toolset: Control, Name: "play_custom_wave", Title: "Glide through levels",
			Description: "Glide through a list of levels, again and again, in the background. It works on any" +
				" output that has levels." + outputRules + outputErrors,
		}},
	}),
	row(control.RunCommand, control.CommandRequest{Controlled: driving.Controlled}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "run_command", Title: "Run a profile's command",
			Description: "Send one of the named commands that connect_device lists, once, such as a lamp's colour" +
				" or a button's press. If the message begins \"outcome unknown\", check the device; do not just" +
				" send it again." + outputErrors,
		}},
	}),
	row(control.CheckSignals, hub.NoParameters{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Control, Name: "check_signals", Title: "Read the person's signals",
			Description: "List the signal buttons (less, more, please) that the person has pressed in the console" +
				" in the last ten minutes, with counts and times. new_count is what you have not checked before." +
				" Check often while an output runs, and ease off at once on less. No signal lifts a limit." +
				" eased lists the runs that the person has turned down themselves: stay at or below its max_percent." +
				" An empty list is not an error.",
		}},
	}),
	row(control.PressSignal, control.SignalRequest{}, Row{
		Effect: ChangesHub,
		Route:  Route{"POST /api/signals", OwnersAndBridges, "Press a signal button."},
	}),
	row(control.TryOutput, control.TryOutputRequest{}, Row{
		Effect: ChangesDevice,
		Route: Route{
			"POST /api/devices/ble/{id}/try-output", Owners,
			"Run an output for 3 seconds, within the limits. A light stays as set.",
		},
	}),
	row(control.TryCommand, control.TryCommandRequest{}, Row{
		Effect: ChangesDevice,
		Route:  Route{"POST /api/devices/ble/{id}/try-command", Owners, "Send a command once, within the limits."},
	}),
	row(control.Ease, control.EaseRequest{}, Row{
		Effect: ChangesDevice,
		Route: Route{
			"POST /api/devices/ble/{id}/ease", Owners,
			"Lower what a device is running, and hold it there for the rest of the run.",
		},
	}),

	// Stopping, and starting again.
	row(hub.StopDevice, hub.StopDeviceRequest{Timeout: hub.DefaultTimeout}, Row{
		Effect:     StopsDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "stop_device", Title: "Stop a device",
			Description: "Turn every output off, ahead of anything that waits. Call it at once whenever the person" +
				" asks to stop or seems uncomfortable; it is always safe, even if nothing seems to be running." +
				stopErrors,
		}},
	}),
	row(hub.DisconnectDevice, hub.StopDeviceRequest{Timeout: hub.DefaultTimeout}, Row{
		Effect: StopsDevice,
		Tools: []Tool{{
			Toolset: Control, Name: "disconnect_device", Title: "Stop and release a device",
			Description: "Stop the device, and then disconnect, so that another app can use it. A light stays as" +
				" set." + stopErrors,
		}},
	}),
	row(hub.Stop, hub.NoParameters{}, Row{
		Effect:     StopsDevice,
		WithServer: OnServer,
		Routing:    ToEveryInstance,
		Route: Route{
			"POST /api/stop", OwnersAndBridges,
			"Stop every output, and allow none until arm. It is never rate-limited.",
		},
	}),
	row(admin.Status, hub.NoParameters{}, Row{
		Effect:     ObservesHub,
		WithServer: OnServer,
		Route:      Route{"GET /api/status", OwnersAndBridges, "Show what is running, and whether Stop is on."},
	}),
	row(admin.Arm, admin.ArmRequest{}, Row{
		Effect:  ChangesHub,
		Routing: ToOwningInstanceNamingStop,
		Route:   Route{"POST /api/arm", Owners, "Allow outputs again. Nothing resumes."},
	}),
	row(admin.Acknowledge, admin.OneDevice{}, Row{
		Effect: ChangesHub,
		Route: Route{
			"DELETE /api/unconfirmed/{id}", Owners,
			"Say that a device whose stop is unconfirmed has been turned off by hand.",
		},
	}),

	// Grants, and the rest of what only the owner does.
	row(admin.Grant, admin.GrantRequest{}, Row{
		Effect: ChangesHub,
	}),
	row(admin.Revoke, admin.RevokeRequest{}, Row{
		Effect: ChangesHub,
	}),
	row(admin.Devices, hub.NoParameters{}, Row{
		Effect: ObservesHub,
	}),
	row(admin.Register, admin.RegisterRequest{}, Row{
		Effect: ChangesHub,
		Route:  Route{"POST /api/devices/ble", Owners, "Register a device. It grants nothing."},
	}),
	row(admin.SetAccess, admin.AccessChange{}, Row{
		Effect:  ChangesHub,
		Routing: ToAnyInstance,
		Route: Route{
			"PUT /api/devices/ble/{id}/access", Owners,
			"Set a device's access, limits and locks. It answers the requests that this allows.",
		},
	}),
	row(admin.ChangeSettings, admin.Change{}, Row{
		Effect:  ChangesHub,
		Routing: ToAnyInstance,
		Route:   Route{"PATCH /api/devices/ble/{id}", Owners, "Change only the settings that are named."},
	}),
	row(admin.Identify, admin.IdentityAnswer{}, Row{
		Effect: ChangesHub,
		Route: Route{
			"POST /api/devices/ble/{id}/identity", Owners,
			"Say whether a device is an earlier one under a new id.",
		},
	}),
	row(admin.Remove, admin.OneDevice{}, Row{
		Effect:  ChangesHub,
		Routing: ToAnyInstance,
		Route: Route{
			"DELETE /api/devices/ble/{id}", Owners,
			"Revoke a device's access, forget its limits, and take it off the list.",
		},
	}),
	row(admin.Requests, hub.NoParameters{}, Row{
		Effect: ObservesHub,
		Route:  Route{"GET /api/requests", Owners, "List agents' requests for access, each with its device."},
	}),
	row(admin.Allow, admin.OneRequest{}, Row{
		Effect: ChangesHub,
		Route:  Route{"POST /api/requests/{id}/allow", Owners, "Grant what one request asks for, and nothing else."},
	}),
	row(admin.Decline, admin.OneRequest{}, Row{
		Effect: ChangesHub,
		Route: Route{
			"DELETE /api/requests/{id}", Owners,
			"Decline one request or, given a device's id, all that was asked for that device.",
		},
	}),
	row(activity.Audit, activity.Request{Limit: activity.DefaultLimit}, Row{
		Effect: ObservesHub,
		Route:  Route{"GET /api/audit", Owners, "Read the audit log, newest first."},
	}),
	row(activity.Choices, hub.NoParameters{}, Row{
		Effect: ObservesHub,
		Route:  Route{"GET /api/audit/choices", Owners, "List the agents and the devices that the audit log has."},
	}),
	row(admin.Services, hub.NoParameters{}, Row{
		Effect: ObservesHub,
		Route: Route{
			"GET /api/services", OwnersAndBridges,
			"List the services that a page should ask the browser for.",
		},
	}),
}
