package decode

// This file has what a fitness machine says of its abilities, its state, and the requests that it was sent.

var (
	machineFeatures = []string{
		"average_speed", "cadence", "total_distance", "inclination", "elevation_gain", "pace", "step_count",
		"resistance", "stride_count", "energy", "heart_rate", "metabolic_equivalent", "elapsed_time", "remaining_time",
		"power", "force_on_belt", "user_data_retention",
	}
	machineTargets = []string{
		"speed", "inclination", "resistance", "power", "heart_rate", "energy", "steps", "strides", "distance", "time",
		"time_in_two_zones", "time_in_three_zones", "time_in_five_zones", "simulation", "wheel_circumference",
		"spin_down", "cadence",
	}
)

func readMachineFeatures(r *reader) {
	r.bitSet("features", 4, machineFeatures)
	r.bitSet("targets", 4, machineTargets)
}

func supportedRange(format string, limit number) layout {
	return layout{format, func(r *reader) { readRange(r, limit) }}
}

func readRange(r *reader, limit number) {
	increment := limit
	increment.signed = false
	r.number("minimum", limit)
	r.number("maximum", limit)
	r.number("increment", increment)
}

func readResistanceRange(r *reader) {
	const oneByteForm = 3
	if len(r.data) == oneByteForm {
		r.value.Variant = oneByteResistance
		readRange(r, unknownByte)
	} else {
		readRange(r, s16.per(10))
	}
}

var trainingStatuses = []string{
	"other", "idle", "warming_up", "low_intensity_interval", "high_intensity_interval", "recovery_interval",
	"isometric", "heart_rate_control", "fitness_test", "speed_too_low", "speed_too_high", "cool_down", "watt_control",
	"manual_mode", "pre_workout", "post_workout",
}

func readTrainingStatus(r *reader) {
	f := r.flags(1)
	r.choice("training_status", trainingStatuses)
	if f.has(0) {
		r.text("description", len(r.data))
	}
}

const stoppedByUser, resistanceChanged, spinDownChanged = 0x02, 0x07, 0x14

var (
	machineEvents = []string{
		1: "reset", "stopped_or_paused", "stopped_by_safety_key", "started", "target_speed_changed",
		"target_inclination_changed", "target_resistance_changed", "target_power_changed", "target_heart_rate_changed",
		"target_energy_changed", "target_steps_changed", "target_strides_changed", "target_distance_changed",
		"target_time_changed", "target_time_in_two_zones_changed", "target_time_in_three_zones_changed",
		"target_time_in_five_zones_changed", "simulation_changed", "wheel_circumference_changed", "spin_down",
		"target_cadence_changed",
		0xff: "control_lost",
	}
	stopKinds        = []string{1: "stop", "pause"}
	spinDownStatuses = []string{1: "requested", "success", "error", "stop_pedalling"}

	// eventNumbers has each event's code in place of a flag.
	eventNumbers = optionalNumbers{
		{0x05, "target_speed", machineSpeed},
		{0x06, "target_inclination", inclination},
		{0x08, "target_power", watts},
		{0x09, "target_heart_rate", heartRate},
		{0x0a, "target_energy", u16.in("kcal")},
		{0x0b, "target_steps", u16},
		{0x0c, "target_strides", u16},
		{0x0d, "target_distance", u24.in("m")},
		{0x0e, "target_time", u16.in("s")},
		{0x12, "wind_speed", s16.per(1000).in("m/s")},
		{0x12, "grade", s16.per(100).in("%")},
		{0x12, "rolling_resistance", u8.per(10000)},
		{0x12, "wind_resistance", u8.per(100).in("kg/m")},
		{0x13, "wheel_circumference", u16.per(10).in("mm")},
		{0x15, "target_cadence", u16.per(2).in("rpm")},
	}
	zonesByEvent = [...]int{0x0f: 2, 0x10: 3, 0x11: 5}
)

func readMachineStatus(r *reader) {
	code := r.raw("machine_event", 1)
	r.addChoice("machine_event", code, machineEvents)
	event := r.codeAsFlag(code)
	eventNumbers.read(r, event)
	if event.has(stoppedByUser) {
		r.choice("stop_kind", stopKinds)
	}
	if event.has(resistanceChanged) {
		level := u8
		if len(r.data) >= s16.size {
			level = s16 // a machine may answer in the size in which the level was set
		}
		r.number("target_resistance", level.per(10))
	}
	if event.has(spinDownChanged) {
		r.choice("spin_down_status", spinDownStatuses)
	}
	for code, zones := range zonesByEvent {
		if zones > 0 && event.has(code) {
			times := make([]float64, zones)
			for i := range times {
				times[i] = float64(r.raw("a zone's time", 2))
			}
			r.add("target_zone_times", times, "s")
		}
	}
}

var (
	machineRequests = []string{
		"request_control", "reset", "set_speed", "set_inclination", "set_resistance", "set_power", "set_heart_rate",
		"start", "stop_or_pause", "set_energy", "set_steps", "set_strides", "set_distance", "set_time",
		"set_time_in_two_zones", "set_time_in_three_zones", "set_time_in_five_zones", "set_simulation",
		"set_wheel_circumference", "spin_down", "set_cadence",
	}
	machineResults = []string{1: "success", "not_supported", "invalid_parameter", "failed", "control_not_permitted"}
)

func readMachineReply(r *reader) {
	const reply, spinDown = 0x80, 0x13
	if code := r.raw("the response code", 1); code != reply {
		r.failf("not a reply: it begins with 0x%02x, and not 0x%02x", code, reply)
	}
	request := r.raw("request", 1)
	r.addChoice("request", request, machineRequests)
	r.choice("result", machineResults)
	if r.codeAsFlag(request).has(spinDown) && (r.more() || r.madeUpData != nil) {
		r.number("spin_down_low_speed", machineSpeed)
		r.number("spin_down_high_speed", machineSpeed)
	}
}
