package mcpserver

import "github.com/gattkeeper/gattkeeper/internal/hub"

const (
	outputRules  = " It replaces what the device was doing, stops by itself when the duration is up, and states what was applied."
	outputErrors = " Errors: guard_denied is the owner's cap, lock, missing grant or Stop (pass the hint on, and never look for a way round it);" +
		" config_error is a wrong argument, and changed nothing; device_unavailable (call connect_device);" +
		" if the message begins \"stop unconfirmed\", tell the person at once to turn the device off by hand."
	stopErrors = " If the error says \"stop unconfirmed\", the device may still be running: tell the person at once to turn it off by hand."
)

func control() []tool {
	device := hub.Controlled{Timeout: hub.DefaultTimeout}
	driving := hub.Driving{Controlled: device}
	stop := hub.StopDeviceRequest{Timeout: hub.DefaultTimeout}
	return []tool{
		define("scan_devices", "Find devices to drive", observesDevice, (*hub.Hub).Scan,
			hub.ScanRequest{Timeout: hub.DefaultScanTimeout},
			"List the Bluetooth LE devices in range. Those marked controllable have a profile, so the output tools and run_command can drive them."+
				" A device that another app holds does not advertise. On an error, pass the hint to the user: the radio needs mending."),

		define("connect_device", "Connect to a device", observesDevice, (*hub.Hub).ConnectDevice,
			hub.ConnectDeviceRequest{Timeout: hub.DefaultTimeout},
			"Connect, identify the device's profile, and list its outputs, the owner's limits on them, and its commands. It moves nothing."+
				" config_error means that no profile drives the device."+reachErrors),

		define("device_status", "Show a device's state and limits", observesHub, (*hub.Hub).DeviceStatus,
			hub.DeviceStatusRequest{},
			"Show whether a device is connected, its outputs and the steps that the owner's cap leaves reachable, its commands, what is running and for"+
				" how much longer, why it last stopped, and whether the owner has pressed Stop. On the error device_unavailable, call connect_device."),

		define("set_strength", "Hold an output at a level", changesDevice, (*hub.Hub).SetStrength,
			hub.StrengthRequest{Driving: driving},
			"Hold an output, such as vibration or brightness, at a level. A level above the owner's cap is refused, not lowered."+outputRules+outputErrors),

		define("play_strength_sequence", "Step through levels", changesDevice, (*hub.Hub).PlaySequence,
			hub.SequenceRequest{StepDurationSeconds: hub.DefaultStepSeconds, Driving: driving},
			"Play a list of levels in even steps. It returns at once, and plays in the background."+outputRules+outputErrors),

		define("pulse", "Alternate between two levels", changesDevice, (*hub.Hub).Pulse,
			hub.PulseRequest{IntervalMS: hub.DefaultPulseIntervalMS, Driving: driving},
			"Alternate between a low and a high level, beginning low, in the background."+outputRules+outputErrors),

		define("set_mode", "Run a built-in mode", changesDevice, (*hub.Hub).SetMode,
			hub.ModeRequest{Driving: driving},
			"Run one of the device's own patterns. A mode that carries no level cannot be capped, so the owner must unlock it."+outputRules+outputErrors),

		define("play_custom_wave", "Glide through levels", changesDevice, (*hub.Hub).PlayWave,
			hub.WaveRequest{PeriodSeconds: hub.DefaultWaveSeconds, Driving: driving},
			"Glide through a list of levels, again and again, in the background. It works on any output that has levels."+outputRules+outputErrors),

		define("run_command", "Run a profile's command", changesDevice, (*hub.Hub).RunCommand,
			hub.CommandRequest{Controlled: device},
			"Send one of the named commands that connect_device lists, once, such as a lamp's colour or a button's press."+
				" If the message begins \"outcome unknown\", check the device; do not just send it again."+outputErrors),

		define("check_signals", "Read the person's signals", observesHub, (*hub.Hub).CheckSignals, hub.CheckSignalsRequest{},
			"List the signal buttons (less, more, please) that the person has pressed in the console in the last ten minutes, with counts and times."+
				" new_count is what you have not checked before. Check often while an output runs, and ease off at once on less. No signal lifts a limit."+
				" An empty list is not an error."),

		define("stop_device", "Stop a device", stopsDevice, (*hub.Hub).StopDevice, stop,
			"Turn every output off, ahead of anything that waits. Call it at once whenever the person asks to stop or seems uncomfortable;"+
				" it is always safe, even if nothing seems to be running."+stopErrors),

		define("disconnect_device", "Stop and release a device", stopsDevice, (*hub.Hub).DisconnectDevice, stop,
			"Stop the device, and then disconnect, so that another app can use it. A light stays as set."+stopErrors),
	}
}
