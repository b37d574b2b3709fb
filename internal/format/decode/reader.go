package decode

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/bits"
	"net"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Reasons for a missing value that several layouts share.
const (
	notAvailable = "not available"
	notANumber   = "not a number"
	aboveRange   = "above range"
	belowRange   = "below range"
)

// A layout is the name of a format, and the function that reads it.
type layout struct {
	format string
	read   func(*reader)
}

func (l layout) decode(data []byte) *Value {
	r := &reader{data: data}
	r.value = Value{Format: l.format, Fields: r.firstFields[:0]}
	l.read(r)
	r.reportLeftOver()
	r.data = nil // the result points into r, and must not keep the input alive
	return &r.value
}

// possibleFields lists every field that a value of this layout may have, each with a made-up value. It tries no flag,
// all of them, and each alone. A few fields depend on a value instead, so it tries two fillers.
func (l layout) possibleFields() (all Fields) {
	const mostFlags = 24
	tries := []madeUpData{{}, {flags: ^flags(0)}, {flags: ^flags(0), filler: 1}}
	for bit := range mostFlags {
		tries = append(tries, madeUpData{flags: 1 << bit})
	}
	for _, try := range tries {
		r := &reader{madeUpData: &try}
		l.read(r)
		for _, field := range r.value.Fields {
			if known := all.Named(field.Name); known == nil {
				all = append(all, field)
			} else if known.Value == nil {
				*known = field // a missing value does not show the field's kind
			}
		}
	}
	return all
}

// madeUpData takes the place of a reader's real data. The reader then has these flags, endless filler, and no faults.
type madeUpData struct {
	flags  flags
	filler byte
}

// A reader consumes bytes and collects fields. After the first fault it reads zeros and adds no more fields, so a
// layout need not check for an error after each step.
type reader struct {
	data      []byte
	bigEndian bool
	value     Value
	// wanted counts the bytes that the layout has asked for, even after a fault.
	wanted int
	// isShort says that the fault is a lack of bytes.
	isShort bool
	// madeUpData is nil except in possibleFields.
	madeUpData *madeUpData
	// firstFields lets the reader, the Value and a few fields share one allocation.
	firstFields [3]Field
}

func (r *reader) failed() bool { return r.value.Error != "" }

func (r *reader) failf(format string, args ...any) {
	if !r.failed() && r.madeUpData == nil {
		r.value.Error = fmt.Sprintf(format, args...)
	}
}

func (r *reader) reportLeftOver() {
	if len(r.data) > 0 {
		r.failf("%s left over after the last field", byteCount(len(r.data)))
	}
}

// more reports whether there is anything left to read.
func (r *reader) more() bool { return len(r.data) > 0 && !r.failed() }

func (r *reader) add(name string, value any, unit string) {
	if !r.failed() {
		r.value.Fields = append(r.value.Fields, Field{Name: name, Value: value, Unit: unit})
	}
}

func (r *reader) addMissing(name, why, unit string) {
	if !r.failed() {
		r.value.Fields = append(r.value.Fields, Field{Name: name, Missing: why, Unit: unit})
	}
}

// take consumes size bytes. It returns nil if there are too few, or if there has been a fault.
func (r *reader) take(name string, size int) []byte {
	if r.madeUpData != nil {
		return bytes.Repeat([]byte{r.madeUpData.filler}, size)
	}
	r.wanted += size
	if len(r.data) < size && !r.failed() {
		r.isShort = true
		r.failf("too short: %s needs %s, found %d", name, byteCount(size), len(r.data))
	}
	if r.failed() {
		return nil
	}
	taken := r.data[:size]
	r.data = r.data[size:]
	return taken
}

// raw consumes an unsigned integer of up to 8 bytes.
func (r *reader) raw(name string, size int) uint64 {
	var n uint64
	for i, b := range r.take(name, size) {
		if r.bigEndian {
			n = n<<8 | uint64(b)
		} else {
			n |= uint64(b) << (8 * i)
		}
	}
	return n
}

type flags uint64

func (f flags) has(bit int) bool { return f>>bit&1 != 0 }

func (r *reader) flags(size int) flags {
	if r.madeUpData != nil {
		return r.madeUpData.flags
	}
	return flags(r.raw("flags", size))
}

// codeAsFlag returns the one flag whose bit is code, for a layout in which a code says what follows.
func (r *reader) codeAsFlag(code uint64) flags {
	if r.madeUpData != nil {
		return r.madeUpData.flags
	}
	return 1 << code
}

func (r *reader) boolean(name string) {
	if n := r.raw(name, 1); n <= 1 {
		r.add(name, n == 1, "")
	} else {
		r.addReserved(name, n)
	}
}

// choice reads a one-byte enumeration. Values without a label are reserved.
func (r *reader) choice(name string, labels []string) { r.addChoice(name, r.raw(name, 1), labels) }

func (r *reader) addChoice(name string, n uint64, labels []string) {
	switch {
	case n >= uint64(len(labels)) || labels[n] == "":
		r.addReserved(name, n)
	case labels[n] == notAvailable:
		r.addMissing(name, notAvailable, "")
	default:
		r.add(name, labels[n], "")
	}
}

// addReserved adds a field whose value n is reserved. That is not a fault, because a later revision may give n a
// meaning.
func (r *reader) addReserved(name string, n uint64) {
	r.addMissing(name, fmt.Sprintf("reserved value %d", n), "")
}

// bitSet reads a bit field, and adds the labels of the bits that are set.
func (r *reader) bitSet(name string, size int, labels []string) {
	set := []string{}
	for n := r.raw(name, size); n != 0; n &= n - 1 {
		if bit := bits.TrailingZeros64(n); bit < len(labels) && labels[bit] != "" {
			set = append(set, labels[bit])
		} else {
			set = append(set, fmt.Sprintf("bit_%d", bit))
		}
	}
	r.add(name, set, "")
}

func (r *reader) text(name string, size int) {
	r.add(name, ble.CleanText(ble.LossyText(r.take(name, size))), "")
}

func (r *reader) hex(name string, size int) { r.add(name, hex.EncodeToString(r.take(name, size)), "") }

// octets consumes an integer of any size and returns it most significant byte first.
func (r *reader) octets(name string, size int) []byte {
	octets := slices.Clone(r.take(name, size))
	if !r.bigEndian {
		slices.Reverse(octets)
	}
	return octets
}

func (r *reader) addAddress(name string, octets []byte) {
	r.add(name, strings.ToUpper(net.HardwareAddr(octets).String()), "")
}

func byteCount(n int) string { return english.Plural(n, "byte", "") }
