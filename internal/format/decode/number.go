package decode

import (
	"math"
	"strconv"
	"strings"
)

// A number describes an integer as it is sent, and the quantity that it stands for, which is raw*times/over + offset.
// The scale is kept as a ratio of integers so that the result is rounded only once, and 2506/100 prints as 25.06.
type number struct {
	size                int
	signed              bool
	times, over, offset float64
	low, high           float64
	unit                string
	markers             [2]marker
	// unknown is set if only the size is known, and not what the bytes mean.
	unknown bool
}

// A marker is a bit pattern that means that there is no value. why is the reason that is reported.
type marker struct {
	raw uint64
	why string
}

var (
	u8, u16, u24, u32 = integer(1, false), integer(2, false), integer(3, false), integer(4, false)
	s8, s16, s24, s32 = integer(1, true), integer(2, true), integer(3, true), integer(4, true)
)

func integer(size int, signed bool) number {
	return number{size: size, signed: signed, times: 1, over: 1, low: math.Inf(-1), high: math.Inf(1)}
}

// per makes each step 1/over of the unit.
func (n number) per(over float64) number { return n.step(1, over) }

// step makes each step times/over of the unit.
func (n number) step(times, over float64) number {
	n.times, n.over = times, over
	return n
}

func (n number) plus(offset float64) number {
	n.offset = offset
	return n
}

func (n number) in(unit string) number {
	n.unit = unit
	return n
}

// within makes a quantity outside low to high an error.
func (n number) within(low, high float64) number {
	n.low, n.high = low, high
	return n
}

// unless adds a marker, so that raw is reported as missing for the given reason. A number holds at most two markers.
func (n number) unless(raw uint64, why string) number {
	n.markers = [2]marker{{raw, why}, n.markers[0]}
	return n
}

// number reads n, and adds it as a field.
func (r *reader) number(name string, n number) { r.addNumber(name, r.raw(name, n.size), n) }

// addNumber adds a field for a raw integer that has been read already.
func (r *reader) addNumber(name string, raw uint64, n number) {
	if n.unknown {
		r.addMissing(name, "unit unknown", "")
		return
	}
	for _, m := range n.markers {
		if m.why != "" && m.raw == raw {
			r.addMissing(name, m.why, n.unit)
			return
		}
	}
	steps := int64(raw)
	if n.signed {
		steps = signExtend(raw, 8*n.size)
	}
	quantity := float64(steps)*n.times/n.over + n.offset
	if quantity < n.low || quantity > n.high {
		allowed := strings.TrimSpace(formatNumber(n.low) + " to " + formatNumber(n.high) + " " + n.unit)
		r.failf("%s %s is outside the allowed range, %s", name, formatNumber(quantity), allowed)
	}
	r.add(name, quantity, n.unit)
}

func signExtend(raw uint64, width int) int64 { return int64(raw<<(64-width)) >> (64 - width) }

// decimal returns the float64 nearest to mantissa × 10^exponent.
func decimal(mantissa int64, exponent int) float64 {
	const largestExactPower = 22
	switch {
	case exponent < -largestExactPower || exponent > largestExactPower:
		// This cannot fail, because an 8-bit exponent cannot overflow a float64.
		n, _ := strconv.ParseFloat(strconv.FormatInt(mantissa, 10)+"e"+strconv.Itoa(exponent), 64)
		return n
	case exponent < 0:
		return float64(mantissa) / math.Pow10(-exponent)
	default:
		return float64(mantissa) * math.Pow10(exponent)
	}
}

// optionalNumbers are consecutive numbers, each present when its flag is set.
type optionalNumbers []struct {
	flag   int
	name   string
	number number
}

func (o optionalNumbers) read(r *reader, f flags) {
	for i := range o {
		if f.has(o[i].flag) {
			r.number(o[i].name, o[i].number)
		}
	}
}
