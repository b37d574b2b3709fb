package decode

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/decode/likely"
)

// uncertain is why a field has no value when its bytes may belong to another field.
const uncertain = "uncertain"

// smallestPacket is what a notification can hold unless a larger MTU has been agreed.
const smallestPacket = 20

// A record is a layout that begins with flags, which say what fields follow.
//
// A record whose length disagrees with its flags may be padded or cut, which moves nothing. It may also have a field
// too many or too few, which moves every later one. So the record is read in each way that could explain its length,
// and a field keeps its value only if all of those readings agree on it.
type record struct {
	flagBytes int
	// flagCount is how many flags the standard defines. A higher one may announce a field after the last known one.
	flagCount int
	// optional has the flags that say whether a field is present.
	optional flags
	// moreData is the one of them, if any, that is set when its fields are absent. Those fields come first.
	moreData flags
	fields   func(*reader, flags)
	// variants are tried in order.
	variants []variant
}

// A variant is a way in which real devices are known to depart from a record's layout.
type variant struct {
	name string
	// with and without are the flags that such a record has set, and has clear.
	with, without flags
	fields        func(*reader, flags)
}

func (c *record) read(r *reader) {
	f := r.flags(c.flagBytes)
	if r.failed() {
		return
	}
	data := r.data
	r.wanted = 0
	c.fields(r, f)
	if r.madeUpData != nil {
		for _, v := range c.variants {
			v.fields(r, f)
		}
		return
	}
	spare := len(data) - r.wanted
	if spare == 0 && (c.variants == nil || r.isLikely()) {
		return
	}

	var rivals []Fields
	other := c.variantFor(data, f)
	switch {
	case other != nil:
		// The variant accounts for every byte, so it is in doubt only if the record may as well be cut or padded.
		if spare < 0 {
			rivals = c.withOneFlagWrong(data, f)
		}
		if r.isLikely() && (spare < 0 || isFiller(r.data)) {
			rivals = append(rivals, r.value.Fields)
		}
		if slices.ContainsFunc(rivals, func(rival Fields) bool { return !rival.hasAll(other.value.Fields) }) {
			r.reportLeftOver()
			other.value.Error = r.value.Error
		}
		r.value.Fields, r.value.Variant, r.value.Error = other.value.Fields, other.value.Variant, other.value.Error
		r.data = nil
	case spare == 0:
		return
	default:
		rivals = c.rivals(r, data, f)
		r.reportLeftOver()
	}
	r.value.keepAgreed(rivals)
}

// variantFor returns the reading of the first variant that explains a record, or nil.
func (c *record) variantFor(data []byte, f flags) *reader {
	for _, v := range c.variants {
		if f&v.with != v.with || f&v.without != 0 {
			continue
		}
		if r := tryReading(v.fields, data, f); r.explains(data) {
			r.value.Variant = v.name
			return r
		}
	}
	return nil
}

// rivals returns the other ways to read a record that plain, which followed the flags, found too long or too short.
func (c *record) rivals(plain *reader, data []byte, f flags) []Fields {
	isLong := len(data) > plain.wanted
	switch {
	case !plain.isLikely():
		// Something has moved, and only what comes before every optional field can be in its place.
		bare := tryReading(c.fields, data, f&^(c.optional&^c.moreData))
		if !bare.isLikely() {
			return []Fields{nil}
		}
		return append(c.withOneFlagWrong(data, f), bare.value.Fields)
	case !isLong && c.flagBytes+len(data) == smallestPacket:
		return nil // the link has cut it
	case isLong && !isFiller(plain.data) && f>>c.flagCount == 0:
		// The spare bytes hold something, so any number of fields may have come without their flags.
		absent := c.optional &^ (f ^ c.moreData)
		return c.withEachFlagTurned(data, f, absent, func(r *reader) bool { return r.wanted <= len(data) })
	default:
		return c.withOneFlagWrong(data, f)
	}
}

// withOneFlagWrong returns the readings that explain a record by a field with no flag, or a flag with no field.
func (c *record) withOneFlagWrong(data []byte, f flags) []Fields {
	return c.withEachFlagTurned(data, f, c.optional, func(r *reader) bool { return r.explains(data) })
}

func (c *record) withEachFlagTurned(data []byte, f, which flags, counts func(*reader) bool) (readings []Fields) {
	for bit := range c.flagCount {
		if !which.has(bit) {
			continue
		}
		if r := tryReading(c.fields, data, f^1<<bit); counts(r) {
			readings = append(readings, r.value.Fields)
		}
	}
	return readings
}

func tryReading(fields func(*reader, flags), data []byte, f flags) *reader {
	r := &reader{data: data}
	fields(r, f)
	return r
}

// explains reports whether a reading took exactly the data, and found nothing in it that is hard to believe.
func (r *reader) explains(data []byte) bool { return r.wanted == len(data) && r.isLikely() }

// isLikely reports whether a reading met no prohibited value, and has only numbers that a real device could measure.
func (r *reader) isLikely() bool {
	if r.failed() && !r.isShort {
		return false
	}
	for _, field := range r.value.Fields {
		low, high := likely.Range(field.Name)
		for _, n := range field.Numbers() {
			if n < low || n > high {
				return false
			}
		}
	}
	return true
}

// isFiller reports whether bytes look like padding.
func isFiller(data []byte) bool {
	return len(bytes.Trim(data, "\x00")) == 0 || bytes.Count(data, []byte{0xff}) == len(data)
}

// keepAgreed takes the value from each field that one of the rivals lacks, or has otherwise.
func (v *Value) keepAgreed(rivals []Fields) {
	isInDoubt := false
	for i, field := range v.Fields {
		if slices.ContainsFunc(rivals, func(rival Fields) bool { return !rival.has(field) }) {
			v.Fields[i] = Field{Name: field.Name, Unit: field.Unit, Missing: uncertain}
			isInDoubt = true
		}
	}
	if isInDoubt {
		v.Error += "; the fields that may have been read from the wrong bytes are " + uncertain
	}
}

func (fields Fields) has(field Field) bool {
	return reflect.DeepEqual(fields.Named(field.Name), &field)
}

func (fields Fields) hasAll(others Fields) bool {
	return !slices.ContainsFunc(others, func(field Field) bool { return !fields.has(field) })
}

// flagsFrom returns the flags from first to last.
func flagsFrom(first, last int) flags { return 1<<(last+1) - 1<<first }
