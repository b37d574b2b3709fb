package decode

import "slices"

// machineData returns the layout of a Fitness Machine Service data record.
func machineData(fields optionalNumbers, variants ...variant) *record {
	last := fields[len(fields)-1].flag
	return &record{
		flagBytes: 2, flagCount: last + 1, optional: flagsFrom(0, last), moreData: moreData,
		fields: machineFields(fields), variants: variants,
	}
}

// moreData is the one flag that is set when its fields are absent.
const moreData flags = 1

func machineFields(fields optionalNumbers) func(*reader, flags) {
	return func(r *reader, f flags) { fields.read(r, f^moreData) }
}

// orFiller marks a type's largest value, which machines send for what they do not measure.
func (n number) orFiller() number {
	width := 8 * n.size
	if n.signed {
		width--
	}
	return n.unless(1<<width-1, notAvailable)
}

// orEitherFiller also marks a signed number's filler, which Life Fitness machines send in unsigned fields too.
func (n number) orEitherFiller() number { return n.orFiller().unless(0x7fff, notAvailable) }

var (
	machineSpeed    = u16.per(100).in("km/h").orEitherFiller()
	machineDistance = u24.in("m").orFiller()
	machineCount    = u16.orFiller()
	machinePower    = watts.orFiller()
	machineTime     = u16.in("s").orFiller()
	inclination     = s16.per(10).in("%").orFiller()
	rampAngle       = s16.per(10).in("°").orFiller()
	climb           = u16.in("m").orEitherFiller()
	stepRate        = u16.in("1/min").orEitherFiller()
	pace            = u16.in("s/500 m").orEitherFiller()
	// unknownByte stands for a one-byte form of a field, on whose unit the sources disagree.
	unknownByte = number{size: 1, unknown: true}
)

// effortFields returns the energy, heart rate and time fields that every kind of machine has. flag is the bit of the
// first.
func effortFields(flag int) optionalNumbers {
	return optionalNumbers{
		{flag, "total_energy", u16.in("kcal").orEitherFiller()},
		{flag, "energy_per_hour", u16.in("kcal/h").orEitherFiller()},
		{flag, "energy_per_minute", u8.in("kcal/min").orFiller()},
		{flag + 1, "heart_rate", heartRate.orFiller()},
		{flag + 2, "metabolic_equivalent", u8.per(10).in("MET").orFiller()},
		{flag + 3, "elapsed_time", machineTime},
		{flag + 4, "remaining_time", machineTime},
	}
}

// Revisions of the specification give a treadmill's pace, and the other machines' resistance, one byte or two. Most
// machines send two.
const oneBytePace, oneByteResistance = "one_byte_pace", "one_byte_resistance"

var treadmillData = machineData(treadmillFields(pace),
	variant{name: oneBytePace, fields: machineFields(treadmillFields(unknownByte))})

func treadmillFields(pace number) optionalNumbers {
	return slices.Concat(
		optionalNumbers{
			{0, "speed", machineSpeed},
			{1, "average_speed", machineSpeed},
			{2, "total_distance", machineDistance},
			{3, "inclination", inclination},
			{3, "ramp_angle", rampAngle},
			{4, "elevation_gain", climb.per(10)},
			{4, "elevation_loss", climb.per(10)},
			{5, "pace", pace},
			{6, "average_pace", pace},
		},
		effortFields(7),
		optionalNumbers{{12, "force_on_belt", s16.in("N").orFiller()}, {12, "power", machinePower}},
	)
}

var crossTrainerData = &record{
	flagBytes: 3, flagCount: 16, optional: flagsFrom(0, 14), moreData: moreData,
	fields:   crossTrainerFields(s16.per(10).orFiller()),
	variants: []variant{{name: oneByteResistance, fields: crossTrainerFields(unknownByte)}},
}

func crossTrainerFields(resistance number) func(*reader, flags) {
	readNumbers := machineFields(append(optionalNumbers{
		{0, "speed", machineSpeed},
		{1, "average_speed", machineSpeed},
		{2, "total_distance", machineDistance},
		{3, "step_rate", stepRate},
		{3, "average_step_rate", stepRate},
		{4, "stride_count", machineCount.per(10)},
		{5, "elevation_gain", climb},
		{5, "elevation_loss", climb},
		{6, "inclination", inclination},
		{6, "ramp_angle", rampAngle},
		{7, "resistance", resistance},
		{8, "power", machinePower},
		{9, "average_power", machinePower},
	}, effortFields(10)...))
	return func(r *reader, f flags) {
		r.add("backward", f.has(15), "")
		readNumbers(r, f)
	}
}

var stepClimberData = machineData(append(optionalNumbers{
	{0, "floors", machineCount},
	{0, "step_count", machineCount},
	{1, "step_rate", stepRate},
	{2, "average_step_rate", stepRate},
	{3, "elevation_gain", climb},
}, effortFields(4)...))

var stairClimberData = machineData(append(optionalNumbers{
	{0, "floors", machineCount},
	{1, "step_rate", stepRate},
	{2, "average_step_rate", stepRate},
	{3, "elevation_gain", climb},
	{4, "stride_count", machineCount},
}, effortFields(5)...))

var rowerData = machineData(rowerFields(s16.orFiller()),
	variant{name: oneByteResistance, fields: machineFields(rowerFields(unknownByte))})

func rowerFields(resistance number) optionalNumbers {
	strokeRate := u8.per(2).in("1/min").orFiller()
	return append(optionalNumbers{
		{0, "stroke_rate", strokeRate},
		{0, "stroke_count", machineCount},
		{1, "average_stroke_rate", strokeRate},
		{2, "total_distance", machineDistance},
		{3, "pace", pace},
		{4, "average_pace", pace},
		{5, "power", machinePower},
		{6, "average_power", machinePower},
		{7, "resistance", resistance},
	}, effortFields(8)...)
}

const (
	cadenceFlag flags = 1 << 2
	// lifeFitnessFlags are those that a Life Fitness bike always sets.
	lifeFitnessFlags flags = 0x09fa
)

var (
	usualBikeFields = bikeFields(s16.orFiller())
	indoorBikeData  = machineData(usualBikeFields,
		variant{name: oneByteResistance, fields: machineFields(bikeFields(unknownByte))},
		// Life Fitness bikes flag the average cadence alone, and send both.
		variant{
			name: "unflagged_cadence", with: lifeFitnessFlags, without: cadenceFlag,
			fields: func(r *reader, f flags) { machineFields(usualBikeFields)(r, f|cadenceFlag) },
		})
)

// bikeFields has flags 1 and 2 in the order of their fields, as real machines do. The SIG's retired XML definition has
// them swapped.
func bikeFields(resistance number) optionalNumbers {
	cadence := u16.per(2).in("rpm").orEitherFiller()
	return append(optionalNumbers{
		{0, "speed", machineSpeed},
		{1, "average_speed", machineSpeed},
		{2, "cadence", cadence},
		{3, "average_cadence", cadence},
		{4, "total_distance", machineDistance},
		{5, "resistance", resistance},
		{6, "power", machinePower},
		{7, "average_power", machinePower},
	}, effortFields(8)...)
}
