package program

import (
	"cmp"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/crc"
)

// Frame is one write.
type Frame struct {
	Endpoint
	Value ble.Hex `json:"hex"`
	// Response is true if a write with a response is preferred. If the characteristic supports only one kind of write,
	// that kind is used regardless.
	Response bool `json:"response"`
	// CounterAt is the offset of a number that is filled with a count of the frames sent on the link. It is nil if the
	// frame has no counter. Counter is that number's layout.
	CounterAt *int      `json:"counterAt,omitempty"`
	Counter   Layout    `json:"counter,omitzero"`
	Checksum  *Checksum `json:"checksum,omitempty"`
	// Reply is nil unless the device answers the frame, and the answer must be waited for.
	Reply *Reply `json:"reply,omitempty"`
	// PauseMS is the least time since the frame before, for a frame of a stop. It is at most MaxPause.
	PauseMS float64 `json:"pauseMs,omitempty"`
	// MayBeIgnored marks a stop frame for a new link, on which the device needs a start-up that only its profile can
	// carry out. It is worth sending, but the stop does not count as delivered.
	MayBeIgnored bool `json:"mayBeIgnored,omitempty"`
}

// MaxPause bounds a Frame's pause.
const MaxPause = time.Second

// Layout is how an unsigned number lies in a frame. Its zero value is one byte.
type Layout struct {
	// Size is in bytes, up to 4. 0 stands for 1.
	Size      int  `json:"size,omitempty"`
	BigEndian bool `json:"bigEndian,omitempty"`
}

// Len returns the number's size in bytes.
func (l Layout) Len() int { return cmp.Or(l.Size, 1) }

// Encode returns the bytes of n. Any higher bits are dropped, as when a counter wraps.
func (l Layout) Encode(n uint32) []byte {
	data := make([]byte, l.Len())
	for i := range data {
		data[i] = byte(n >> (8 * i))
	}
	if l.BigEndian {
		slices.Reverse(data)
	}
	return data
}

// Decode reads the number at the beginning of data, which must be long enough.
func (l Layout) Decode(data []byte) (n uint32) {
	for i, b := range data[:l.Len()] {
		if l.BigEndian {
			i = l.Len() - 1 - i
		}
		n |= uint32(b) << (8 * i)
	}
	return n
}

// fits reports whether the layout is valid, and lies within size bytes if it begins at an offset.
func (l Layout) fits(at, size int) bool {
	return l.Size >= 0 && l.Size <= 4 && at >= 0 && at <= size-l.Len()
}

// Checksum is a number that is worked out after the counter is in place.
type Checksum struct {
	Kind ChecksumKind `json:"kind"`
	// The checksum covers Value[From:To], and is written at Value[At].
	From int `json:"from"`
	To   int `json:"to"`
	At   int `json:"at"`
	Layout
	// CRC is set only for the kind CRC.
	CRC crc.Parameters `json:"crc,omitzero"`
}

// ChecksumKind says how the covered bytes are combined.
type ChecksumKind string

// The kinds of checksum. A sum keeps only the bits that its layout has room for.
const (
	Sum        ChecksumKind = "sum"
	NegatedSum ChecksumKind = "negated_sum"
	XOR        ChecksumKind = "xor"
	CRC        ChecksumKind = "crc"
)

func (c *Checksum) isKnown() bool {
	return c.Kind == Sum || c.Kind == NegatedSum || c.Kind == XOR || c.Kind == CRC && c.CRC.Valid()
}

// Of returns the checksum of some bytes, as it is written. It panics if the kind is unknown.
func (c *Checksum) Of(covered []byte) []byte {
	var sum, xor uint32
	for _, b := range covered {
		sum += uint32(b)
		xor ^= uint32(b)
	}
	switch c.Kind {
	case Sum:
		return c.Encode(sum)
	case NegatedSum:
		return c.Encode(-sum)
	case XOR:
		return c.Encode(xor)
	case CRC:
		return c.Encode(c.CRC.Of(covered))
	}
	panic("unknown checksum kind " + c.Kind)
}

// Bytes returns the frame as it is sent, with the counter and the checksum filled in. It panics if an offset lies
// outside Value or the kind of checksum is unknown. Neither can happen to a frame that was read from JSON or from a
// profile.
func (f Frame) Bytes(count uint32) []byte {
	value := slices.Clone(f.Value)
	if f.CounterAt != nil {
		copy(value[*f.CounterAt:], f.Counter.Encode(count))
	}
	if c := f.Checksum; c != nil {
		copy(value[c.At:], c.Of(value[c.From:c.To]))
	}
	return value
}

// The features that a Runner needs for some frames, by their names in the relay protocol.
const (
	WideFields = "wide-fields"
	CRCs       = "crcs"
	Replies    = "replies"
)

// Needs lists the features that a Runner must have in order to send the frame.
func (f Frame) Needs() (features []string) {
	if f.Counter.Len() > 1 || f.Checksum != nil && f.Checksum.Len() > 1 {
		features = append(features, WideFields)
	}
	if f.Checksum != nil && f.Checksum.Kind == CRC {
		features = append(features, CRCs)
	}
	if f.Reply != nil {
		features = append(features, Replies)
	}
	return features
}

// MarkMayBeIgnored returns a copy of frames in which each has MayBeIgnored set.
func MarkMayBeIgnored(frames []Frame) []Frame {
	marked := slices.Clone(frames)
	for i := range marked {
		marked[i].MayBeIgnored = true
	}
	return marked
}

// MayBeIgnored reports whether any of a stop's frames has that mark.
func MayBeIgnored(stop []Frame) bool {
	return slices.ContainsFunc(stop, func(f Frame) bool { return f.MayBeIgnored })
}
