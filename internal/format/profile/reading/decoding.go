package reading

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
)

const notAvailable = "not available"

// A decoding is the state of one value while it is decoded. After the first fault it reads no more fields.
type decoding struct {
	layout *Layout
	value  decode.Value
	length int
	// variables holds the fields that expressions use. One that has no value is nil, and one that was left out is absent.
	variables expression.Variables
	// isForeign says that the value fails the layout's condition, or is not the text that a field asks for.
	isForeign bool
}

// decodings keeps the state for reuse, since most of the readings that are tried on an advertisement turn it down.
var decodings = sync.Pool{New: func() any { return &decoding{variables: expression.Variables{}} }}

func (d *decoding) release() {
	clear(d.variables)
	*d = decoding{variables: d.variables, value: decode.Value{Fields: d.value.Fields[:0]}}
	decodings.Put(d)
}

// result returns a copy of the value that outlives the decoding.
func (d *decoding) result() *decode.Value {
	value := d.value
	value.Fields = append(decode.Fields(nil), value.Fields...)
	return &value
}

func (d *decoding) failed() bool { return d.value.Error != "" }

func (d *decoding) failf(format string, args ...any) {
	if !d.failed() {
		d.value.Error = fmt.Sprintf(format, args...)
	}
}

// read adds the fields that are in data, and returns the offset at which the furthest of them ends.
func (d *decoding) read(fields []*Field, data []byte) (size int) {
	var next int
	// Of the fields that share a name, only the first whose condition holds is read.
	taken := make([]*Field, 0, 16)
	for _, f := range fields {
		hasSameName := func(other *Field) bool { return other.Name == f.Name }
		if !d.failed() && !slices.ContainsFunc(taken, hasSameName) && d.holds(f.When) {
			if f.When != nil {
				taken = append(taken, f)
			}
			if raw, end, ok := d.raw(f, data, next); ok {
				d.add(f, raw)
				next = end
				size = max(size, end)
			}
		}
		if f == d.layout.whenAfter && !d.holds(d.layout.When) {
			d.isForeign = true
			break
		}
	}
	return size
}

// raw reads a field's number. next is where the field before it ended, and end is where this one does.
func (d *decoding) raw(f *Field, data []byte, next int) (raw float64, end int, ok bool) {
	switch {
	case !f.readsBytes:
		return 0, next, true
	case f.Text != nil:
		raw, ok = f.Text.find(data)
		d.isForeign = d.isForeign || !ok
		return raw, len(data), ok
	}
	at := int(f.At)
	if f.Follows {
		at = next
	}
	end = at + f.Type.Size()
	if end > len(data) {
		d.failf("the value is too short to hold %s", f.Name)
		return 0, 0, false
	}
	return f.masked(f.Type.Value(data[at:end])), end, true
}

// add works out a field from its raw number, and adds it to the value and the variables.
func (d *decoding) add(f *Field, raw float64) {
	if f.usesRaw {
		d.set(rawVariable, raw)
	}
	n, isAvailable := raw, !f.isMarker(raw) && d.holds(f.Available)
	if isAvailable && f.Value != nil {
		n, isAvailable = d.evaluate(f.Value)
	}
	if !isAvailable && f.Value != nil && d.usesAbsent(f.Value) {
		return
	}
	quantity := f.quantity(n)
	missing := notAvailable
	if isAvailable {
		missing = f.whyMissing(quantity)
	}
	if f.isVariable {
		d.set(string(f.Name), quantity)
		if missing != "" {
			d.variables[string(f.Name)] = nil
		}
	}
	switch {
	case f.Hidden || d.failed():
	case missing != "":
		d.show(decode.Field{Name: string(f.Name), Unit: f.Unit, Missing: missing})
	default:
		d.show(f.show(n, quantity))
	}
}

func (d *decoding) show(field decode.Field) { d.value.Fields = append(d.value.Fields, field) }

// set gives a variable its value. A whole number is an int, since % and the bit functions take nothing else.
func (d *decoding) set(name string, n float64) {
	if n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		d.variables[name] = int(n)
	} else {
		d.variables[name] = n
	}
}

// usesAbsent reports whether an expression uses a field that was left out.
func (d *decoding) usesAbsent(e *expression.Expr) bool {
	return slices.ContainsFunc(e.Uses(), func(name string) bool {
		_, isSet := d.variables[name]
		return !isSet && name != lengthVariable
	})
}

// evaluate works out an expression. ok is false if it fails, or uses a field that has no value.
func (d *decoding) evaluate(e *expression.Expr) (n float64, ok bool) {
	for _, name := range e.Uses() {
		if name == lengthVariable {
			d.set(name, float64(d.length))
		} else if d.variables[name] == nil {
			return 0, false
		}
	}
	n, err := e.Float(d.variables)
	if err != nil {
		d.failf("%v", err)
	}
	return n, err == nil
}

// holds tests a condition. One that is nil holds, and one that uses a field that has no value does not.
func (d *decoding) holds(condition *expression.Expr) bool {
	if condition == nil {
		return true
	}
	n, ok := d.evaluate(condition)
	return ok && n != 0
}
