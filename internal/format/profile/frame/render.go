package frame

import (
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Render fills in the templates for a device. A value that does not fit its field is an error: it is never wrapped or
// clamped.
func Render(frames []*Template, endpoints endpoint.Located, values expression.Variables) ([]program.Frame, error) {
	rendered := make([]program.Frame, len(frames))
	for i, f := range frames {
		place := endpoints[f.Target()]
		frame := program.Frame{Endpoint: place.Endpoint(), Response: place.Response}
		frame.Value = make([]byte, 0, len(f.parts())+4)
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

func (p *part) appendTo(frame *program.Frame, values expression.Variables) (err error) {
	at := len(frame.Value)
	switch {
	case p.field != nil:
		frame.Value, err = p.appendField(frame.Value, values)
	case p.counter && frame.CounterAt != nil, p.checksum != nil && frame.Checksum != nil:
		err = yamlfile.Invalid("a frame can have only one counter and one checksum")
	case p.counter:
		frame.CounterAt = new(at)
		frame.Value = append(frame.Value, 0)
	case p.checksum != nil:
		checksum := *p.checksum
		checksum.At = at
		if checksum.To < 0 {
			checksum.To = at
		}
		frame.Checksum = &checksum
		frame.Value = append(frame.Value, 0)
	default:
		frame.Value = append(frame.Value, p.literal...)
	}
	return err
}

func (p *part) appendField(data []byte, values expression.Variables) ([]byte, error) {
	if raw, ok := values[p.field.String()].([]byte); ok {
		return append(data, raw...), nil
	}
	n, err := p.field.Eval(values)
	if err != nil {
		return nil, err
	}
	if p.decimal {
		if text := fmt.Sprintf("%0*d", p.digits, n); p.digits == 0 || len(text) == p.digits {
			return append(data, text...), nil
		}
	} else if lowest, highest := p.number.Bounds(); lowest <= n && n <= highest {
		return p.number.Append(data, n), nil
	}
	return nil, yamlfile.Invalid("%s gives %d, which does not fit its place in the frame", ble.Quote(p.field.String()), n).
		WithHint("In the profile, narrow the range or widen the field.")
}

// finish checks the frame's length and the checksum's range. It fills in the checksum too, unless the frame has a
// counter. Then the checksum depends on the count, and is worked out each time that the frame is sent.
func finish(frame *program.Frame) error {
	length, c := len(frame.Value), frame.Checksum
	switch {
	case length == 0 || length > ble.MaxValueLength:
		return yamlfile.Invalid("the frame has %d bytes, and must have 1 to %d", length, ble.MaxValueLength).
			WithHint("Change the length of what is sent.")
	case c == nil:
	case c.From >= c.To || c.To > length || c.From <= c.At && c.At < c.To:
		const problem = "the checksum covers [%d:%d], which is empty, includes itself or passes the frame's end"
		return yamlfile.Invalid(problem, c.From, c.To).
			WithHint("In the profile, give the first offset and the one after the last, such as sum[1:4].")
	case frame.CounterAt == nil:
		frame.Value = frame.Bytes(0)
		frame.Checksum = nil
	}
	return nil
}
