package frame

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Render fills in the templates for a device, and leaves out those whose condition does not hold. A value that does not
// fit its field is an error: it is never wrapped or clamped.
func Render(frames []*Template, endpoints endpoint.Located, values expression.Variables) ([]program.Frame, error) {
	rendered := make([]program.Frame, 0, len(frames))
	for _, f := range frames {
		applies, err := f.Applies(values)
		if err != nil {
			return nil, err
		}
		if !applies {
			continue
		}
		frame, err := f.render(values)
		if err != nil {
			return nil, err
		}
		place := endpoints[f.Target()]
		frame.Endpoint, frame.Response, frame.Reply = place.Endpoint(), place.Response, f.Reply.at(endpoints)
		frame.PauseMS = program.Milliseconds(f.Pause)
		rendered = append(rendered, frame)
	}
	return rendered, nil
}

// Bytes returns what the template gives, with any counter at 0.
func (f *Template) Bytes(values expression.Variables) ([]byte, error) {
	frame, err := f.render(values)
	if err != nil {
		return nil, err
	}
	return frame.Bytes(0), nil
}

func (f *Template) render(values expression.Variables) (frame program.Frame, err error) {
	d := &draft{values: values}
	for i := range f.parts() {
		if err := d.add(&f.parts()[i]); err != nil {
			return frame, err
		}
	}
	if err := d.fillGaps(); err != nil {
		return frame, err
	}
	if d.frame.Value, err = f.Scramble.apply(d.frame.Value, values); err != nil {
		return frame, err
	}
	d.frame.Value = f.Encrypt.encrypt(d.frame.Value)
	if size := len(d.frame.Value); size == 0 || size > ble.MaxValueLength {
		return frame, yamlfile.Invalid("the frame has %d bytes, and must have 1 to %d", size, ble.MaxValueLength).
			WithHint("Change the length of what is sent.")
	}
	return d.frame, nil
}

// draft is a frame that is being rendered. Its parts are first laid out, with a gap for each one that depends on the
// others, and the gaps are then filled.
type draft struct {
	values expression.Variables
	frame  program.Frame
	// unfilled lists the gaps that are still to be filled. live lists those that are filled each time that the frame
	// is sent: the counter, and a checksum that covers it.
	unfilled, live []gap
	// covered counts the bytes that the frame's checksums and digests have taken in.
	covered int
}

// maxCovered bounds the work of rendering a frame, which is done for every level when a profile loads.
const maxCovered = 4 * ble.MaxValueLength

type gap struct {
	*part
	at, size int
}

func overlaps(gaps []gap, from, to int) bool {
	return slices.ContainsFunc(gaps, func(g gap) bool { return from < g.at+g.size && g.at < to })
}

func (d *draft) add(p *part) (err error) {
	g := gap{p, len(d.frame.Value), p.number.Layout().Len()}
	switch p.kind {
	case counterPart:
		if d.frame.CounterAt != nil {
			return yamlfile.Invalid("a frame can have only one counter")
		}
		d.frame.CounterAt, d.frame.Counter = new(g.at), p.number.Layout()
		d.live = append(d.live, g)
	case digestPart:
		kept, err := p.kept(p.digest(nil))
		if err != nil {
			return err
		}
		g.size = len(kept)
		d.unfilled = append(d.unfilled, g)
	case checksumPart:
		d.unfilled = append(d.unfilled, g)
	case lengthPart:
		d.unfilled = slices.Insert(d.unfilled, 0, g) // lengths depend on nothing, and checksums may cover them
	default:
		d.frame.Value, err = p.appendTo(d.frame.Value, d.values)
		return err
	}
	d.frame.Value = append(d.frame.Value, make([]byte, g.size)...)
	return nil
}

func (d *draft) fillGaps() error {
	for len(d.unfilled) > 0 {
		g := d.unfilled[0]
		filling, err := d.fillingFor(g)
		if err != nil {
			return err
		}
		copy(d.frame.Value[g.at:], filling)
		d.unfilled = d.unfilled[1:]
	}
	return nil
}

func (d *draft) fillingFor(g gap) ([]byte, error) {
	size := len(d.frame.Value)
	if g.kind == lengthPart {
		from, to, ok := g.covers.within(size, g.at+g.size, size)
		if _, highest := g.number.Bounds(); !ok || int64(to-from) > highest {
			return nil, yamlfile.Invalid("the length of [%d:%d] passes the frame's end, or does not fit its place", from, to).
				WithHint("In the profile, correct its range or widen it, as in `length as u16le`.")
		}
		return g.number.Append(nil, int64(to-from)), nil
	}
	if g.kind == checksumPart && g.inner == nil {
		from, to, err := d.resolve(g.covers, g.at)
		coversCounter := err == nil && overlaps(d.live, from, to)
		if coversCounter && d.frame.Checksum == nil {
			checksum := g.checksum
			checksum.From, checksum.To, checksum.At = from, to, g.at
			d.frame.Checksum = &checksum
			d.live = append(d.live, g)
			return nil, nil
		}
	}
	input, err := d.inputOf(g)
	if err != nil {
		return nil, err
	}
	d.covered += len(input)
	if d.covered > maxCovered {
		return nil, yamlfile.Invalid("a frame's checksums and digests can cover %d bytes in all", maxCovered).
			WithHint("Make what they cover shorter.")
	}
	if g.kind == checksumPart {
		return g.checksum.Of(input), nil
	}
	return g.kept(g.digest(input))
}

// resolve returns the offsets that a checksum or a digest covers. By default those are all the bytes before it.
func (d *draft) resolve(covers span, at int) (from, to int, err error) {
	from, to, ok := covers.within(len(d.frame.Value), 0, at)
	if !ok || from == to || overlaps(d.unfilled, from, to) {
		const problem = "the checksum covers [%d:%d], which is empty, passes the frame's end, or includes itself or a later one"
		return 0, 0, yamlfile.Invalid(problem, from, to).
			WithHint("In the profile, give the first offset and the one after the last, such as sum[1:4].")
	}
	return from, to, nil
}

// inputOf returns the bytes that a checksum or a digest covers, which must be the same each time.
func (d *draft) inputOf(g gap) (input []byte, err error) {
	pieces := g.inner
	if pieces == nil {
		pieces = []part{{kind: framePart, covers: g.covers}}
	}
	for _, piece := range pieces {
		if piece.kind != framePart {
			if input, err = piece.appendTo(input, d.values); err != nil {
				return nil, err
			}
			continue
		}
		from, to, err := d.resolve(piece.covers, g.at)
		if err == nil && overlaps(d.live, from, to) {
			err = yamlfile.Invalid("only one checksum or CRC can cover a frame's counter, and no digest can").
				WithHint("Give the others a range that leaves the counter out, such as sum[2:].")
		}
		if err != nil {
			return nil, err
		}
		input = append(input, d.frame.Value[from:to]...)
	}
	return input, nil
}

// kept returns the bytes of data that the part uses.
func (p *part) kept(data []byte) ([]byte, error) {
	from, to, ok := p.keeps.within(len(data), 0, len(data))
	if !ok {
		return nil, yamlfile.Invalid("a value of %d bytes has no [%d:%d]", len(data), from, to).
			WithHint("Check that range in the profile against what the device sends.")
	}
	return data[from:to], nil
}

// appendTo adds the bytes of a literal or a field to data.
func (p *part) appendTo(data []byte, values expression.Variables) ([]byte, error) {
	if p.kind == literalPart {
		return append(data, p.literal...), nil
	}
	raw, isBytes := values[p.field.String()].([]byte)
	switch {
	case isBytes && p.kind == hexTextPart:
		return hex.AppendEncode(data, raw), nil
	case isBytes:
		kept, err := p.kept(raw)
		return append(data, kept...), err
	case p.kind == hexTextPart || p.keeps != span{}:
		return nil, yamlfile.Invalid("%s is a number, and is used as bytes", ble.Quote(p.field.String())).
			WithHint("In the profile, only a value that was kept as bytes takes [from:to] or `as hex`.")
	}
	return p.appendNumber(data, values)
}

func (p *part) appendNumber(data []byte, values expression.Variables) ([]byte, error) {
	if p.number.IsFloat() {
		return p.appendFloat(data, values)
	}
	n, err := p.field.Eval(values)
	if p.kind == decimalPart {
		if text := fmt.Sprintf("%0*d", p.digits, n); p.digits == 0 || len(text) == p.digits {
			return append(data, text...), err
		}
	} else if lowest, highest := p.number.Bounds(); lowest <= n && n <= highest {
		return p.number.Append(data, n), err
	}
	const problem = "%s gives %d, which does not fit its place in the frame"
	return nil, cmp.Or[error](err, yamlfile.Invalid(problem, ble.Quote(p.field.String()), n).
		WithHint("In the profile, narrow the range or widen the field."))
}

func (p *part) appendFloat(data []byte, values expression.Variables) ([]byte, error) {
	n, err := p.field.Float(values)
	if err == nil && !(math.Abs(n) <= math.MaxFloat32) {
		err = yamlfile.Invalid("%s gives %v, which does not fit a float", ble.Quote(p.field.String()), n)
	}
	return p.number.AppendFloat(data, n), err
}
