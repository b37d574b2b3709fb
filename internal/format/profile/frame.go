package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// frameSpec is one write, with places for variables.
type frameSpec struct {
	Hex  hexTemplate  `yaml:"hex,shorthand" jsonschema:"Hex, with {expression} or {expression as u16le} for a field, 00*4 for a repeat, and counter, sum, negated_sum or xor."`
	Text textTemplate `yaml:"text" jsonschema:"Text, with {expression} or {expression as 3 digits} for a decimal number."`
	To   identifier   `yaml:"to" jsonschema:"The endpoint; control by default."`
}

// Validate implements yamlfile.Validator.
func (f *frameSpec) Validate() error {
	if (len(f.Hex) > 0) == (len(f.Text) > 0) {
		return yamlfile.Invalid("a frame needs either hex or text")
	}
	return nil
}

func (f *frameSpec) target() identifier { return cmp.Or(f.To, controlEndpoint) }

func (f *frameSpec) parts() []part {
	if len(f.Hex) > 0 {
		return f.Hex
	}
	return f.Text
}

// variablesOf lists the variables that frames use.
func variablesOf(frames ...*frameSpec) (names []string) {
	for _, f := range frames {
		for _, piece := range f.parts() {
			if piece.field != nil {
				names = append(names, piece.field.uses...)
			}
		}
	}
	return names
}

// render fills frames in. A value that does not fit is an error: nothing is wrapped or clamped.
func (l located) render(frames []*frameSpec, values variables) ([]program.Frame, error) {
	rendered := make([]program.Frame, len(frames))
	for i, f := range frames {
		place := l[f.target()]
		frame := program.Frame{Endpoint: place.endpoint(), Response: place.Response, Value: make([]byte, 0, len(f.parts())+4)}
		for _, piece := range f.parts() {
			if err := piece.appendTo(&frame, values); err != nil {
				return nil, err
			}
		}
		if err := finish(&frame); err != nil {
			return nil, err
		}
		rendered[i] = frame
	}
	return rendered, nil
}

func (p *part) appendTo(frame *program.Frame, values variables) (err error) {
	at := len(frame.Value)
	switch {
	case p.field != nil:
		frame.Value, err = p.appendField(frame.Value, values)
	case p.counter && frame.CounterAt != nil, p.checksum != nil && frame.Checksum != nil:
		err = yamlfile.Invalid("a frame can have only one counter and one checksum")
	case p.counter:
		frame.CounterAt, frame.Value = new(at), append(frame.Value, 0)
	case p.checksum != nil:
		checksum := *p.checksum
		if checksum.At = at; checksum.To < 0 {
			checksum.To = at
		}
		frame.Checksum, frame.Value = &checksum, append(frame.Value, 0)
	default:
		frame.Value = append(frame.Value, p.literal...)
	}
	return err
}

func (p *part) appendField(data []byte, values variables) ([]byte, error) {
	if raw, ok := values[p.field.source].([]byte); ok {
		return append(data, raw...), nil
	}
	n, err := p.field.whole(values)
	if err != nil {
		return nil, err
	}
	if p.decimal {
		if text := fmt.Sprintf("%0*d", p.digits, n); p.digits == 0 || len(text) == p.digits {
			return append(data, text...), nil
		}
	} else if lowest, highest := p.number.bounds(); lowest <= n && n <= highest {
		return p.number.appendTo(data, n), nil
	}
	return nil, yamlfile.Invalid("%s gives %d, which does not fit its place in the frame", ble.Quote(p.field.source), n).
		WithHint("In the profile, narrow the range or widen the field.")
}

// finish checks the length and the offsets. It leaves a checksum to the runner only if there is a counter.
func finish(frame *program.Frame) error {
	length, c := len(frame.Value), frame.Checksum
	switch {
	case length == 0 || length > ble.MaxValueLength:
		return yamlfile.Invalid("the frame has %d bytes, and must have 1 to %d", length, ble.MaxValueLength).WithHint("Change the length of what is sent.")
	case c == nil:
	case c.From >= c.To || c.To > length || c.From <= c.At && c.At < c.To:
		return yamlfile.Invalid("the checksum covers [%d:%d], which is empty, includes itself or passes the frame's end", c.From, c.To).
			WithHint("In the profile, give the first offset and the one after the last, such as sum[1:4].")
	case frame.CounterAt == nil:
		frame.Value, frame.Checksum = frame.Bytes(0), nil
	}
	return nil
}

// frameKey is what a device can tell of a frame, its counter aside.
type frameKey struct {
	program.Endpoint
	value string
}

func keyOf(f program.Frame) frameKey { return frameKey{f.Endpoint, string(f.Bytes(0))} }

func sameFrame(a, b program.Frame) bool { return keyOf(a) == keyOf(b) }

func hasFrame(frames []program.Frame, frame program.Frame) bool {
	return slices.ContainsFunc(frames, func(other program.Frame) bool { return sameFrame(frame, other) })
}

func spell(frames ...program.Frame) string {
	return strings.Join(mapped(frames, func(f program.Frame) string {
		return fmt.Sprintf("[% X] to %s", f.Bytes(0), f.Characteristic.Compact())
	}), " and ")
}
