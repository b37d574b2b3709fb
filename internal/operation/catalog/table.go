package catalog

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/logs"
	"github.com/gattkeeper/gattkeeper/internal/operation/selftest"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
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
var Table = slices.Concat(generalRows, firmwareRows)

var generalRows = []*Row{
	// Readings, by their meaning.
	row(watch.Device, watch.Request{Timeout: hub.DefaultTimeout}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: EveryToolset, Name: "watch_device", Title: "Get or await a reading",
			Description: "Get a device's readings, such as temperature, heart_rate or battery; no scan or connect is" +
				" needed. With a condition or seconds, it waits until that, a signal from the person, an output" +
				" stopping or a disconnect (see ended_by), and gives count, min, max and mean. Repeat with the" +
				" cursor to wait on: for 10 minutes it stays connected, or reconnects, unless you release the" +
				" device.",
			Errors: "config_error (lists its readings), " + reachErrors,
		}},
	}),

	// Diagnostics.
	row(diagnose.Doctor, diagnose.DoctorRequest{ScanTimeout: diagnose.DefaultDoctorTimeout}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_doctor", Title: "Check the Bluetooth radio",
			Description: "Check that the Bluetooth radio works, when other tools cannot scan.",
			Errors:      "error.details.problem names the fault, and error.hint the command that mends it",
		}},
	}),
	row(diagnose.Scan, diagnose.ScanRequest{Timeout: diagnose.DefaultScanTimeout}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_scan", Title: "Find Bluetooth LE devices",
			Description: "List the Bluetooth LE devices in range, with identifiers, your access level and any" +
				" advertised readings. A device that another app holds does not advertise.",
			Errors: "device_unavailable or protocol_error (call ble_doctor)",
		}, {
			Toolset: Control, Name: "scan_devices", Title: "Find devices to drive",
			Description: "List the devices in range; the same as ble_scan. Only those marked controllable can be" +
				" driven.",
			Errors: "device_unavailable (the radio needs mending)",
		}},
		Route: Route{"POST /api/scan", Owners, "List the devices in range of the server and its gateways."},
	}),
	row(diagnose.Inspect, diagnose.InspectRequest{Target: anyDevice}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_inspect", Title: "List what a device offers",
			Description: "List a device's services, characteristics and descriptors, with selectors, properties and" +
				" the MTU. It reads no values.",
			Errors: reachErrors,
		}},
		Route: Route{"POST /api/inspect", Owners, "List a device's services and characteristics."},
	}),
	row(diagnose.Probe, diagnose.ProbeRequest{Target: anyDevice, MaxReads: diagnose.DefaultMaxReads}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_probe", Title: "Read everything readable",
			Description: "Read every readable characteristic, decoded where known: the quickest way to learn what a" +
				" device is, such as its model and firmware. A failed read is listed with its error.",
			Errors: reachErrors,
		}},
	}),
	row(diagnose.Read, diagnose.ReadRequest{Target: anyDevice}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{
			{
				Toolset: Diagnostics,
				Name:    "ble_read",
				Title:   "Read a characteristic",
				Description: "Read one characteristic or descriptor, as bytes and decoded. For a measurement, watch_device" +
					" is simpler.",
				Errors: attributeErrors,
			},
		},
	}),
	row(listen.Subscribe, listen.SubscribeRequest{Target: anyDevice, Window: usualWindow}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_subscribe", Title: "Listen to a characteristic",
			Description: "List one characteristic's raw notifications, with a summary of rate, gaps and ranges. For a" +
				" measurement or a limit on one, watch_device costs far less. It stays subscribed for the cursor," +
				" but never reconnects.",
			Errors: attributeErrors,
		}},
	}),
	row(listen.Observe, listen.ObserveRequest{Target: anyDevice, Window: usualWindow}, Row{
		Effect:     ObservesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_observe", Title: "Listen to several characteristics",
			Description: "As ble_subscribe, for several characteristics at once, to see what an unknown device sends." +
				" A failed subscription is listed with its error.",
			Errors: reachErrors,
		}},
	}),
	row(diagnose.Write, diagnose.WriteRequest{Target: anyDevice, Payload: withResponse}, Row{
		Effect:     ChangesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{
			{
				Toolset: Diagnostics,
				Name:    "ble_write",
				Title:   "Write to a characteristic",
				Description: "Write raw bytes once, to a characteristic or descriptor. This can move, heat or reconfigure a" +
					" device: never guess bytes. If a reply is expected, use ble_exchange.",
				Errors: writeErrors,
			},
		},
	}),
	row(listen.Exchange, listen.ExchangeRequest{
		Target: anyDevice, Duration: listen.DefaultExchangeDuration, Payload: withResponse,
	}, Row{
		Effect:     ChangesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_exchange", Title: "Write a command and hear the reply",
			Description: "Subscribe, write raw bytes once, and return the reply, as for a UART command. Never guess" +
				" bytes. For a late reply, pass the cursor to ble_subscribe.",
			Errors: writeErrors,
		}},
	}),
	row(diagnose.Pair, diagnose.PairRequest{Target: anyDevice, PairTimeout: diagnose.DefaultPairTimeout}, Row{
		Effect:     BondsDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_pair", Title: "Pair with a device",
			Description: "Pair and bond with a device that answered permission_denied, then use the identifier in the" +
				" result.",
			Errors: "guard_denied (needs write access), permission_denied (wrong pin, or needs the owner), timeout",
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
			Description: "Record a device's advertisement, GATT table, values and notifications in a file in the" +
				" evidence directory, for ble_diff and ble_replay. It never writes to the device. Capture only when" +
				" asked.",
			Errors: fileErrors + ", " + reachErrors,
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
			Description: "List what changed between two captures: advertisement, GATT table, values, errors," +
				" notifications (all counted in summary) and link_changes.",
			Errors: fileErrors,
		}},
	}),
	row(capture.Replay, capture.ReplayRequest{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_replay", Title: "Open a capture as a device",
			Description: "Open a capture as a read-only device, and return the device to pass to the tools that read." +
				" They give replay_miss for what was not recorded.",
			Errors: fileErrors,
		}},
	}),
	row(workflow.Run, workflow.Request{}, Row{
		Effect:     ChangesDevice,
		WithServer: OnRemoteRadio,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_run", Title: "Run a workflow of checks",
			Description: "Run a YAML workflow of checks on one connection, for up to 600 s. failed_step names the" +
				" first failure, with expected and actual. Running it again repeats its writes.",
			Errors: fileErrors + ", " + reachErrors,
		}},
	}),

	// Logs, and the profiles that are made from them.
	row(logs.Convert, logs.ConvertRequest{}, Row{Effect: ObservesHub}),
	row(logs.ShowBriefly, logs.ShowRequest{Limit: logs.DefaultLimit}, Row{
		Effect: ObservesHub,
		Tools: []Tool{
			{
				Toolset: Analysis,
				Name:    "ble_log_show",
				Title:   "Show a Bluetooth log",
				Description: "List the devices in a Bluetooth log, or with device, its attributes and a page of its events." +
					" at is seconds from the log's start. An event names its handle's characteristic only the first" +
					" time on a page. Read notes first. To understand many frames, ble_log_analyze costs far less.",
				Errors: "config_error (lists the logs, or the devices, that are there)",
			},
		},
	}),
	row(logs.Analyze, logs.AnalyzeRequest{Limit: logs.DefaultGroups}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Analysis, Name: "ble_log_analyze", Title: "Work out a device's frames",
			Description: "Group a device's frames in a log, writes first, and find their values, counters, lengths," +
				" checksums, keepalives, start-up and replies, with the evidence. pattern is in the profile language." +
				" doubts say where the log shows too little. It cannot say what a frame does: ask the user what they" +
				" did at those times.",
			Errors: "as ble_log_show",
		}},
	}),
	row(logs.Draft, logs.DraftRequest{}, Row{
		Effect: ChangesHub,
		Tools: []Tool{
			{
				Toolset: Analysis,
				Name:    "ble_profile_draft",
				Title:   "Draft a profile, or save an edit",
				Description: "With log, save a new draft profile, and return its lines of YAML. It does not load until each" +
					" CHOOSE is replaced: ask the user what the device is, and what stops it. With edits or yaml, change it," +
					" and learn whether it loads. With none of those, read it. It drives nothing until the owner installs it.",
				Errors: "config_error",
			},
		},
	}),
	row(logs.CheckProfile, logs.CheckRequest{Limit: logs.DefaultFindings}, Row{
		Effect: ObservesHub,
		Tools: []Tool{
			{
				Toolset: Analysis,
				Name:    "ble_profile_check",
				Title:   "Check a profile against a log",
				Description: "Apply a profile's rules and run its tests. With against, also say whether it matches the log's" +
					" device, which recorded frames it explains, and what it would send beyond them. Findings of kind" +
					" beyond_range and cannot_be_compared fail the check: narrow or mend the profile, or tell the" +
					" user. Unexplained frames do not.",
				Errors: "config_error (names the line), guard_denied (it lowers a known device's class)",
			},
		},
	}),

	// Connections.
	row(diagnose.SessionList, diagnose.SessionListRequest{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_session_list", Title: "List open connections",
			Description: "List the open connections. Each closes when idle. For why one was lost, use device_status.",
			Errors:      "none likely",
		}},
	}),
	row(diagnose.SessionClose, diagnose.SessionCloseRequest{}, Row{
		Effect: TidiesHub,
		Tools: []Tool{{
			Toolset: Diagnostics, Name: "ble_session_close", Title: "Release a device",
			Description: "As disconnect_device, by session_id too, but it sends a stop only if an output is running." +
				" It ends the device's subscriptions and watches.",
			Errors: "config_error (no such session)",
		}},
	}),

	// The owner's list of devices, and their values.
	row(admin.ListDevices, admin.ListDevicesRequest{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Devices, Name: "list_bluetooth_devices", Title: "List the owner's devices",
			Description: "List the owner's Bluetooth LE devices: whether each is connected, its services, your access" +
				" level and, once used, its characteristics.",
			Errors: "none likely",
		}},
		Route: Route{"GET /api/devices/ble", Owners, "List the registered devices."},
	}),
	row(diagnose.ReadValue, diagnose.ValueRequest{}, Row{
		Effect: ObservesDevice,
		Tools: []Tool{{
			Toolset: Devices, Name: "read_bluetooth_device", Title: "Read a value",
			Description: "Read one characteristic, as hex and decoded. For one that only notifies, it gives the last" +
				" value and its age_ms. For a measurement, watch_device is simpler.",
			Errors: valueErrors,
		}},
		Route: Route{"POST /api/read", Owners, "Read a value."},
	}),
	row(diagnose.WriteValue, diagnose.WriteValueRequest{}, Row{
		Effect: ChangesDevice,
		Tools: []Tool{{
			Toolset: Devices, Name: "write_bluetooth_device", Title: "Write a value",
			Description: "Write raw bytes once: only what the user asks for, and the device's protocol documents." +
				" After \"outcome unknown\", do not just write again.",
			Errors: valueErrors,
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
			Description: "Connect to a controllable device, and list its outputs, their caps and its commands. It" +
				" moves nothing.",
			Errors: "config_error (no profile drives it), " + reachErrors,
		}},
	}),
	row(control.DeviceStatus, control.DeviceStatusRequest{}, Row{
		Effect:     ObservesHub,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "device_status", Title: "Show a device's state and limits",
			Description: "Show any device's state without connecting: what runs, its limits, Stop, and its link" +
				" history with why it disconnects.",
			Errors: "device_unavailable (never seen)",
		}},
	}),
	row(control.SetStrength, control.StrengthRequest{Driving: driving}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "set_strength", Title: "Hold an output at a level",
			Description: "Hold an output, such as vibration or brightness, at a level, or several with levels. Every" +
				" output tool returns at once," +
				" replaces the last, and stops by itself, except that a light stays as set.",
			Errors: outputErrors,
		}},
	}),
	row(control.PlaySequence, control.SequenceRequest{
		StepDurationSeconds: control.DefaultStepSeconds, Driving: driving,
	}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "play_strength_sequence", Title: "Step through levels",
			Description: "Jump through a list of levels, once or repeated.",
			Errors:      outputErrors,
		}},
	}),
	row(control.Pulse, control.PulseRequest{IntervalMS: control.DefaultPulseIntervalMS, Driving: driving}, Row{
		Effect: ChangesDevice,
		Tools: []Tool{{
			Toolset: Control, Name: "pulse", Title: "Alternate between two levels",
			Description: "Alternate between a low and a high level.",
			Errors:      outputErrors,
		}},
	}),
	row(control.SetMode, control.ModeRequest{Driving: driving}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "set_mode", Title: "Run a built-in mode",
			Description: "Run one of the device's built-in patterns.",
			Errors:      outputErrors,
		}},
	}),
	row(control.PlayWave, control.WaveRequest{PeriodSeconds: control.DefaultWaveSeconds, Driving: driving}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "play_custom_wave", Title: "Glide through levels",
			Description: "Glide through a list of levels, repeatedly: as smoothly as the output's reachable_steps" +
				" allow.",
			Errors: outputErrors,
		}},
	}),
	row(control.RunCommand, control.CommandRequest{Controlled: driving.Controlled}, Row{
		Effect:     ChangesDevice,
		WithServer: OnServer,
		Tools: []Tool{{
			Toolset: Control, Name: "run_command", Title: "Run a profile's command",
			Description: "Send a command that connect_device lists, such as a lamp's colour or off, once.",
			Errors:      outputErrors,
		}},
	}),
	row(control.CheckSignals, control.SignalsRequest{}, Row{
		Effect: ObservesHub,
		Tools: []Tool{{
			Toolset: Control, Name: "check_signals", Title: "Read the person's signals",
			Description: "Get or wait for the person's buttons (less, more, please), their Stop, or a cap that they" +
				" lowered (eased). Wait here while an output runs. A button changes nothing by itself: on less," +
				" lower the level or stop at once. new_count is news to you.",
			Errors: "none likely",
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
		Tools: []Tool{
			{
				Toolset: Control,
				Name:    "stop_device",
				Title:   "Stop a device",
				Description: "Turn every output off, ahead of all else. Always safe: call it at once if the person asks or" +
					" seems uncomfortable.",
				Errors: stopErrors,
			},
		},
	}),
	row(hub.DisconnectDevice, hub.StopDeviceRequest{Timeout: hub.DefaultTimeout}, Row{
		Effect: StopsDevice,
		Tools: []Tool{{
			Toolset: Control, Name: "disconnect_device", Title: "Stop and release a device",
			Description: "Release any device, so that another app can use it. It stops its outputs first; a light" +
				" stays as set.",
			Errors: stopErrors,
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
