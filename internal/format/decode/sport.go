package decode

var (
	watts = s16.in("W")
	// eventTime is a clock that wraps around, so only the difference between two values has meaning.
	eventTime = u16.per(1024).in("s")

	sensorLocations = []string{
		"other", "top_of_shoe", "in_shoe", "hip", "front_wheel", "left_crank", "right_crank", "left_pedal",
		"right_pedal", "front_hub", "rear_dropout", "chainstay", "rear_wheel", "rear_hub", "chest", "spider",
		"chain_ring",
	}
	balanceReferences = []string{notAvailable, "left"}
	torqueSources     = []string{"wheel", "crank"}
)

var running = &record{flagBytes: 1, flagCount: 3, optional: flagsFrom(0, 1), fields: readRunning}

func readRunning(r *reader, f flags) {
	r.number("speed", u16.per(256).in("m/s"))
	r.number("cadence", u8.in("1/min"))
	r.add("running", f.has(2), "")
	if f.has(0) {
		r.number("stride_length", u16.per(100).in("m"))
	}
	if f.has(1) {
		r.number("total_distance", u32.per(10).in("m"))
	}
}

var cyclingSpeed = &record{flagBytes: 1, flagCount: 2, optional: flagsFrom(0, 1), fields: readCyclingSpeed}

func readCyclingSpeed(r *reader, f flags) {
	optionalNumbers{
		{0, "wheel_revolutions", u32},
		{0, "wheel_event_time", eventTime},
		{1, "crank_revolutions", u16},
		{1, "crank_event_time", eventTime},
	}.read(r, f)
}

var cyclingPower = &record{
	flagBytes: 2,
	flagCount: 13,
	optional:  1<<0 | 1<<2 | flagsFrom(4, 11),
	fields:    readCyclingPower,
}

func readCyclingPower(r *reader, f flags) {
	r.number("power", watts)
	if f.has(0) {
		r.number("pedal_balance", u8.per(2).in("%").within(0, 100).unless(0xff, notAvailable))
		r.addChoice("pedal_balance_reference", uint64(f>>1&1), balanceReferences)
	}
	if f.has(2) {
		r.number("accumulated_torque", u16.per(32).in("N·m"))
		r.addChoice("torque_source", uint64(f>>3&1), torqueSources)
	}
	force, torque, angle := s16.in("N"), s16.per(32).in("N·m"), u16.in("°")
	optionalNumbers{
		{4, "wheel_revolutions", u32},
		{4, "wheel_event_time", eventTime.per(2048)},
		{5, "crank_revolutions", u16},
		{5, "crank_event_time", eventTime},
		{6, "max_force", force},
		{6, "min_force", force},
		{7, "max_torque", torque},
		{7, "min_torque", torque},
	}.read(r, f)
	if f.has(8) {
		angles := r.raw("the pair of extreme angles", 3)
		r.addNumber("max_angle", angles&0xfff, angle)
		r.addNumber("min_angle", angles>>12, angle)
	}
	optionalNumbers{
		{9, "top_dead_spot_angle", angle},
		{10, "bottom_dead_spot_angle", angle},
		{11, "accumulated_energy", u16.in("kJ")},
	}.read(r, f)
	if f.has(12) {
		r.add("offset_compensation_needed", true, "")
	}
}
