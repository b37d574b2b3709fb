package decode

import "slices"

// machineData is the layout of a Fitness Machine Service data record.
//
// Revisions of the specification give a treadmill's pace, and the resistance of
// a bike or rower, different sizes. Reading the wrong size would shift every
// later number, so from such a field on, the record must have exactly the
// expected length.
type machineData struct {
	// fixed is the leading fields, on whose sizes all revisions agree.
	fixed optionalNumbers
	// uncertain is the rest, beginning with the fields on whose size revisions disagree. disputed has the flags of
	// those fields, and disputedName names them in an error.
	uncertain    optionalNumbers
	disputed     flags
	disputedName string
}

func (m *machineData) read(r *reader) {
	f := r.flags(2) ^ 1 // bit 0 is More Data: the first fields are present when it is clear
	m.fixed.read(r, f)
	if want := m.uncertain.size(f); f&m.disputed != 0 && want != len(r.data) {
		r.failf("expected %s from %s on, found %d; revisions of the specification differ in its size",
			byteCount(want), m.disputedName, len(r.data))
	}
	m.uncertain.read(r, f)
}

var (
	machineSpeed = u16.per(100).in("km/h")
	pace         = u16.in("s/500 m")
)

// effortFields returns the energy, heart rate and time fields that every kind of machine has. flag is the bit of the
// first.
func effortFields(flag int) optionalNumbers {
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
	fixed: optionalNumbers{
		{0, "speed", machineSpeed},
		{1, "average_speed", machineSpeed},
		{2, "total_distance", u24.in("m")},
		{3, "inclination", s16.per(10).in("%").unless(0x7fff, notAvailable)},
		{3, "ramp_angle", s16.per(10).in("°").unless(0x7fff, notAvailable)},
		{4, "elevation_gain", u16.per(10).in("m")},
		{4, "elevation_loss", u16.per(10).in("m")},
	},
	disputed: 1<<5 | 1<<6, disputedName: "pace",
	uncertain: slices.Concat(
		optionalNumbers{{5, "pace", pace}, {6, "average_pace", pace}},
		effortFields(7),
		optionalNumbers{
			{12, "force_on_belt", s16.in("N").unless(0x7fff, notAvailable)},
			{12, "power", watts.unless(0x7fff, notAvailable)},
		},
	),
}

var rowerData = &machineData{
	fixed: optionalNumbers{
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
	uncertain: slices.Concat(optionalNumbers{{7, "resistance", s16}}, effortFields(8)),
}

// indoorBikeData has flags 1 and 2 in the order of their fields, as real machines do. The SIG's retired XML definition
// has them swapped.
var indoorBikeData = &machineData{
	fixed: optionalNumbers{
		{0, "speed", machineSpeed},
		{1, "average_speed", machineSpeed},
		{2, "cadence", u16.per(2).in("rpm")},
		{3, "average_cadence", u16.per(2).in("rpm")},
		{4, "total_distance", u24.in("m")},
	},
	disputed: 1 << 5, disputedName: "resistance",
	uncertain: slices.Concat(
		optionalNumbers{{5, "resistance", s16}, {6, "power", watts}, {7, "average_power", watts}},
		effortFields(8),
	),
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
