package decode

// unsuccessful is what 0xffff means in a scale's mandatory field (Weight Scale
// Service and Body Composition Service).
const unsuccessful = "measurement unsuccessful"

var (
	kilograms = u16.per(200).in("kg")
	bodyShare = u16.per(10).in("%")
)

func scaleUnits(f flags) (mass, height number) {
	if f.has(0) {
		return u16.per(100).in("lb"), u16.per(10).in("in")
	}
	return kilograms, u16.per(1000).in("m")
}

var weight = &record{flagBytes: 1, flagCount: 4, optional: flagsFrom(1, 3), fields: readWeight}

func readWeight(r *reader, f flags) {
	mass, height := scaleUnits(f)
	r.number("weight", mass.unless(0xffff, unsuccessful))
	readWeighing(r, f)
	if f.has(3) {
		r.number("bmi", u16.per(10).in("kg/m²"))
		r.number("height", height)
	}
}

var bodyComposition = &record{
	flagBytes: 2, flagCount: 13, optional: flagsFrom(1, 11), fields: readBodyComposition,
	variants: []variant{
		{
			name:    "xiaomi_scale",
			with:    1<<1 | 1<<10,
			without: flagsFrom(2, 8) | flagsFrom(11, 12),
			fields:  readXiaomiScale,
		},
		{name: "no_body_fat", with: 1 << 10, fields: readBodyCompositionOptions},
	},
}

func readBodyComposition(r *reader, f flags) {
	r.number("body_fat", bodyShare.within(0, 100).unless(0xffff, unsuccessful))
	readBodyCompositionOptions(r, f)
}

// readXiaomiScale reads the record of a Mi Body Composition Scale. It has no body fat. Its impedance is in whole ohms,
// and has its place even when it is not flagged. Two reserved flags say how far the weighing has got.
func readXiaomiScale(r *reader, f flags) {
	mass, _ := scaleUnits(f)
	readDateTime(r)
	// The scale sends one of the highest values when it could not measure.
	const firstFailure = 0xfffd
	if ohms := r.raw("impedance", 2); f.has(9) && ohms < firstFailure {
		r.addNumber("impedance", ohms, u16.in("Ω"))
	} else {
		r.addMissing("impedance", notAvailable, "Ω")
	}
	r.number("weight", mass)
	r.add("stabilized", f.has(13), "")
	r.add("weight_removed", f.has(15), "")
}

func readBodyCompositionOptions(r *reader, f flags) {
	mass, height := scaleUnits(f)
	readWeighing(r, f)
	optionalNumbers{
		{3, "basal_metabolism", u16.in("kJ")},
		{4, "muscle", bodyShare},
		{5, "muscle_mass", mass},
		{6, "fat_free_mass", mass},
		{7, "soft_lean_mass", mass},
		{8, "body_water_mass", mass},
		{9, "impedance", u16.per(10).in("Ω")},
		{10, "weight", mass},
		{11, "height", height},
	}.read(r, f)
	if f.has(12) {
		r.add("multiple_packets", true, "")
	}
}

// readWeighing reads the time of a measurement and the id of its user.
func readWeighing(r *reader, f flags) {
	if f.has(1) {
		readDateTime(r)
	}
	if f.has(2) {
		r.number("user_id", userID)
	}
}
