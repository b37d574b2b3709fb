package decode

// unsuccessful is what 0xffff means in a scale's mandatory field (Weight Scale
// Service and Body Composition Service).
const unsuccessful = "measurement unsuccessful"

var kilograms = u16.per(200).in("kg")

func scaleUnits(f flags) (mass, height number) {
	if f.has(0) {
		return u16.per(100).in("lb"), u16.per(10).in("in")
	}
	return kilograms, u16.per(1000).in("m")
}

func readWeight(r *reader) {
	f := r.flags(1)
	mass, height := scaleUnits(f)
	r.number("weight", mass.unless(0xffff, unsuccessful))
	readWeighing(r, f)
	if f.has(3) {
		r.number("bmi", u16.per(10).in("kg/m²"))
		r.number("height", height)
	}
}

func readBodyComposition(r *reader) {
	f := r.flags(2)
	mass, height := scaleUnits(f)
	share := u16.per(10).in("%")
	r.number("body_fat", share.unless(0xffff, unsuccessful))
	readWeighing(r, f)
	optionalNumbers{
		{3, "basal_metabolism", u16.in("kJ")},
		{4, "muscle", share},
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
