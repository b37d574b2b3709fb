package decode

import "slices"

// machineData is the layout of a Fitness Machine Service data record.
//
// Revisions of the specification give a treadmill's pace, and the resistance of
// a bike or rower, different sizes. Reading the wrong size would shift every
// later number, so from such a field on, the record must have exactly the
// expected length.
type machineData struct {
	settled optionalNumbers
	// shiftable starts at the disputed fields, whose flags are in disputed.
	shiftable    optionalNumbers
	disputed     flags
	disputedName string
}

func (m *machineData) read(r *reader) {
	f := r.flags(2) ^ 1 // bit 0 is More Data: the first fields are present when it is clear
	m.settled.read(r, f)
	if want := m.shiftable.size(f); f&m.disputed != 0 && want != len(r.data) {
		r.failf("expected %s from %s on, found %d; revisions of the specification differ in its size",
			byteCount(want), m.disputedName, len(r.data))
	}
	m.shiftable.read(r, f)
}

var (
	machineSpeed = u16.per(100).in("km/h")
	pace         = u16.in("s/500 m")
)

// effort is the run of fields that every machine has, from the given flag on.
func effort(flag int) optionalNumbers {
	return optionalNumbers{
		{flag, "total_energy", u16.in("kcal").unless(0xffff, notAvailable)},
		{flag, "energy_per_hour", u16.in("kcal/h").unless(0xffff, notAvailable)},
		{flag, "energy_per_minute", u8.in("kcal/min").unless(0xff, notAvailable)},
		{flag + 1, "heart_rate", heartRate},
		{flag + 2, "metabolic_equivalent", u8.per(10).in("MET")},
		{flag + 3, "elapsed_time", u16.in("s")},
		{flag + 4, "remaining_time", u16.in("s")},
	}
}

var treadmillData = &machineData{
	settled: optionalNumbers{
		{0, "speed", machineSpeed},
		{1, "average_speed", machineSpeed},
		{2, "total_distance", u24.in("m")},
		{3, "inclination", s16.per(10).in("%").unless(0x7fff, notAvailable)},
		{3, "ramp_angle", s16.per(10).in("°").unless(0x7fff, notAvailable)},
		{4, "elevation_gain", u16.per(10).in("m")},
		{4, "elevation_loss", u16.per(10).in("m")},
	},
	disputed: 1<<5 | 1<<6, disputedName: "pace",
	shiftable: slices.Concat(
		optionalNumbers{{5, "pace", pace}, {6, "average_pace", pace}},
		effort(7),
		optionalNumbers{
			{12, "force_on_belt", s16.in("N").unless(0x7fff, notAvailable)},
			{12, "power", watts.unless(0x7fff, notAvailable)},
		},
	),
}

var rowerData = &machineData{
	settled: optionalNumbers{
		{0, "stroke_rate", u8.per(2).in("1/min")},
		{0, "stroke_count", u16},
		{1, "average_stroke_rate", u8.per(2).in("1/min")},
		{2, "total_distance", u24.in("m")},
		{3, "pace", pace},
		{4, "average_pace", pace},
		{5, "power", watts},
		{6, "average_power", watts},
	},
	disputed: 1 << 7, disputedName: "resistance",
	shiftable: slices.Concat(optionalNumbers{{7, "resistance", s16}}, effort(8)),
}

// The SIG's retired XML swaps flags 1 and 2; machines follow the order of the fields.
var indoorBikeData = &machineData{
	settled: optionalNumbers{
		{0, "speed", machineSpeed},
		{1, "average_speed", machineSpeed},
		{2, "cadence", u16.per(2).in("rpm")},
		{3, "average_cadence", u16.per(2).in("rpm")},
		{4, "total_distance", u24.in("m")},
	},
	disputed: 1 << 5, disputedName: "resistance",
	shiftable: slices.Concat(optionalNumbers{{5, "resistance", s16}, {6, "power", watts}, {7, "average_power", watts}}, effort(8)),
}

func supportedRange(format string, limit number) layout {
	increment := limit
	increment.signed = false
	return layout{format, func(r *reader) {
		r.number("minimum", limit)
		r.number("maximum", limit)
		r.number("increment", increment)
	}}
}
