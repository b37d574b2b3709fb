package decode

// A medfloat is the layout of an IEEE 11073-20601 decimal float. Its high bits are a signed power of ten, and its low
// bits are a signed mantissa.
type medfloat struct {
	size, mantissaBits int
	// shift is added to the exponent, to change the unit.
	shift int
}

var (
	sfloat    = medfloat{size: 2, mantissaBits: 12}
	longFloat = medfloat{size: 4, mantissaBits: 24}
)

func (m medfloat) timesTenTo(shift int) medfloat {
	m.shift = shift
	return m
}

// medfloatMarkers are the meanings of the special values +INFINITY, NaN, NRes, a reserved value and -INFINITY. These
// are the five mantissas around the point where the sign changes, and they are special only when the exponent is 0.
var medfloatMarkers = [...]string{aboveRange, notANumber, "not at this resolution", "reserved value", belowRange}

func (r *reader) medfloat(name string, m medfloat, unit string) {
	raw := r.raw(name, m.size)
	if first := uint64(1)<<(m.mantissaBits-1) - 2; raw >= first && raw-first < uint64(len(medfloatMarkers)) {
		r.addMissing(name, medfloatMarkers[raw-first], unit)
		return
	}
	exponent := signExtend(raw>>m.mantissaBits, 8*m.size-m.mantissaBits)
	r.add(name, decimal(signExtend(raw, m.mantissaBits), int(exponent)+m.shift), unit)
}
